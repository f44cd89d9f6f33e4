"""MXNet's two imports, its export and its asynchronous engine."""

import pytest
from environments import INSTALLED, in_environments
from native_libraries import compiled, native_run

import cli

IMPORTS = ("dlpack-legacy.kept", "dlpack-legacy.transient")


@in_environments("mxnet-1.9.1")
@pytest.mark.parametrize("path", [*IMPORTS, "dlpack-legacy"])
def test_ordinary_tensors_pass_both_imports_and_the_export(environment, path):
    ordinary = {"scalar", "vector", "matrix", "large", "empty", "int64"}
    if path in IMPORTS:
        ordinary |= {"empty-null", "null-strides", "null-deleter"}
    cases = [
        case
        for case in native_run(environment).report["cases"]
        if case["path"] == path and case["tensor"] in ordinary
    ]
    assert {case["tensor"] for case in cases} == ordinary
    assert {case["status"] for case in cases} == {"passed"}
    assert any(case["lifecycle"].endswith("operation.negative") for case in cases)


def run_swapped(environment, path):
    library = INSTALLED / environment / "lib/python3.10/site-packages/mxnet/libmxnet.so"
    adapter = compiled(environment, "swapped_imports_adapter")
    return cli.run(adapter, "--lib", library, only=[f"*/{path}/drop/vector"])


@in_environments("mxnet-1.9.1")
def test_a_copied_struct_is_a_wrong_deleter_argument_unless_it_was_promised(environment):
    run = run_swapped(environment, "dlpack-legacy.kept")
    assert run.status == 1
    assert run.keys == {"error wrong-deleter-argument consumer MXNDArrayFromDLPackEx"}, run.out
    assert run.findings[0]["timeline"][-1]["releases"] == 1


@in_environments("mxnet-1.9.1")
def test_keeping_a_transient_struct_is_caught(environment):
    run = run_swapped(environment, "dlpack-legacy.transient")
    assert run.status == 1
    assert run.keys == {"error use-after-release consumer MXNDArrayFromDLPackEx"}, run.out
