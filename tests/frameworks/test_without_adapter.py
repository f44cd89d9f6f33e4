"""Modules and functions of real frameworks, checked with no adapter."""

import pytest
from confirmed_faults import confirmed_keys
from environments import in_environments, printed_replay, python_of

import cli

FUNCTIONS = """
kept = []

def double(tensor):
    return tensor * 2

def rank(tensor):
    return tensor.dim()

def keep(tensor):
    kept.append(tensor)
"""


@pytest.fixture
def user_code(tmp_path):
    (tmp_path / "user_code.py").write_text(FUNCTIONS)
    return {"PYTHONPATH": tmp_path}


def run_via_torch(environment, variables, function, *options):
    target = f"python:user_code:{function}"
    python = python_of(environment)
    return cli.run(target, "--via", "torch", "--python", python, *options, env=variables)


@in_environments("numpy-2.5.4")
def test_the_numpy_module_is_clean(environment):
    run = cli.run("python:numpy", "--python", python_of(environment))
    assert (run.status, run.keys) == (0, set()), run.out + run.err
    assert run.report["summary"]["passed"] > 500


@in_environments("torch-2.14.1")
def test_the_torch_module_shows_all_but_the_faults_of_mutations(environment):
    run = cli.run("python:torch", "--python", python_of(environment))
    assert run.status == 1
    # Without an adapter's `address`, it cannot be told that an export is a copy.
    unseen = ("dangling-export", "as_tensor", "__dlpack__")
    assert run.keys == {
        key for key in confirmed_keys(environment) if not any(word in key for word in unseen)
    }


@in_environments("torch-2.1.2")
def test_the_torch_module_shows_the_empty_tensor_leak(environment):
    run = cli.run("python:torch", "--python", python_of(environment), only=["*/drop/*", "*/read/*"])
    assert run.only(rule="missed-release")["trigger"] == "no elements, NULL data"
    assert {finding["function"] for finding in run.findings} <= {
        "from_dlpack",
        "__dlpack__",
        "asarray",
        "frombuffer",
        "from_numpy",
    }


@in_environments("torch-2.14.1")
def test_a_correct_function_is_clean(environment, user_code):
    run = run_via_torch(environment, user_code, "double", "--tensor", "float32[3,8,8]")
    assert (run.status, run.keys) == (0, set()), run.out + run.err
    not_passed = {case["lifecycle"] for case in run.report["cases"] if case["status"] != "passed"}
    assert not_passed == {"dlpack-refuses"}


@in_environments("torch-2.1.2", "torch-2.14.1")
def test_a_function_is_not_blamed_for_the_faults_of_torch(environment, user_code):
    run = run_via_torch(environment, user_code, "rank")
    assert (run.status, run.keys) == (0, set()), run.out + run.err
    assert run.report["summary"]["passed"] > 100


@in_environments("torch-2.14.1")
def test_a_function_that_keeps_its_arguments_misses_releases(environment, user_code):
    run = run_via_torch(environment, user_code, "keep", "--tensor", "float32[3,8,8]")
    assert (run.status, run.keys) == (1, {"error missed-release consumer keep"}), run.out + run.err
    replayed = cli.run_printed(printed_replay(run, "missed-release"), env=user_code)
    assert replayed.status == 1
    assert "error[missed-release]" in replayed.out
