"""--pairs passes tensors between libraries, and blames each fault once."""

import sys

import pytest

import cli

ONLY = ["*/vector", "*/drop/empty-null", "*/pass-ab/empty-null"]


@pytest.fixture
def pairs(planted):
    def run(name, only=ONLY):
        return planted(name, "numpy", "--pairs", only=only)

    return run


def cases_of(result, target):
    return [case for case in result.report["cases"] if case["target"] == target]


@pytest.mark.usefixtures("numpy_that_reexports")
def test_every_ordered_pair_is_dropped_in_every_order(pairs):
    result = pairs("")
    assert result.status == 0, result.out
    assert "producer to consumer" in result.out
    for target in ("planted+numpy", "numpy+planted"):
        cases = [case for case in cases_of(result, target) if case["tensor"] == "vector"]
        assert {case["status"] for case in cases} == {"passed"}
        assert {case["role"] for case in cases} == {"consumer", "producer"}
        assert len({case["lifecycle"] for case in cases}) == 2 * (2 + 6)


@pytest.mark.parametrize("fault", ["missed-release-empty", "dangling-export"])
def test_a_fault_of_one_side_is_blamed_on_that_side_once(pairs, fault):
    result = pairs(fault)
    assert {finding["target"] for finding in result.findings if finding["severity"] == "error"} == {
        "planted"
    }
    assert any(
        "planted shows the same" in case.get("reason", "")
        for case in cases_of(result, "planted+numpy")
    )


def test_a_fault_that_needs_both_is_the_pairs(write):
    adapter = write(
        "keeper.py",
        """
        import numpy
        from lifetime_check import DLPACK_OBJECTS, Adapter

        class Array(numpy.ndarray):
            pass

        kept = []

        def from_dlpack(source, **keywords):
            if type(source) is numpy.ndarray:
                kept.append(source)
            return numpy.from_dlpack(source, **keywords).view(Array)

        adapter = Adapter("keeper")
        adapter.imports(DLPACK_OBJECTS, from_dlpack)
        adapter.exports(DLPACK_OBJECTS)
        """,
    )
    only = ["*/drop/vector", "*/pass-*/vector"]
    result = cli.run("numpy", adapter, "--pairs", "--python", sys.executable, only=only)
    finding = result.only(severity="error")
    assert (finding["target"], finding["function"]) == ("numpy+keeper", "keeper.from_dlpack")
    assert cli.run_printed(finding["replay"]).status == 1


@pytest.mark.parametrize(
    ("targets", "words"),
    [(["numpy"], "two targets or more"), (["numpy", "reference"], "check reference without it")],
)
def test_targets_that_cannot_be_paired_are_refused(targets, words):
    result = cli.run(*targets, "--pairs", "--python", sys.executable)
    assert result.status == 2
    assert words in result.err
