"""Fails the tests that the judge finds at fault, and shows its summary."""

from __future__ import annotations

import collections
import os
from typing import Any

import pytest

from pytest_lifetime_check.held_reports import HeldReports
from pytest_lifetime_check.judge import Judge, address_of, new_journal
from pytest_lifetime_check.program import ProgramError, wants_all_tests

_FAILED, _COULD_NOT_CHECK = 1, 3
_NARROWING = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise")


class Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._journal: int | None = None
        self._judge: Judge | None = None
        self._held: HeldReports | None = None
        self._obstacle = ""
        self._summary = ""
        self._found: set[str] = set()
        self._has_checked = False
        self._is_collected_whole = True

    def _open_journal(self) -> int:
        if self._journal is None:
            self._journal = new_journal()
        return self._journal

    def start(self) -> int:
        """Returns the journal. Raises ProgramError for a baseline or a report that is of no use."""
        if not self._judge:
            self._judge = Judge(self._config, self._open_journal())
        if not self._held and not self._config.pluginmanager.has_plugin("dsession"):
            self._held = HeldReports(self._config, None)
        return self._open_journal()

    def note_obstacle(self, words: str) -> None:
        self._obstacle = self._obstacle or words

    def judge_descriptor(self) -> int:
        return self._judge.descriptor if self._judge else -1

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Only xdist's workers know whether a test has the marker."""
        node.workerinput["lifetimes_journal"] = address_of(self._open_journal())
        if not self._held:
            self._held = HeldReports(self._config, self._after_a_workers_test)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._found.update(getattr(node, "workeroutput", {}).get("lifetimes_found", ()))
        self._after_a_workers_test()

    def _after_a_workers_test(self) -> None:
        if not (self._held and self._held.is_holding):
            return
        self.release_judged()
        distribution: Any = self._config.pluginmanager.get_plugin("dsession")
        if reason := distribution._session.shouldfail:
            distribution.shouldstop = distribution.shouldstop or reason

    def release_judged(self, is_all: bool = False) -> None:
        if not self._held or not (self._judge or self._held.is_holding):
            return
        verdicts = {}
        try:
            if not self._obstacle:
                self.start()
                assert self._judge
                verdicts = self._judge.verdicts()
        except ProgramError as error:
            self._obstacle = str(error)
        self._held.release(verdicts, is_all or bool(self._obstacle))

    def release_clean(self, token: int) -> None:
        """For a test that has run no native code, the judge need not be asked."""
        if self._held:
            self._held.release({token: ""})

    def release_all(self) -> None:
        self.release_judged(is_all=True)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._is_collected_whole = self._is_collected_whole and not report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.note_obstacle(getattr(report, "lifetimes_obstacle", ""))
        self._has_checked = self._has_checked or hasattr(report, "lifetimes_token")

    def _scopes(self, session: pytest.Session) -> list[str]:
        """How the ids start in the folders and files whose tests were all meant to be checked."""
        config = self._config
        is_narrowed = any(config.getoption(name, None) for name in _NARROWING)
        has_stopped = session.exitstatus > pytest.ExitCode.TESTS_FAILED or session.shouldfail
        if is_narrowed or has_stopped or not (wants_all_tests(config) and self._is_collected_whole):
            return []
        scopes = []
        for argument in config.args:
            place = (config.invocation_params.dir / argument).resolve()
            if os.path.exists(place) and place.is_relative_to(config.rootpath.resolve()):
                start = place.relative_to(config.rootpath.resolve()).as_posix()
                scopes.append(f"{start}/".removeprefix("./") if place.is_dir() else f"{start}::")
        return scopes

    def finish(self, session: pytest.Session, found: list[str]) -> None:
        missing = set(self._config.option.lifetimes_module) - self._found - set(found)
        is_interrupted = session.exitstatus == pytest.ExitCode.INTERRUPTED and not (
            session.shouldfail or session.shouldstop
        )
        status = _COULD_NOT_CHECK if self._obstacle else 0
        try:
            if self._judge:
                self._summary, status = self._judge.finish(
                    interrupted=is_interrupted,
                    scopes=self._scopes(session),
                    obstacle=self._obstacle,
                    missing=sorted(missing) if self._has_checked else [],
                )
        except ProgramError as error:
            self._obstacle, status = self._obstacle or str(error), _COULD_NOT_CHECK
        if self._has_checked:
            self._index_teardown_reports()
        if self._obstacle and not self._summary:
            self._summary = f"error: cannot check pytest: {self._obstacle}"
        if status in (_FAILED, _COULD_NOT_CHECK) and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode(status)

    def _index_teardown_reports(self) -> None:
        """pytest searches all reports for each failure that it prints, and one cause may fail
        thousands of tests."""
        terminal: Any = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal:
            by_test = collections.defaultdict(list)
            for report in terminal.getreports(""):
                if report.when == "teardown":
                    by_test[report.nodeid].append(report)
            # The name varies with the release.
            terminal._getteardownreports = terminal._get_teardown_reports = by_test.__getitem__

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summary:
            terminalreporter.section("lifetimes")
            terminalreporter.line(self._summary.rstrip())

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        if self._held:
            self._held.close()
        if self._judge:
            self._judge.close()
        if self._journal is not None:
            os.close(self._journal)
