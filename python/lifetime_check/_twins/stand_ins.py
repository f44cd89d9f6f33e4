"""Objects that act as an argument does, and run our code when they are used."""

from __future__ import annotations

import contextlib
import functools
import types
from collections.abc import Callable
from typing import Any

from lifetime_check._twins.places import SEQUENCES, fresh

ATOMS = (int, float, str, bytes)
_SUBCLASSED = (*ATOMS, *SEQUENCES, dict, bytearray)
_METHODS = (types.WrapperDescriptorType, types.MethodDescriptorType, types.FunctionType)
_LEFT_ALONE = frozenset(
    f"__{name}__"
    for name in ("new", "init", "del", "getattribute", "getattr", "setattr", "delattr", "get")
)


class Hooks:
    def before(self, method: str) -> None:
        pass

    def after(self, method: str, result: object) -> object:
        return result

    def at_end(self) -> None:
        pass


def _hooked(name: str, original: Callable[..., object]) -> Callable[..., object]:
    def method(self: Any, *arguments: object, **keywords: object) -> object:
        hooks = self._stand_in_hooks
        hooks.before(name)
        return hooks.after(name, original(self, *arguments, **keywords))

    return method


def _forwarded(name: str) -> Callable[..., object]:
    def method(self: Any, *arguments: object, **keywords: object) -> object:
        value = self._stand_in_value
        if name == "__iter__" and hasattr(value, "__next__"):
            return self
        return getattr(type(value), name)(value, *arguments, **keywords)

    return method


def _attribute(self: Any, name: str) -> object:
    self._stand_in_hooks.before("__getattr__")
    found = getattr(self._stand_in_value, name)
    if not isinstance(found, (types.MethodType, types.BuiltinMethodType)):
        return found
    return types.MethodType(_hooked(name, lambda _, *given, **named: found(*given, **named)), self)


def _finalize(self: Any) -> None:
    self._stand_in_hooks.at_end()


@functools.cache
def class_for(kind: type) -> type:
    """A subclass of a builtin, and for any other class one that forwards to the real object."""
    names = {
        name
        for base in kind.__mro__
        for name, member in vars(base).items()
        if isinstance(member, _METHODS) and name not in _LEFT_ALONE and getattr(kind, name, None)
    }
    members: dict[str, object] = {"__del__": _finalize}
    if kind in _SUBCLASSED:
        members |= {name: _hooked(name, getattr(kind, name)) for name in names}
        return type("StandIn", (kind,), members)
    members["__bool__"] = _hooked("__bool__", lambda self: bool(self._stand_in_value))
    members |= {name: _hooked(name, _forwarded(name)) for name in names if name.startswith("__")}
    return type("StandIn", (), members | {"__getattr__": _attribute})


def loses_builtin_base(value: object) -> bool:
    """Its stand-in only forwards, and so is no str or list, although it is."""
    return type(value) not in _SUBCLASSED and issubclass(type(value), _SUBCLASSED)


def stand_in(value: Any, hooks: Hooks) -> Any:
    kind: Any = type(value)
    made = class_for(kind)(fresh(value)) if kind in _SUBCLASSED else class_for(kind)()
    made._stand_in_hooks, made._stand_in_value = hooks, None if kind in _SUBCLASSED else value
    return made


def empty(value: Any, depth: int = 4) -> None:
    """The containers among the arguments, through the methods of their builtin bases."""
    kinds: tuple[Any, ...] = (*SEQUENCES, dict, bytearray)
    base = next((kind for kind in kinds if isinstance(value, kind)), None)
    if base is None or depth == 0:
        return
    inner = [] if base is bytearray else list(getattr(base, "values", base.__iter__)(value))
    with contextlib.suppress(AttributeError, BufferError):
        base.clear(value)
    while inner:
        empty(inner.pop(), depth - 1)
