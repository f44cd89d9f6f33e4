"""Ordinary uses of tests/planted/hidden.c, none of which shows a fault by itself."""

import hidden
import pytest

CALLS = {
    "call_with": lambda argument: len(argument) + 1,
    "ask": lambda: 1000,
    "total": [1.5, 2.5],
    "initial": "text",
    "length_of_name": "a_name",
    "first_if_true": ["text"],
    "is_true": 5,
    "window": bytearray(300),
}
WITHOUT_ARGUMENTS = (
    *("pair_up", "unchecked", "silent", "wrap_twice", "infallible"),
    *("view", "remember", "from_pool", "peek", "spawn"),
)
BOXES = ("Once", "Opaque", "Typeless", "Tracked", "Comparable", "Bare", "Undeletable", "Late")


@pytest.mark.parametrize("name", WITHOUT_ARGUMENTS)
def test_function(name):
    assert getattr(hidden, name)() is not NotImplemented


@pytest.mark.parametrize("name", CALLS)
def test_call(name):
    assert getattr(hidden, name)(CALLS[name]) is not None


@pytest.mark.parametrize("name", BOXES)
def test_box(name):
    box = getattr(hidden, name)("first")
    box.item = "second"
    assert box.item == "second"
