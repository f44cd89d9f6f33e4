"""Ordinary uses of tests/planted/hidden.c, none of which shows a fault by itself."""

import fcntl
import mmap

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
    "copy_name": "name",
    "peek_at": 0,
    "is_even": 4,
    "doubled": 1.5,
    "keep_for_later": None,
    "window": bytearray(300),
    "Walker": bytearray(300),
}
WITHOUT_ARGUMENTS = (
    *("pair_up", "unchecked", "silent", "wrap_twice", "infallible"),
    *("view", "remember", "from_pool", "peek", "spawn", "new_class", "open_named", "log_event"),
    *("is_odd", "enqueue", "borrow_zero"),
)
BOXES = ("Once", "Opaque", "Typeless", "Tracked", "Comparable", "Bare", "Undeletable", "Late")


@pytest.mark.parametrize("name", WITHOUT_ARGUMENTS)
def test_function(name):
    assert getattr(hidden, name)() is not NotImplemented


@pytest.mark.parametrize("name", CALLS)
def test_call(name):
    assert getattr(hidden, name)(CALLS[name]) is not NotImplemented


@pytest.mark.parametrize("name", BOXES)
def test_box(name):
    box = getattr(hidden, name)("first")
    box.item = "second"
    assert box.item == "second"


@pytest.mark.parametrize("name", ["after_password"])
def test_refusal_first(name):
    with pytest.raises(ValueError, match="wrong"):
        getattr(hidden, name)("wrong", "text")
    assert getattr(hidden, name)("right", "text")


@pytest.mark.parametrize("name", ["inner"])
def test_from_a_callback(name):
    assert hidden.ask(lambda: int(getattr(hidden, name)(0))) == 1


def test_a_reference_that_another_call_gives_back():
    assert (hidden.start(), hidden.stop()) == (None, None)


def test_a_weak_reference_is_no_member():
    assert hidden.Comparable("first").watch(type("Watched", (), {})()) is None


def test_a_class_may_do_without_the_collector():
    assert hidden.Lean()


def test_a_mapped_file_can_be_closed(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"contents")
    for _ in range(2):
        with path.open("r+b") as file, mmap.mmap(file.fileno(), 0):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            assert hidden.only_beside_a_mapping()
