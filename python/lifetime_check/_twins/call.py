"""The native call that the twins of this process make."""

from __future__ import annotations

import enum
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from lifetime_check._snapshot.meters import encoded
from lifetime_check._twins.callers import Caller
from lifetime_check._twins.places import Arguments, Place, fresh, places_in
from lifetime_check._twins.scripts import Script
from lifetime_check._twins.stand_ins import loses_builtin_base

_CONSTRUCTORS = ("__new__", "__init__")
HAS_GC = 1 << 14


class Phase(enum.IntEnum):
    """As in harness/twins/twin.hpp."""

    PREPARING, CALLING, READING = range(3)


class Native(Protocol):
    def call(self, arguments: tuple[object, ...], keywords: dict[str, object], /) -> Any: ...
    def unshared(self, value: object, /) -> Any: ...
    def unshare_results(self) -> None: ...
    def describe(self, when: bytes, function: bytes, /) -> None: ...
    def set_script(self, text: bytes, /) -> None: ...
    def set_provocation(self, name: bytes, /) -> None: ...
    def enter_phase(self, phase: int, /) -> None: ...
    def ask_for_more(self) -> None: ...
    def convict(self, sight: bytes, /) -> None: ...
    def convict_type(self, sight: bytes, kind: type, member: bytes, /) -> None: ...
    def end(self) -> None: ...
    def is_checked(self, kind: type, /) -> int: ...
    def points_to(self, holder: object, held: object, /) -> int: ...
    def calling_site(self) -> int: ...
    def is_mapped(self, address: int, /) -> int: ...
    def has_buffer_on_stack(self, exporter: object, /) -> int: ...


class Variant(NamedTuple):
    """Its rounds are numbered from 0, and each that may have a successor asks for more."""

    play: Callable[[int], object]
    # No round spoils the next, so one twin can try them all for a start.
    is_joinable: bool = True


class ProvokedError(Exception):
    pass


def attempt(action: Callable[..., Any], *arguments: object, **keywords: object) -> Any:
    """Raising is a fine answer to anything."""
    try:
        return action(*arguments, **keywords)
    except BaseException:
        return None


def native_base_of(kind: type) -> type:
    for base in kind.__mro__[:-1]:
        own = [vars(base)[name] for name in _CONSTRUCTORS if name in vars(base)]
        if own and not any(isinstance(one, (types.FunctionType, staticmethod)) for one in own):
            return base
    # A native metaclass may have given it a constructor.
    alike = [base for base in kind.__mro__ if type(base) is type(kind) is not type]
    return alike[-1] if alike else kind


def has_collector_support(kind: type) -> bool:
    """A class statement adds it to a native base, and a native metaclass may take it away."""
    return bool(kind.__flags__ & native_base_of(kind).__flags__ & HAS_GC)


def name_of(kind: type) -> str:
    # For a type whose instances have a `__module__`, this is the descriptor.
    module = kind.__module__ if isinstance(kind.__module__, str) else "builtins"
    return f"{module}.{kind.__qualname__}".removeprefix("builtins.")


class Call:
    def __init__(
        self,
        native: Native,
        caller: Caller,
        bound: tuple[Any, ...],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        new_instances: tuple[Any, ...],
    ) -> None:
        self.native, self.caller = native, caller
        self.has_more = self.is_screening = False
        self.variants: list[Variant] = []
        *_, owner, self.method = f".{caller.function}".split(".")
        self.new_instances = [one for one in new_instances if self._is_extensions_own(one)]
        receivers = [
            one
            for one in (*bound, *arguments[:1])
            if any(base.__name__ == owner for base in type(one).__mro__)
        ] + [one for one in bound if self.is_native(one)]
        self.receiver: Any = receivers[0] if receivers else None
        # Some binding tools pass it as the first argument.
        self._before = (
            arguments[:1] if receivers and all(self.receiver is not one for one in bound) else ()
        )
        self.given = Arguments(arguments[len(self._before) :], keywords)
        self.places = places_in(self.given)
        # The class whose instance the call makes.
        self.kind: Any = None
        if self.method == "__init__" and receivers:
            self.kind = type(self.receiver)
        elif self.method in ("__new__", "__call__") and bound and isinstance(bound[0], type):
            self.kind, self.receiver = bound[0], None

    def is_native(self, value: object) -> bool:
        """A binding tool's own functions do not count."""
        kind = type(value)
        is_function = callable(value) and attempt(getattr, value, "__qualname__") is not None
        return not (issubclass(kind, type) or is_function) and bool(self.native.is_checked(kind))

    def _is_extensions_own(self, value: object) -> bool:
        """And not of a type that only its binding tool uses."""
        module = str(native_base_of(type(value)).__module__)
        is_unqualified = module in ("builtins", self.caller.extension.rpartition(".")[2])
        return self.is_native(value) and (is_unqualified or self.caller.is_in_package(module))

    def fresh_arguments(self) -> Arguments:
        return Arguments(fresh(self.given.positional), fresh(self.given.keywords))

    def let_go(self) -> None:
        """Of the receiver and the arguments."""
        self.receiver, self._before, self.given = None, (), Arguments((), {})
        self.new_instances, self.places = [], []
        self.caller.let_go()
        self.variants.clear()

    def ask_for_more(self) -> None:
        self.has_more = True
        self.native.ask_for_more()

    def describe(self, when: str, function: str = "") -> None:
        self.native.describe(encoded(when), encoded(function))

    def describe_at(self, place: Place, when: str, keeps_type: bool = True) -> None:
        """A library's Python code may refuse an argument of another type."""
        keeps_type = keeps_type and not loses_builtin_base(place.value)
        is_free = self.caller.can_choose(place.argument) and (
            keeps_type or place.is_nested or not self.caller.is_private
        )
        self.native.set_provocation(b"python-code" if is_free else b"own-code")
        self.describe(when)

    def write_down(
        self, given: Arguments, before: Sequence[str] = (), after: Sequence[str] = ()
    ) -> None:
        """Offers a script that makes the call. The lines `after` it have its `result`."""

        def write(script: Script) -> tuple[list[str], str]:
            setup = [*before, *script.arguments_of(given), *self.receiver_in(script)]
            return setup, "\n".join([f"{'result = ' * bool(after)}{self.written(script)}", *after])

        self.offer_script(write)

    def receiver_in(self, script: Script) -> list[str]:
        if self.kind is not None or self.receiver is None:
            return []
        return [f"receiver = {script.expression_of(self.receiver)}"]

    def written(self, script: Script) -> str:
        """The call, with the variables `receiver`, `arguments` and `keywords`."""
        passed = "(*arguments" + ", **keywords" * bool(self.given.keywords) + ")"
        if self.kind is not None:
            return script.name_of(self.kind) + passed
        if self.receiver is None:
            return script.member_of(*self.caller.function.rsplit(".", 1)) + passed
        if not hasattr(type(getattr(type(self.receiver), self.method, None)), "__set__"):
            return (
                f"receiver.{'__eq__' if self.method == 'tp_richcompare' else self.method}{passed}"
            )
        if self.given.positional:
            return f"setattr(receiver, {self.method!a}, *arguments)"
        return f"receiver.{self.method}"

    def offer_script(self, write: Callable[[Script], tuple[list[str], str]]) -> None:
        """It takes time, and is only of use in a twin that may have something to report."""
        if self.is_screening:
            return
        script = Script()
        text = attempt(lambda: script.text(self.caller.extension, *write(script)))
        self.native.set_script(encoded(text or ""))

    def make(self, given: Arguments) -> Any:
        """The result, or None if it raises."""
        return attempt(self.native.call, self._before + given.positional, given.keywords)

    def make_new(self, given: Arguments, kind: Any = None) -> Any:
        """A constructor gives a new instance, which can be dropped."""
        if self.kind is None:
            return self.make(given)
        self.native.enter_phase(Phase.CALLING)
        return attempt(kind or self.kind, *given.positional, **given.keywords)

    def one_by_one(self, items: Sequence[Any], play: Callable[[Any], object]) -> list[Variant]:
        """A variant with a round for each item."""

        def play_round(number: int) -> object:
            if number + 1 < len(items):
                self.ask_for_more()
            return play(items[number])

        return [Variant(play_round)] if items else []

    def at_site(self, number: int) -> Callable[[str], bool]:
        """For Python code that the call runs. It says whether this is the site of that number."""
        seen: list[tuple[int, str]] = []

        def is_due(what: str) -> bool:
            site = self.native.calling_site(), what
            if not site[0] or site in seen or len(seen) > number:
                return False
            seen.append(site)
            if len(seen) > number:
                self.ask_for_more()
            return len(seen) > number

        return is_due
