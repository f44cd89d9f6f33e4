"""Gives each test pytest-memray's leak marker, and the loop that its manual asks for."""

import functools
import gc
from typing import Any, Callable

import pytest


def looped(test: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(test)
    def loop(**fixtures: Any) -> None:
        for _ in range(400):
            test(**fixtures)
        gc.collect()

    return loop


def pytest_itemcollected(item: pytest.Function) -> None:
    item.obj = looped(item.obj)
    # Less than the smallest object in each turn.
    item.add_marker(pytest.mark.limit_leaks("8 KB"))
