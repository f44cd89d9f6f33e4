"""Sums up what was checked, and updates the baseline."""

from __future__ import annotations

import collections
from typing import Any

import pytest

from pytest_lifetime_check.program import ProgramError, ask_about

_MOST_NAMED = 3


class Summary:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: list[dict[str, Any]] = []
        self._notes: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := getattr(report, "lifetimes", None):
            self._results.append(result)

    def _checked(self) -> list[dict[str, Any]]:
        return [result for result in self._results if "unchecked" not in result]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        has_obstacle = any(result.get("is_obstacle") for result in self._results)
        try:
            self._compare_with_baseline()
        except ProgramError as error:
            self._notes.append(str(error))
            has_obstacle = True
        if has_obstacle and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR

    def _compare_with_baseline(self) -> None:
        tests = [(result["finding"] or {}) | {"id": result["id"]} for result in self._checked()]
        if not tests:
            return
        is_updating = self._config.option.lifetimes_update_baseline
        answer = ask_about(self._config, tests, is_updating)
        if is_updating:
            self._notes.append(f"wrote {answer['baseline']}")
        if stale := answer["stale"]:
            what = "removed from" if is_updating else "still in"
            self._notes.append(f"mended, and {what} the baseline: {self._some_of(stale)}")

    def _some_of(self, names: list[str]) -> str:
        shown = names if self._config.option.verbose > 0 else names[:_MOST_NAMED]
        return ", ".join(shown) + ", ..." * (len(shown) < len(names))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if not self._results:
            return
        checked = self._checked()
        found = [result for result in checked if result["finding"]]
        known = sum(bool(result["is_known"]) for result in found)
        terminalreporter.section("lifetimes")
        terminalreporter.line(
            f"{len(checked)} checked: {len(checked) - len(found)} clean, {len(found) - known} "
            f"leaking, {known} known; {len(self._results) - len(checked)} not checked"
        )
        by_reason = collections.defaultdict(list)
        for result in self._results:
            if "unchecked" in result:
                by_reason[result["unchecked"]].append(result["id"])
        for reason, names in by_reason.items():
            terminalreporter.line(f"not checked, since {reason}: {self._some_of(names)}")
        for unseen in sorted({words for result in checked for words in result["unseen"]}):
            terminalreporter.line(f"not checked: {unseen}")
        for note in self._notes:
            terminalreporter.line(note)
