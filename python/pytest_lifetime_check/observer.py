"""Tells the meters which test is running, and when to take a snapshot."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any

import pytest

from pytest_lifetime_check.judge import find_meters, import_host_package, join_journal
from pytest_lifetime_check.program import ProgramError, is_wanted, wants_all_tests, wants_report
from pytest_lifetime_check.reporter import Reporter

if TYPE_CHECKING:
    from pytest_lifetime_check.suite_meters import SuiteMeters

# Tests get so many times as long as a snapshot took before the next is due.
_PACE = 10
# Cores are idle while the last twins of a batch end, but reports show the progress.
_SECONDS_FOR_TWINS = 5.0
# Where a failure is to stop the run, snapshots may take so many seconds more.
_SECONDS_FOR_STOPPING = 3.0


def _id_of(item: pytest.Item) -> str:
    """Unlike the node id, it is the same with xdist and without."""
    return f"{item.parent.nodeid}::{item.name}" if item.parent else item.nodeid


class Observer:
    """It has no reporter in a worker of xdist, whose controller reads the same journal."""

    def __init__(self, config: pytest.Config, reporter: Reporter | None) -> None:
        self._config = config
        self._reporter = reporter
        self._meters: SuiteMeters | None = None
        self._obstacle = ""
        self._token = 0
        self._is_running = self._is_skipped = self._has_failed = False
        self._is_waiting = self._has_missed_changes = False
        self._due = 0.0
        self._may_stop = bool(config.option.maxfail or config.getoption("stepwise", False))
        self._spare_seconds = _SECONDS_FOR_STOPPING * self._may_stop

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        """The sooner the meters start, the more blocks are theirs to watch."""
        is_for_all = wants_all_tests(self._config)
        try:
            if self._reporter and (is_for_all or wants_report(self._config)):
                self._reporter.start()
        except ProgramError as error:
            raise pytest.UsageError(str(error)) from None
        if is_for_all and not self._config.pluginmanager.has_plugin("dsession"):
            self._start()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """A run that can check nothing ends before its first test."""
        if not (self._reporter and self._obstacle):
            return None
        self._reporter.note_obstacle(self._obstacle)
        return True

    def _start(self) -> None:
        if self._meters or self._obstacle:
            return
        try:
            if self._reporter:
                journal = self._reporter.start()
            else:
                journal = join_journal(self._config.workerinput["lifetimes_journal"])  # type: ignore[attr-defined]
            library = find_meters(self._config)
            import_host_package(library)
            from pytest_lifetime_check.suite_meters import SuiteMeters

            self._meters = SuiteMeters(library, journal, self._config.option.lifetimes_deep)
        except (ProgramError, OSError, RuntimeError) as error:
            self._obstacle = str(error)

    def _prepare(self, session: pytest.Session) -> None:
        self._start()
        if self._meters and not self._meters.is_prepared:
            self._meters.prepare(session)
            began = perf_counter()
            self._meters.prove(self._reporter.judge_descriptor() if self._reporter else -1)
            self._due = perf_counter() + _PACE * (perf_counter() - began)

    def _take_snapshot(self, meters: SuiteMeters, is_last: bool) -> None:
        began = perf_counter()
        meters.native.wait_for_twins()
        waited = perf_counter() - began
        meters.take_snapshot(is_last, self._has_missed_changes)
        seconds = perf_counter() - began
        self._due = (
            perf_counter() + _PACE * (seconds - waited) + min(_PACE * waited, _SECONDS_FOR_TWINS)
        )
        self._spare_seconds -= seconds
        self._is_waiting = False
        if self._reporter:
            self._reporter.release_judged()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: Any
    ) -> Generator[None, Any, None]:
        """It is the outermost, so that no snapshot counts against a test's time-out."""
        if is_checked := is_wanted(item):
            self._prepare(item.session)
        if not (meters := self._meters) or not meters.is_prepared:
            yield
            return
        self._is_skipped = self._has_failed = False
        # A miscount by a test that is not checked must not share a batch with one that is.
        if self._has_missed_changes if is_checked else self._is_waiting:
            self._take_snapshot(meters, is_last=False)
        if is_checked:
            self._token = meters.begin_test(_id_of(item))
        self._is_running, self._has_missed_changes = is_checked, not is_checked
        outcome = yield
        self._is_skipped = self._is_skipped or bool(outcome.excinfo)
        is_urgent = self._spare_seconds > 0 or (self._may_stop and self._has_failed)
        if is_checked:
            self._is_running = False
            self._is_waiting, is_due = meters.end_test(self._is_skipped)
            is_urgent = is_urgent or is_due
        if nextitem is None and meters.native.wants_last_snapshot():
            self._take_snapshot(meters, is_last=True)
        elif self._is_waiting and (is_urgent or perf_counter() > self._due):
            self._take_snapshot(meters, is_last=False)
        elif self._reporter and is_checked and not self._is_waiting:
            self._reporter.release_clean(self._token)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        self._has_failed = self._has_failed or report.failed
        # xdist carries a report's attributes to its controller.
        if self._is_running:
            report.lifetimes_token = self._token
            if report.when != "teardown":
                self._is_skipped = report.skipped and not hasattr(report, "wasxfail")
        elif self._obstacle and is_wanted(item):
            report.lifetimes_obstacle = self._obstacle

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Iterator[None]:
        """Inside the terminal's wrapper, which prints the summary, and around the JUnit report."""
        meters = self._meters if self._meters and self._meters.is_prepared else None
        if meters and self._is_waiting:
            self._take_snapshot(meters, is_last=False)
        if self._reporter:
            self._reporter.release_all()
        # After an early stop, pytest tears the last test's fixtures down here.
        has_fixtures = bool(session._setupstate.stack) and not self._has_missed_changes
        if meters and has_fixtures:
            meters.native.resume_test()
        yield
        if meters and has_fixtures:
            meters.end_test(self._is_skipped)
        if meters and meters.native.wants_last_snapshot():
            self._take_snapshot(meters, is_last=True)
        found = meters.found_names() if meters else []
        self.pytest_unconfigure()
        if self._reporter:
            self._reporter.finish(session, found)
        else:
            self._config.workeroutput["lifetimes_found"] = found  # type: ignore[attr-defined]

    def pytest_unconfigure(self) -> None:
        if self._meters:
            self._meters.native.stop()
        self._meters = None
