"""The search for arrays and iterators in what a function returns."""

import array
import dataclasses
import io
import types

import pytest

from lifetime_check._calls.results import arrays_in, sources_in


@dataclasses.dataclass
class Pair:
    left: object
    right: object


class Slotted:
    __slots__ = ("_own", "pixels")


def labels_in(result):
    return [label for label, _, _ in arrays_in(result, "result")]


def test_arrays_are_found_in_containers_and_public_attributes():
    slotted = Slotted()
    slotted.pixels, slotted._own = array.array("b"), array.array("b")
    result = (1, {"k": Pair(array.array("f"), "text")}, types.SimpleNamespace(inner=slotted))
    assert labels_in(result) == ["result[1]['k'].left", "result[2].inner.pixels"]


def test_an_exception_holds_the_arrays_of_its_frames():
    def fail(argument):
        raise ValueError

    with pytest.raises(ValueError, match=r"^$") as raised:
        fail(array.array("b"))
    assert "argument in the frame of fail" in labels_in(raised.value)


def test_a_result_too_large_to_search_says_so():
    assert arrays_in([[] for _ in range(20_000)], "result") == [("result", "too large", "")]


def test_iterators_are_sources_and_files_are_not():
    sources = sources_in([iter([1]), io.StringIO("line"), [2]], with_streams=True)
    assert [label for label, _ in sources] == ["result[0]"]
