"""One test, as something that can be run again and again."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from lifetime_check._calls.references import Call, Census, take_census
from lifetime_check._holders import Named


class NotRepeatable(Exception):
    """Completes "not checked, since ..."."""


def _is_dependents_finalizer(finalizer: object) -> bool:
    """pytest adds one to a fixture whenever another that uses it is set up."""
    fixture = getattr(getattr(finalizer, "func", None), "__self__", None)
    return type(finalizer) is functools.partial and getattr(fixture, "cached_result", 0) is None


class Subject:
    def __init__(self, item: Any, lasting_fixtures: list[Any]) -> None:
        """The list has the definition of each fixture that is set up for more than one test."""
        self._item = item
        self._fixtures = lasting_fixtures
        self._doctest_names = dict(item.dtest.globs) if hasattr(item, "dtest") else None
        self.runs = 0
        # The plugin's protocol puts them here.
        self.reports: list[Any] = []

    def run(self, times: int = 1) -> None:
        item = self._item
        for _ in range(times):
            if self._doctest_names is not None:
                item.dtest.globs.update(self._doctest_names)
            # With the parent for the next item, only the test's own fixtures are torn down.
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
            has_passed = all(report.passed for report in self.reports)
            self._drop_what_pytest_keeps()
            if not has_passed:
                when = "when it is repeated" if self.runs else "in a second process"
                raise NotRepeatable(f"it does not pass {when}")
            self.runs += 1

    def _drop_what_pytest_keeps(self) -> None:
        item = self._item
        self.reports.clear()
        item._report_sections.clear()
        item.user_properties.clear()
        for name in ("pytest_warning_recorded", "pytest_warning_captured"):
            if hook := getattr(item.config.hook, name, None):
                hook._call_history.clear()
        if terminal := item.config.pluginmanager.get_plugin("terminalreporter"):
            terminal.stats.clear()
        # Each run of a method gets a new instance.
        if inspect.ismethod(vars(item).get("_obj")) and item.cls is not None:
            item._obj = None
            vars(item).pop("_instance", None)
        for fixture in self._fixtures:
            finalizers = fixture._finalizers
            if any(map(_is_dependents_finalizer, finalizers)):
                finalizers[:] = [one for one in finalizers if not _is_dependents_finalizer(one)]

    def lasting_objects(self) -> list[Named]:
        """What the test is given that outlives it."""
        used = getattr(self._item, "fixturenames", ())
        named = {
            fixture.argname: fixture.cached_result[0]
            for fixture in self._fixtures
            if fixture.cached_result and fixture.argname in used
        }
        named |= getattr(getattr(self._item, "callspec", None), "params", {})
        if kind := getattr(self._item, "cls", None):
            values = {name: value for name, value in vars(kind).items() if not callable(value)}
            named[kind.__name__] = kind
            named |= {f"{kind.__name__}.{name}": value for name, value in values.items()}
        return list(named.items())

    def census(self) -> Census:
        """Of those objects, and of all that the test's code names."""
        kind = getattr(self._item, "cls", None)
        function = getattr(kind or getattr(self._item, "module", None), self._name(), None)
        call = _TestCall(
            inspect.unwrap(function) if inspect.isfunction(function) else len,
            **dict(self.lasting_objects()),
        )
        census = take_census(call)
        # Before Python 3.12, the interpreter and pytest add to these by themselves.
        census.let_constants_gain()
        return census

    def function_names(self) -> set[str]:
        """Of the test and its fixtures."""
        return {self._name(), *getattr(self._item, "fixturenames", ())}

    def function_id(self) -> tuple[str, str]:
        """The same for each of its parameters."""
        return self._item.parent.nodeid, self._name() or self._item.name

    def _name(self) -> str:
        return str(getattr(self._item, "originalname", ""))


class _TestCall(Call):
    """It is never made."""

    names = lent = ()
    runs_fixtures = True
