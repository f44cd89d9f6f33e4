"""Has psleak repeat each test."""

import importlib
from typing import Any

import pytest


def pytest_itemcollected(item: pytest.Function) -> None:
    test, psleak = item.obj, importlib.import_module("psleak")
    # That checker objects to every cycle, such as a class that a test defines.
    checkers = psleak.Checkers.exclude("gcgarbage")

    def repeated(**fixtures: Any) -> None:
        psleak.MemoryLeakTestCase().execute(lambda: test(**fixtures), checkers=checkers)

    item.obj = repeated
