"""How a check's arguments are made over lent memory."""

import ctypes

import numpy as np
import pytest

from lifetime_check._checks.check import Check, example_for


def call(function, variations, defaults, keyword_only=()):
    check = Check(function)
    check.defaults, check.keyword_only = defaults, list(keyword_only)
    check.examples = {name: one for name in defaults if (one := example_for(defaults[name]))}
    lending = check.lending(variations)
    memory = [ctypes.create_string_buffer(data, len(data) + 1) for _, data in lending.contents]
    return lending.bind(tuple((ctypes.addressof(one), one) for one in memory))()


def test_each_parameter_gets_its_own_value():
    def check(a, size, *, b, name):
        return a.tolist(), size, b.tolist(), name

    defaults = {"a": np.arange(2), "size": 3, "b": np.ones(1), "name": "x"}
    assert call(check, "", defaults, ["b", "name"]) == ([0, 1], 3, [1.0], "x")


@pytest.mark.parametrize(
    ("change", "holds"),
    [
        ("empty", lambda a: a.size == 0),
        ("not-contiguous", lambda a: not a.flags.c_contiguous and a.tolist() == [[0, 1], [2, 3]]),
        ("column-major", lambda a: a.flags.f_contiguous and a.tolist() == [[0, 1], [2, 3]]),
        ("read-only", lambda a: not a.flags.writeable),
        ("other-values", lambda a: a.shape == (2, 2) and a.tolist() != [[0, 1], [2, 3]]),
    ],
)
def test_a_variation_changes_what_it_says(change, holds):
    assert call(holds, f"a.{change}", {"a": np.arange(4).reshape(2, 2)})
