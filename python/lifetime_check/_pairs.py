"""Two adapters as one, whose re-imports go from either library to the other."""

from __future__ import annotations

from typing import Any

from lifetime_check._adapter import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter, Entry, Function
from lifetime_check._errors import TargetError
from lifetime_check._handover import handover

# As users would hand a tensor over: by object, so that the two negotiate for themselves.
_PREFERRED_PATHS = (
    *reversed(DLPACK_OBJECTS),
    *DLPACK_CAPSULES,
    "arrow",
    "buffer",
    "ndarray",
    "arrow-stream",
)


def _importers(adapter: Adapter) -> list[Entry]:
    return [e for path in _PREFERRED_PATHS for e in adapter.entries if e.imports and e.path == path]


class _Crossing:
    """The way from one library to the other."""

    def __init__(self, source: Adapter, receiver: Adapter) -> None:
        ways = ((entry.function, handover(source, entry)) for entry in _importers(receiver))
        name, self._call = next((way for way in ways if way[1]), ("import", None))
        self.function = f"{receiver.name}.{name}"
        self._refusal = f"{source.name} exports on no path that {receiver.name} imports on"

    def __call__(self, tensor: object) -> Any:
        if self._call is None:
            raise BufferError(self._refusal)
        return self._call(tensor)


class _Pair:
    def __init__(self, first: Adapter, second: Adapter) -> None:
        self._sides = (first, second)
        self.crossings = (_Crossing(first, second), _Crossing(second, first))
        self._side_of: dict[type, int] = {}

    def _noted(self, side: int, tensor: object) -> object:
        self._side_of.setdefault(type(tensor), side)
        return tensor

    def on_first(self, call: Function) -> Function:
        return lambda *arguments, **keywords: self._noted(0, call(*arguments, **keywords))

    def cross(self, tensor: object) -> object:
        side = self._side_of[type(tensor)]
        return self._noted(1 - side, self.crossings[side](tensor))

    def asking(self, question: str) -> Function:
        def ask(tensor: object) -> Any:
            call = getattr(self._sides[self._side_of[type(tensor)]], question)
            return call(tensor) if call else None

        return ask

    def sync(self) -> None:
        for side in self._sides:
            if side.sync:
                side.sync()


def pair_adapter(first: Adapter, second: Adapter) -> Adapter:
    importers = _importers(first)
    if not importers:
        raise TargetError(f"{first.name} has no import; pair only targets that have one")
    pair = _Pair(first, second)
    adapter = Adapter(
        f"{first.name}+{second.name}",
        f"{first.version}+{second.version}",
        make=pair.on_first(first.make) if first.make else None,
        address=pair.asking("address"),
        read=pair.asking("read"),
        owner=pair.asking("owner"),
        sync=pair.sync,
        fork=False if False in (first.fork, second.fork) else None,
        threads=first.threads and second.threads,
    )
    entry = importers[0]
    assert callable(entry.call)
    adapter.entries.append(
        entry._replace(
            function=f"{first.name}.{entry.function}",
            call=pair.on_first(entry.call),
            reimporters=tuple(crossing.function for crossing in pair.crossings),
            reimport_call=pair.cross,
        )
    )
    adapter.exports(DLPACK_OBJECTS)
    return adapter
