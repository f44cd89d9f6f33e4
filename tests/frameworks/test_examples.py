"""From `init` to a finding on each example, as the README tells it."""

import shutil
import subprocess

import pytest
from environments import in_environments, python_of

import cli

# The module, and the rule and check of its fault.
EXAMPLES = {
    "c-api": ("vectors", "owner-leak", "dot"),
    "cython": ("signals", "dangling-export", "samples"),
    "nanobind": ("tensor_extension", "early-release", "flatten"),
    "pybind11": ("images", "dangling-export", "first_row"),
}


def build(example, folder, python, fault):
    options = [f"-DPython_EXECUTABLE={python}", f"-DFAULT={fault}"]
    options += [f"-DCMAKE_C_COMPILER={shutil.which('gcc')}"]
    options += [f"-DCMAKE_CXX_COMPILER={shutil.which('g++')}"]
    source = cli.ROOT / "examples" / example
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)


@in_environments("extensions-1")
@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_fails_with_its_fault_alone(environment, example, tmp_path):
    module, rule, function = EXAMPLES[example]
    python = python_of(environment)
    own_checks = (cli.ROOT / "examples" / example / "checks.py", "--python", python)

    build(example, tmp_path, python, "ON")
    assert cli.command("init", module, "--python", python, cwd=tmp_path).status == 0
    for run in (cli.run(cwd=tmp_path), cli.run(*own_checks, cwd=tmp_path)):
        assert run.status == 1, run.out + run.err
        assert rule in run.rules
        assert all(finding["function"].endswith(function) for finding in run.findings)

    build(example, tmp_path, python, "OFF")
    for run in (cli.run(cwd=tmp_path), cli.run(*own_checks, cwd=tmp_path)):
        assert (run.status, run.keys) == (0, set()), run.out + run.err
