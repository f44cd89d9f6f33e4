"""The environments that ci/frameworks installs, and one default run in each."""

import functools
import json
import re
import resource
import shutil
import signal
import subprocess

import pytest

import cli

INSTALLED = cli.ROOT / "build/env"
REPRODUCTIONS = cli.ROOT / "tests/frameworks/reproductions"


def in_environments(*names):
    """Marks a test to run in each of these that was chosen, given as `environment`."""
    return pytest.mark.parametrize("environment", names)


def python_of(environment):
    return INSTALLED / environment / "bin/python"


def framework_of(environment):
    return re.sub(r"-\d.*", "", environment)


@functools.cache
def build_nanobind_example(environment):
    # Inside the environment, so that a reinstall discards it.
    folder = INSTALLED / environment / "example"
    source = cli.ROOT / "examples/nanobind"
    options = [f"-DPython_EXECUTABLE={python_of(environment)}", "-DCMAKE_BUILD_TYPE=Release"]
    compiler = f"-DCMAKE_CXX_COMPILER={shutil.which('g++')}"
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", folder, compiler, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)
    return folder


def variables_of(environment):
    if framework_of(environment) == "nanobind":
        return {"PYTHONPATH": build_nanobind_example(environment)}
    return {}


@functools.cache
def default_run(environment):
    target = [framework_of(environment)]
    if target == ["nanobind"]:
        target = ["python:tensor_extension:rank", "--make", "tensor_extension:zeros"]
    result = cli.run(*target, "--python", python_of(environment), env=variables_of(environment))
    assert result.status in (0, 1), result.out + result.err
    report_of(environment).parent.mkdir(exist_ok=True)
    report_of(environment).write_text(json.dumps(result.report))
    return result


def report_of(environment):
    """Where the default run is saved."""
    return cli.ROOT / f"build/reports/{environment}.json"


def reproduce(environment, call):
    """Makes a call such as "numpy_faults.f()", without the harness.

    Returns the name of the signal that killed it, or else whether it saw its fault.
    """
    script = f"import {call.partition('.')[0]}; print(bool({call}))"
    # The debug allocator turns a free without the GIL from a rare race into an abort.
    variables = variables_of(environment) | {"PYTHONMALLOC": "debug"}
    done = subprocess.run(
        [python_of(environment), "-B", "-c", script],
        cwd=REPRODUCTIONS,
        env=cli.environment(variables),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    if done.returncode < 0:
        # A wild pointer gives either, by chance.
        return signal.Signals(-done.returncode).name.replace("SIGBUS", "SIGSEGV")
    assert done.returncode == 0, f"{call} itself failed"
    return {"True\n": True, "False\n": False}[done.stdout.splitlines(keepends=True)[-1]]


def printed_replay(run, rule):
    """The command that the terminal report gives for its first finding under this rule."""
    return re.search(rf"^\w+\[{rule}\].*?^  replay +(.*?)$", run.out, re.DOTALL | re.MULTILINE)[1]
