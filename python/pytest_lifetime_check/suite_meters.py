"""Starts the meters for a suite. It can be imported once `judge.import_host_package` has run."""

from __future__ import annotations

import _imp
import gc
import tracemalloc

import pytest

from lifetime_check._snapshot.extensions import Extensions
from lifetime_check._snapshot.meters import (
    NO_SNAPSHOT,
    SNAPSHOT_NOW,
    check_ctypes,
    encoded,
    load_meters,
    overwrite_spare_dict_keys,
    start_twins,
)
from pytest_lifetime_check.project import Project


class SuiteMeters:
    def __init__(self, library: str, journal: int, is_deep: bool) -> None:
        self.native = load_meters(library)
        self._checked: tuple[Project, Extensions] | None = None
        # At its end, tracemalloc puts back the allocator that it found.
        traced_frames = tracemalloc.is_tracing() and tracemalloc.get_traceback_limit()
        tracemalloc.stop()
        try:
            self.native.start(journal, _imp, self._on_import)
        finally:
            if traced_frames:
                tracemalloc.start(traced_frames)
        if is_deep:
            try:
                start_twins(self.native)
            except RuntimeError:
                self.native.stop()
                raise

    @property
    def is_prepared(self) -> bool:
        return self._checked is not None

    def _on_import(self, module: object) -> None:
        if self._checked:
            self._checked[1].on_import(module)

    def prepare(self, session: pytest.Session) -> None:
        project = Project(session.config, session.items)
        self._checked = project, Extensions(self.native, project.wants)
        if project.wants_ctypes:
            check_ctypes(self.native)

    def prove(self, judge: int) -> None:
        self.native.watch_for_end(judge)
        overwrite_spare_dict_keys()
        self.native.prove()

    def begin_test(self, name: str) -> int:
        return self.native.begin_test(encoded(name))

    def end_test(self, is_skipped: bool) -> tuple[bool, bool]:
        """Whether tests are waiting for a snapshot, and whether it has to be taken now."""
        need = self.native.end_test(is_skipped)
        return need != NO_SNAPSHOT, need == SNAPSHOT_NOW

    def take_snapshot(self, is_last: bool, follows_unchecked: bool) -> None:
        # Unless it is off, the collector may run at any time.
        if gc.isenabled():
            gc.collect()
        overwrite_spare_dict_keys()
        self.native.take_snapshot(is_last, follows_unchecked)

    def found_names(self) -> list[str]:
        """Those given with --lifetimes-module that something has answered to."""
        if not self._checked:
            return []
        project, extensions = self._checked
        found = {name for one in extensions.checked for name in project.names_for(*one)}
        return sorted(found | ({"ctypes"} if project.wants_ctypes else set()))
