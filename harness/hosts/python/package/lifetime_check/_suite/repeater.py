"""A pytest plugin that runs no test by itself, but examines those that it is asked for."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

import pytest
from _pytest.runner import runtestprotocol

from lifetime_check._errors import describe_exception
from lifetime_check._suite.examination import Examination
from lifetime_check._suite.meters import Meters
from lifetime_check._suite.subject import NotRepeatable, Subject


def _key_of(item: Any) -> str:
    """As the asking plugin has it."""
    return f"{item.parent.nodeid}::{item.name}"


class Repeater:
    # The asking plugin is loaded here too, and stays out where it finds this name.
    __name__ = "lifetime-check-repeater"

    def __init__(self, meters: Meters, channel: TextIO, options: dict[str, object]) -> None:
        self._meters, self._channel, self._options = meters, channel, options
        self._items: dict[str, Any] = {}
        self._lasting_fixtures: list[Any] = []
        self._familiar: set[object] = set()
        self._subject: Subject | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Iterator[None]:
        self._override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        self._override(config.option)
        yield

    def _override(self, options: object) -> None:
        for name, value in self._options.items():
            if hasattr(options, name):
                setattr(options, name, value)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._items[_key_of(item)] = item

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope != "function" and fixturedef not in self._lasting_fixtures:
            alive = (fixture for fixture in self._lasting_fixtures if fixture.cached_result)
            self._lasting_fixtures[:] = [*alive, fixturedef]
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: Any) -> bool:
        assert self._subject
        self._subject.reports += runtestprotocol(item, log=False, nextitem=nextitem)
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Iterator[None]:
        self._serve(session)
        yield

    def _serve(self, session: pytest.Session) -> NoReturn:
        """It ends the process, so that no plugin writes a report."""
        sys.settrace(None)
        self._items |= {_key_of(item): item for item in session.items}
        try:
            self._send({"is_ready": self._meters.sees_a_planted_leak()})
            for line in iter(self._channel.readline, ""):
                request = json.loads(line)
                answer = self._answer(session, request["test"])
                self._tear_down(session, self._items.get(request["next"]))
                self._send(answer)
        finally:
            self._tear_down(session, None)
            os._exit(0)

    def _send(self, answer: dict[str, Any]) -> None:
        self._channel.write(json.dumps(answer) + "\n")
        self._channel.flush()

    @staticmethod
    def _tear_down(session: pytest.Session, next_item: Any) -> None:
        # The first process reports what a fixture raises.
        with contextlib.suppress(Exception, pytest.fail.Exception, pytest.skip.Exception):
            session._setupstate.teardown_exact(next_item)

    def _answer(self, session: pytest.Session, key: str) -> dict[str, Any]:
        if key not in self._items:
            return {"unchecked": "a second collection does not have it under that name"}
        self._tear_down(session, self._items[key])
        self._subject = Subject(self._items[key], self._lasting_fixtures)
        examination = Examination(self._subject, self._meters, self._familiar)
        answer: dict[str, Any]
        try:
            answer = {"finding": examination.finding()}
        except NotRepeatable as reason:
            answer = {"unchecked": str(reason)}
        except Exception as error:
            answer = {"unchecked": f"repeating it raised {describe_exception(error)}"}
        unseen = [f"the private heap of {name}" for name in self._meters.unseen_libraries()]
        if examination.miscounted:
            unseen.append(f"references to {examination.miscounted}, which its library miscounts")
        return answer | {"is_spent": examination.is_spent, "unseen": unseen}
