"""What an adapter declares about its library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from lifetime_check._sources import through_interface

if TYPE_CHECKING:
    from lifetime_check._checks.check import Check

DLPACK_CAPSULES = ("dlpack-legacy", "dlpack-versioned")
DLPACK_OBJECTS = ("dlpack-object-legacy", "dlpack-object-versioned")
PATHS = (*DLPACK_CAPSULES, *DLPACK_OBJECTS, "buffer", "arrow", "ndarray", "arrow-stream")

Function = Callable[..., Any]


class ExchangeTable(NamedTuple):
    capsule: object
    accepts: Callable[[object], bool]


class Entry(NamedTuple):
    imports: bool
    path: str
    name: str
    function: str
    call: Function | ExchangeTable | Check
    opaque: bool = False
    carrier: str = ""
    carrier_call: Function | None = None
    reimporters: tuple[str, ...] = ()
    reimport_call: Function | None = None
    # For a user's function: takes a source, and gives the call with it, not yet made.
    bind: Function | None = None


class Call(NamedTuple):
    name: str
    call: Function
    mutates: bool
    hazard: bool
    written: str = ""


def _export_by_dlpack(tensor: Any, **keywords: Any) -> Any:
    return tensor.__dlpack__(**keywords)


# For the paths that have a standard method: the function to blame, and the call.
_STANDARD_EXPORTS: dict[str, tuple[str, Function]] = {
    "dlpack-object-legacy": ("__dlpack__", _export_by_dlpack),
    "dlpack-object-versioned": ("__dlpack__", _export_by_dlpack),
    "buffer": ("__buffer__", lambda tensor: tensor),
    "arrow": ("__arrow_c_array__", lambda tensor: tensor.__arrow_c_array__()),
    "arrow-stream": ("__arrow_c_stream__", lambda tensor: tensor.__arrow_c_stream__()),
    "ndarray": ("__array__", lambda tensor: tensor.__array__()),
}


def _known_paths(paths: str | Sequence[str]) -> Sequence[str]:
    listed = [paths] if isinstance(paths, str) else paths
    for path in listed:
        if path not in PATHS:
            import difflib

            nearest = difflib.get_close_matches(path, PATHS, n=1, cutoff=0)[0]
            raise ValueError(f"unknown path {path!r}; did you mean {nearest!r}?")
    return listed


def _function_name(call: Function, given: str | None) -> str:
    if not callable(call):
        raise TypeError(f"{call!r} is not callable; pass the function itself")
    name = given or str(getattr(call, "__name__", "<"))
    if name.startswith("<") and not given:
        raise ValueError("findings need a function to blame; pass function='its name'")
    return name


class Adapter:
    """Forwards the harness's verbs to one library. It judges nothing: raising is a refusal."""

    def __init__(
        self,
        name: str,
        version: object = "",
        *,
        make: Callable[[tuple[int, ...], str], Any] | None = None,
        view: Function | None = None,
        address: Callable[[Any], int | None] | None = None,
        read: Callable[[Any], bytes | None] | None = None,
        owner: Function | None = None,
        sync: Callable[[], object] | None = None,
        counter: Callable[[], int] | None = None,
        fork: bool | None = None,
        threads: bool = True,
    ) -> None:
        self.name = name
        self.version = str(version)
        self.make = make
        self.view = view
        self.address = address
        self.read = read
        self.owner = owner
        self.sync = sync
        self.counter = counter
        self.fork = fork
        self.threads = threads
        self.entries: list[Entry] = []
        self.calls: list[Call] = []

    def imports(
        self,
        paths: str | Sequence[str],
        call: Function,
        *,
        function: str | None = None,
        entry: str = "",
    ) -> None:
        """`call(source)` returns a tensor; on DLPack paths it may be given `copy=True`."""
        for path in _known_paths(paths):
            self.entries.append(Entry(True, path, entry, _function_name(call, function), call))

    def exports(
        self,
        paths: str | Sequence[str],
        call: Function | None = None,
        *,
        function: str | None = None,
        entry: str = "",
    ) -> None:
        """`call(tensor)` exports; without one, the path's standard method does."""
        for path in _known_paths(paths):
            if call is not None:
                name, export = _function_name(call, function), call
            elif path in _STANDARD_EXPORTS:
                name, export = _STANDARD_EXPORTS[path]
            else:
                raise ValueError(f"{path!r} has no standard method; pass the function that exports")
            self.entries.append(Entry(False, path, entry, function or name, export))

    def array_interface(self) -> None:
        """Check `__array_interface__`, as NumPy uses it: the array holds the tensor."""
        self.exports(
            "ndarray", through_interface, function="__array_interface__", entry="interface"
        )

    def exchange_api(self, tensor_type: type) -> None:
        """Check DLPack's C exchange API in both directions, if the type has it."""
        capsule = getattr(tensor_type, "__dlpack_c_exchange_api__", None)
        if capsule is None:
            return
        table = ExchangeTable(capsule, lambda tensor: isinstance(tensor, tensor_type))
        for imports in (True, False):
            self.entries.append(Entry(imports, "dlpack-exchange", "", "", table))

    def mutation(
        self, name: str, call: Function, *, hazard: bool = False, written: str = ""
    ) -> None:
        """`call(tensor)` reshapes, resizes or rebinds in place, and writes no element.

        `written` is the call as a user would write it, for headlines.
        """
        self.calls.append(Call(name, call, True, hazard, written))

    def operation(self, name: str, call: Function, *, hazard: bool = False) -> None:
        """`call(tensor)` is looped on a live tensor, and checked for growth."""
        self.calls.append(Call(name, call, False, hazard))
