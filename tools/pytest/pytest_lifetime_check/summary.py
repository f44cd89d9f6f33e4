"""Sums up what was checked, and updates the baseline."""

from __future__ import annotations

import collections
from typing import Any

import pytest

from pytest_lifetime_check.program import ProgramError, ask_about, wants_all_tests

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
            self._compare_with_baseline(session)
        except ProgramError as error:
            self._notes.append(str(error))
            has_obstacle = True
        if has_obstacle and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.INTERNAL_ERROR

    def _scopes(self, session: pytest.Session) -> list[str]:
        """How the ids start in the folders and files whose tests were all meant to be checked."""
        config = self._config
        narrowing = ("keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise")
        is_narrowed = any(config.getoption(name, None) for name in (*narrowing, "collectonly"))
        if is_narrowed or not wants_all_tests(config) or session.exitstatus != pytest.ExitCode.OK:
            return []
        scopes = []
        for argument in config.args:
            place = (config.invocation_params.dir / argument).resolve()
            if place.exists() and place.is_relative_to(config.rootpath.resolve()):
                start = place.relative_to(config.rootpath.resolve()).as_posix()
                scopes.append(f"{start}/".removeprefix("./") if place.is_dir() else f"{start}::")
        return scopes

    def _compare_with_baseline(self, session: pytest.Session) -> None:
        if not self._results:
            return
        tests = [(result["finding"] or {}) | {"id": result["id"]} for result in self._checked()]
        ids = (result["id"] for result in self._results if not result.get("is_absent"))
        present = sorted({name.partition("[")[0] for name in ids})
        is_updating = self._config.option.lifetimes_update_baseline and bool(tests)
        answer = ask_about(self._config, tests, is_updating, present, self._scopes(session))
        if answer["lost"] and not is_updating:
            self._notes.append(
                f"error[lost-coverage] gone, renamed or skipped: {self._some_of(answer['lost'])}; "
                "to accept that, run with --lifetimes-update-baseline"
            )
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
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
