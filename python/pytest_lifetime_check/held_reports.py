"""Holds pytest's reports back until their tests are judged, since one snapshot serves many."""

from __future__ import annotations

import collections
import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pytest

_REPORT = "pytest_runtest_logreport"
_AROUND_REPORTS = ("pytest_runtest_logstart", "pytest_runtest_logfinish")


class _Call(NamedTuple):
    hook: str
    methods: Sequence[Any]
    arguments: Mapping[str, Any]

    @property
    def token(self) -> int | None:
        return getattr(self.arguments.get("report"), "lifetimes_token", None)


def _add_failure(report: pytest.TestReport, words: str) -> None:
    if report.failed:
        report.sections.append(("lifetimes", words))
        return
    report.outcome, report.longrepr = "failed", words
    vars(report).pop("wasxfail", None)


class HeldReports:
    """It stands between pluggy and the plugins, so that any of them can still run the tests."""

    def __init__(self, config: pytest.Config, after_test: Callable[[], None] | None) -> None:
        """With xdist, `after_test` is called whenever a worker has ended a test."""
        self._config = config
        self._after_test = after_test
        # For each worker.
        self._queues: dict[object, collections.deque[_Call]] = {}
        self._judged: set[int] = set()
        self._main_reports: dict[int, pytest.TestReport] = {}
        self._last_reports: dict[int, pytest.TestReport] = {}
        self._call_hook: Callable[..., Any] = config.pluginmanager._inner_hookexec
        config.pluginmanager._inner_hookexec = self._intercept  # type: ignore[assignment]

    def _intercept(
        self, hook: str, methods: Sequence[Any], arguments: Mapping[str, Any], first_only: bool
    ) -> Any:
        __tracebackhide__ = True
        if hook == _REPORT:
            self._hold_report(_Call(hook, methods, arguments))
            return []
        if hook in _AROUND_REPORTS and (queue := self._queues.get(None)):
            # Only a plugin that takes reports needs these in step with them.
            late = [method for method in methods if hasattr(method.plugin, _REPORT)]
            queue.append(_Call(hook, late, arguments))
            methods = [method for method in methods if method not in late]
        result = self._call_hook(hook, methods, arguments, first_only)
        if hook in _AROUND_REPORTS and self._after_test:
            self._after_test()
        return result

    def _hold_report(self, call: _Call) -> None:
        report = call.arguments["report"]
        if call.token is not None and report.when == "teardown":
            self._last_reports[call.token] = report
        elif call.token is not None:
            self._main_reports[call.token] = report
        worker = getattr(report, "node", None)
        queue = self._queues.setdefault(worker, collections.deque())
        queue.append(call)
        self._release(queue)

    def _release(self, queue: collections.deque[_Call], is_all: bool = False) -> None:
        while queue and (is_all or queue[0].token is None or queue[0].token in self._judged):
            call = queue.popleft()
            if call.token is not None:
                self._main_reports.pop(call.token, None)
            self._call_hook(*call, False)

    @property
    def is_holding(self) -> bool:
        return any(self._queues.values())

    def release(self, verdicts: Mapping[int, str], is_all: bool = False) -> None:
        for token, words in verdicts.items():
            self._judged.add(token)
            if words and token in self._main_reports:
                _add_failure(self._main_reports[token], words)
            elif words and token in self._last_reports:
                # What it made was lost later, as by the end of a module's fixture.
                late = copy.copy(self._last_reports[token])
                late.outcome, late.sections = "passed", []
                _add_failure(late, words)
                self._config.hook.pytest_runtest_logreport(report=late)
        for queue in self._queues.values():
            self._release(queue, is_all)

    def close(self) -> None:
        self._config.pluginmanager._inner_hookexec = self._call_hook
