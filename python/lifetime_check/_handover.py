"""Passes a library's own tensor to an import, of the same library or of another."""

from __future__ import annotations

from typing import Any

from lifetime_check._adapter import DLPACK_CAPSULES, DLPACK_OBJECTS, Adapter, Entry, Function


def _export_on(source: Adapter, path: str) -> Function | None:
    calls = (entry.call for entry in source.entries if not entry.imports and entry.path == path)
    return next(filter(callable, calls), None)


def _offer_for(source: Adapter, path: str) -> Function | None:
    """Makes of a tensor what an import on that path takes."""
    export = _export_on(source, path)
    if path == "buffer":
        return (lambda tensor: memoryview(export(tensor))) if export else None
    if path == "ndarray":
        return export
    if path not in DLPACK_CAPSULES:
        # The import calls the standard method itself.
        return (lambda tensor: tensor) if export else None
    method = _export_on(source, DLPACK_OBJECTS[DLPACK_CAPSULES.index(path)])
    if export is not None or method is None:
        return export
    keywords = {"max_version": (1, 3)} if path.endswith("versioned") else {}
    return lambda tensor: method(tensor, **keywords)


def handover(source: Adapter, importer: Entry) -> Function | None:
    """Imports a tensor of `source`'s; None if that has no export on the importer's path."""
    offer, call = _offer_for(source, importer.path), importer.call
    if offer is None or not importer.imports or importer.opaque or not callable(call):
        return None

    def hand_over(tensor: Any) -> Any:
        return call(offer(tensor))

    return hand_over


def with_reimport(adapter: Adapter, entry: Entry) -> Entry:
    call = None if entry.reimporters else handover(adapter, entry)
    return entry._replace(reimporters=(entry.function,), reimport_call=call) if call else entry
