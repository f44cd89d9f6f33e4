"""Faults that their maintainers have mended, each found from one ordinary use."""

import pytest
from environments import in_environments, python_of
from planted_deep import run_deep

# The use, and the rule, the end of the function and a part of the trigger of each fault.
FAULTS = {
    "ujson": ("ujson.loads('[12, true]')", [("heap-growth", "decode", "given the number")]),
    "wrapt": (
        "wrapt.ObjectProxy([1]).__wrapped__ = [2]",
        [("use-after-release", "__wrapped__", "finalizer")],
    ),
    "scipp": (
        "variable = scipp.array(dims=['x'], values=['a' * 40]); list(variable.values)",
        [("dangling-export", "__iter__", "the result is read")],
    ),
    "multidict": (
        "len(multidict.MultiDict([('key', 'value')]))",
        [
            ("use-after-release", "tp_richcompare", "__eq__"),
            ("owner-leak", "__init__", "a second time"),
            ("crash", "__new__", "alone"),
        ],
    ),
}
WITHOUT_A_MEND = {
    "cbor2": ("cbor2.CBORTag(4000, [1])", [("uncollectable-cycle", "Tag", "`value`")])
}


def are_found(environment, package, folder):
    use, faults = (FAULTS | WITHOUT_A_MEND)[package]
    (folder / "test_use.py").write_text(f"import {package}\ndef test_it():\n    {use}\n")
    result = run_deep(folder, python=python_of(environment))
    assert result.report["targets"][0]["depth"]["twins"] > 0
    return [
        any(
            (one["severity"], one["rule"]) == ("error", rule)
            and one["function"].endswith(function)
            and when in one["trigger"]
            for one in result.findings
        )
        for rule, function, when in faults
    ]


@in_environments("field-1")
@pytest.mark.parametrize("package", FAULTS | WITHOUT_A_MEND)
def test_the_faulty_release_shows_it(environment, package, tmp_path):
    assert all(are_found(environment, package, tmp_path))


@in_environments("field-2")
@pytest.mark.parametrize("package", FAULTS)
def test_the_mended_release_does_not(environment, package, tmp_path):
    assert not any(are_found(environment, package, tmp_path))
