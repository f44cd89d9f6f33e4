"""Who has made a native call, and so who could make it in another way."""

from __future__ import annotations

import inspect
import re
from types import FrameType

_TEST_MODULE = re.compile(r"(^|\.)(test[^.]*|[^.]*_test|conftest)(\.|$)")
_RUNNERS = ("_pytest", "pluggy", "unittest")
# They say nothing about where an argument comes from.
_SHARED = (type(None), bool, int)


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _is_harness(frame: FrameType) -> bool:
    return _module_of(frame).startswith(("lifetime_check._", "pytest_lifetime_check"))


def _is_runner(frame: FrameType) -> bool:
    return _package_of(_module_of(frame)) in _RUNNERS


def _arguments_of(frame: FrameType) -> list[object]:
    names, rest, keywords, variables = inspect.getargvalues(frame)
    given = [variables[name] for name in names if name in variables]
    for name in (rest, keywords):
        more = variables.get(name or "")
        if isinstance(more, (tuple, dict)):
            given += more.values() if isinstance(more, dict) else more
    return given


class Caller:
    def __init__(self, frame: FrameType | None, function: str, extension: str) -> None:
        self.function, self.extension = function, extension
        # Innermost first.
        self.frames: list[FrameType] = []
        while frame:
            self.frames.append(frame)
            frame = frame.f_back
        self.is_harness = bool(self.frames) and _is_harness(self.frames[0])
        entry = None
        for outer in self.frames:
            if not self._is_library(outer):
                break
            entry = outer
        self.is_private = entry is not None
        self._passed_on = _arguments_of(entry) if entry else []

    def _is_library(self, frame: FrameType) -> bool:
        module = _module_of(frame)
        if _TEST_MODULE.search(module) or _is_runner(frame) or _is_harness(frame):
            return False
        return self.is_in_package(module) or "-packages/" in frame.f_code.co_filename

    def is_in_package(self, module: str) -> bool:
        return _package_of(module).lstrip("_") == _package_of(self.extension).lstrip("_")

    def can_choose(self, argument: object) -> bool:
        """Whether it is the choice of the library's user."""
        return not self.is_private or (
            type(argument) not in _SHARED and any(one is argument for one in self._passed_on)
        )

    def let_go(self) -> None:
        self._passed_on = []

    def own_frames(self) -> list[FrameType]:
        """Those up to the test's or the check's."""
        own: list[FrameType] = []
        is_in_users_code = False
        for frame in self.frames:
            is_outside = _is_runner(frame) or _is_harness(frame)
            if is_outside and is_in_users_code:
                break
            is_in_users_code = is_in_users_code or not (is_outside or self._is_library(frame))
            own.append(frame)
        return own if len(own) < len(self.frames) else []
