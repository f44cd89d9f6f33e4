"""Starts the meters in a worker; harness/subjects/snapshots.cpp drives them."""

from __future__ import annotations

import _imp
import gc
import tracemalloc

from lifetime_check._snapshot.extensions import Extensions
from lifetime_check._snapshot.meters import (
    check_ctypes,
    load_meters,
    overwrite_spare_dict_keys,
    start_twins,
)
from lifetime_check._snapshot.modules import is_in_standard_library

__all__ = ["overwrite_spare_dict_keys", "start_meters"]


def start_meters(library: str, journal: int, with_twins: bool) -> None:
    """A case is about whatever it calls, so all extensions are checked."""
    meters = load_meters(library)
    tracemalloc.stop()
    meters.start(journal, _imp, lambda module: extensions.on_import(module))
    meters.note_checked_dependencies()
    extensions = Extensions(meters, lambda _, file: not is_in_standard_library(file))
    check_ctypes(meters)
    if with_twins:
        start_twins(meters)
    # It empties the free lists, whose objects are from before the meters.
    gc.collect()
    gc.freeze()
    overwrite_spare_dict_keys()
    meters.prove()
