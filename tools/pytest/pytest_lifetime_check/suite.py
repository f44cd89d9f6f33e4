"""Runs each test as usual, has it repeated elsewhere, and fails it if it loses something."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from pytest_lifetime_check.program import ProgramError, ask_about, wants_all_tests
from pytest_lifetime_check.repeater import Repeater, RepeaterEnded, Start, key_of

# The repeater has this long, and so many times as long as the work took in this process.
_PATIENCE, _SLOWDOWN = 180, 300


def _is_wanted(item: pytest.Item) -> bool:
    if marker := item.get_closest_marker("lifetimes"):
        return bool(marker.args[0] if marker.args else marker.kwargs.get("enabled", True))
    return wants_all_tests(item.config)


class Suite:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._start = Start(config)
        self._repeater: Repeater | None = None
        self._collecting = 0.0
        # Why no test can be checked.
        self._obstacle = ""
        if wants_all_tests(config):
            try:
                self._ask_for_parts()
            except ProgramError as error:
                raise pytest.UsageError(str(error)) from None

    def _ask_for_parts(self) -> Path:
        """That also refuses a baseline that cannot be used."""
        return Path(
            ask_about(self._config, [], self._config.option.lifetimes_update_baseline)["parts"]
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._collecting = time.monotonic() - start

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: Any) -> bool | None:
        if not _is_wanted(item) or self._config.getoption("setuponly", False):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        reports = runtestprotocol(item, log=False, nextitem=nextitem)
        main = next((report for report in reports if report.when == "call"), reports[0])
        if all(report.passed and not hasattr(report, "wasxfail") for report in reports):
            result = self._examine(item, nextitem, sum(report.duration for report in reports))
        else:
            has_failed = any(report.failed for report in reports)
            result = {
                "unchecked": "it fails" if has_failed else "it is skipped or expected to fail",
                "is_absent": not has_failed,
            }
        if result.get("finding"):
            self._judge(item, result, main)
        # xdist carries a report's attributes to the process that sums them up.
        main.lifetimes = result | {"id": key_of(item)}  # type: ignore[attr-defined]
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _examine(self, item: pytest.Item, next_item: Any, seconds: float) -> dict[str, Any]:
        if not self._repeater and not self._obstacle:
            try:
                patience = _PATIENCE + _SLOWDOWN * self._collecting
                self._repeater = Repeater(self._start, self._ask_for_parts(), patience)
            except (ProgramError, RepeaterEnded) as error:
                self._obstacle = str(error)
        if not self._repeater:
            return {"unchecked": self._obstacle, "is_obstacle": True}
        repeater, self._repeater = self._repeater, None
        try:
            result: dict[str, Any] = repeater.examine(
                item, next_item, _PATIENCE + _SLOWDOWN * seconds
            )
        except RepeaterEnded as error:
            return {"unchecked": str(error)}
        if result.get("is_spent"):
            repeater.close()
        else:
            self._repeater = repeater
        return result

    def _judge(self, item: pytest.Item, result: dict[str, Any], report: pytest.TestReport) -> None:
        result["is_known"] = self._config.option.lifetimes_update_baseline
        if result["is_known"]:
            return
        try:
            (judged,) = ask_about(self._config, [result["finding"] | {"id": key_of(item)}])[
                "findings"
            ]
        except ProgramError as error:
            judged = {"known": False, "text": f"{result['finding']['seen']}\n{error}"}
        result["is_known"] = judged["known"]
        if not judged["known"]:
            report.outcome, report.longrepr = "failed", judged["text"].rstrip()

    def pytest_unconfigure(self) -> None:
        if self._repeater:
            self._repeater.close()
