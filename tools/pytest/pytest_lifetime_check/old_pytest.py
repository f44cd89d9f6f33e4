"""Says what an old pytest leaves unchecked."""

from __future__ import annotations

import os
from typing import Any

import pytest

from pytest_lifetime_check.program import CONFIG_NAME, wants_all_tests


class OldPytest:
    def __init__(self, config: Any, least: int) -> None:
        self._need = f"lifetime-check needs pytest {least} or later"
        if wants_all_tests(config):
            raise pytest.UsageError(f"{self._need}; upgrade it, or leave out --lifetimes")
        self._is_wanted = os.path.exists(os.path.join(config.rootdir, CONFIG_NAME))

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._is_wanted = self._is_wanted or item.get_closest_marker("lifetimes") is not None

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._is_wanted:
            terminalreporter.line(f"lifetimes were not checked: {self._need}", yellow=True)
