"""Starts the meters in a worker; hosts/python/python_snapshots.cpp drives them."""

from __future__ import annotations

import _imp
import gc
import tracemalloc

from lifetime_check._snapshot.extensions import Extensions
from lifetime_check._snapshot.meters import (
    SNAPSHOT_NOW,
    check_ctypes,
    load_meters,
    overwrite_spare_dict_keys,
)
from lifetime_check._snapshot.modules import is_in_standard_library


class CallMeters:
    """A case is about whatever it calls, so all extensions are checked."""

    def __init__(self, library: str, journal: int) -> None:
        self.meters = load_meters(library)
        tracemalloc.stop()
        self.meters.start(journal, _imp, lambda module: self._extensions.on_import(module))
        self.meters.note_checked_dependencies()
        self._extensions = Extensions(self.meters, lambda _, file: not is_in_standard_library(file))
        check_ctypes(self.meters)
        # It empties the free lists, whose objects are from before the meters.
        gc.collect()
        gc.freeze()
        overwrite_spare_dict_keys()
        self.meters.prove()

    def begin_period(self, closely: bool) -> int:
        self.meters.watch_shared_objects(closely)
        return self.meters.begin_test(b"")

    def end_period(self) -> int:
        is_due = self.meters.end_test(False) == SNAPSHOT_NOW
        return 2 if self.meters.suspects_theft() or is_due else self.meters.has_moved_counts()

    def take_snapshot(self) -> None:
        overwrite_spare_dict_keys()
        self.meters.take_snapshot(False, False)
