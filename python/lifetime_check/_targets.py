"""Turns what the command line names into an adapter."""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
import sys
import types
from typing import Any

from lifetime_check._adapter import DLPACK_CAPSULES, DLPACK_OBJECTS, PATHS, Adapter, Entry, Function
from lifetime_check._buffers import buffer_dtype
from lifetime_check._errors import TargetError


def _search_home() -> None:
    # The config's folder, if it is another than the current one.
    home = os.environ.get("LIFETIME_CHECK_HOME") or os.getcwd()
    if home not in sys.path:
        sys.path.append(home)


def _uncover_arrow() -> None:
    """Arrow's own pool would hide from the meters what a function frees."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def load_file(path: str) -> Adapter:
    """An adapter's file, or a checks file."""
    # Numbered, since a pair loads two.
    module = types.ModuleType(f"lifetime_check_adapter_{len(sys.modules)}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    # Last, so that an adapter named after its library does not import itself.
    sys.path.append(os.path.dirname(path))
    with open(path, "rb") as file:
        source = file.read()
    code = compile(source, path, "exec", dont_inherit=True)
    if "adapter" not in code.co_names:
        _search_home()
        _uncover_arrow()
    exec(code, vars(module))
    adapter = getattr(module, "adapter", None)
    if isinstance(adapter, Adapter):
        return adapter
    from lifetime_check._checks.loading import checks_adapter

    return checks_adapter(module, source)


def import_module(name: str) -> types.ModuleType:
    _search_home()
    return importlib.import_module(name)


def find_function(reference: str) -> Function:
    """Resolves MODULE:FUNCTION, where FUNCTION may be dotted."""
    module_name, _, name = reference.partition(":")
    module = import_module(module_name)
    found = None
    with contextlib.suppress(AttributeError):
        found = functools.reduce(getattr, name.split("."), module)
    if not callable(found):
        raise TargetError(f"module {module_name!r} has no function {name!r}; check the spelling")
    return found


def _version_of(module_name: str) -> object:
    return getattr(sys.modules[module_name.partition(".")[0]], "__version__", "")


def _import_buffer(module: types.ModuleType, function: Function, source: object) -> Any:
    dtype = getattr(module, buffer_dtype(source), None)
    return function(source) if dtype is None else function(source, dtype=dtype)


def _add_standard_exports(adapter: Adapter) -> None:
    adapter.exports((*DLPACK_OBJECTS, "buffer", "arrow", "ndarray", "arrow-stream"))
    adapter.exports("ndarray", lambda tensor: tensor.numpy(), function="numpy", entry="numpy")
    adapter.array_interface()


def module_adapter(name: str, needs_import: bool) -> Adapter:
    """An adapter from the standard methods alone."""
    module = import_module(name)
    adapter = Adapter(f"python:{name}", _version_of(name), view=lambda tensor: tensor[...])
    if hasattr(module, "from_dlpack"):
        adapter.imports(
            DLPACK_CAPSULES + DLPACK_OBJECTS, module.from_dlpack, function="from_dlpack"
        )
    elif needs_import and not hasattr(module, "from_numpy"):
        raise TargetError(
            f"module {name!r} has no from_dlpack; name a function that takes a tensor, as in "
            f"python:{name}:FUNCTION, or one that returns a tensor with --make"
        )
    for entry in ("asarray", "frombuffer"):
        if hasattr(module, entry):
            call = functools.partial(_import_buffer, module, getattr(module, entry))
            adapter.imports("buffer", call, function=entry, entry=entry)
    if hasattr(module, "from_numpy"):
        adapter.imports("ndarray", module.from_numpy, function="from_numpy")
    _add_standard_exports(adapter)
    for value in list(vars(module).values()):
        if isinstance(value, type) and "__dlpack_c_exchange_api__" in vars(value):
            adapter.exchange_api(value)
            break
    return adapter


def function_adapter(reference: str, via: str) -> Adapter:
    """An adapter whose import is a call of the user's function."""
    _uncover_arrow()
    function = find_function(reference)
    module_name, _, name = reference.partition(":")
    adapter = Adapter(f"python:{reference}", _version_of(module_name))

    def add(path: str, call: Function, wrap: Function, carry: Function | None = None) -> None:
        entry = Entry(True, path, "", name, call, True, via, carry)
        adapter.entries.append(
            entry._replace(bind=lambda source: functools.partial(function, wrap(source)))
        )

    if not via:
        for path in PATHS:
            add(path, function, lambda source: source)
        return adapter
    carry = getattr(import_module(via), "from_dlpack", None)
    if carry is None:
        raise TargetError(f"module {via!r} has no from_dlpack; give --via one that has")
    for path in DLPACK_OBJECTS:
        add(path, lambda source: function(carry(source)), carry, carry)
    return adapter


class BareCapsule:
    """Lets a bare capsule from --make be exported, once."""

    def __init__(self, capsule: object) -> None:
        self._capsules = [capsule]
        self._is_versioned = "dltensor_versioned" in repr(capsule)

    def __dlpack__(self, max_version: tuple[int, int] = (0, 0), **others: object) -> object:
        if others or not self._capsules or (self._is_versioned and max_version[0] < 1):
            raise BufferError("a bare capsule can be handed over only once, and only as it is")
        return self._capsules.pop()


def _made(result: object) -> object:
    return BareCapsule(result) if type(result).__name__ == "PyCapsule" else result


def make_with(adapter: Adapter, reference: str) -> None:
    """Has the user's function supply the arrays of the producer role."""
    if any(entry.path == "call" for entry in adapter.entries):
        raise TargetError("a check needs no --make; write one that returns what the function does")
    function = find_function(reference)
    adapter.make = lambda shape, dtype: _made(function())
    if all(entry.imports for entry in adapter.entries):
        _add_standard_exports(adapter)


def load(kind: str, subject: str, via: str, make: str) -> Adapter:
    if kind == "file":
        adapter = load_file(subject)
    elif kind == "module":
        adapter = module_adapter(subject, needs_import=not make)
    else:
        adapter = function_adapter(subject, via)
    if make:
        make_with(adapter, make)
    return adapter
