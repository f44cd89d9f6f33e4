"""A deep run finds the same planted faults behind each binding tool."""

import os
import shutil
import subprocess

import planted_deep
import pytest
from environments import in_environments, python_of

import cli

SOURCES = planted_deep.PLANTED / "bindings"
TOOLS = {
    "cython": "bound.pyx",
    "nanobind": "bound.cpp",
    "pybind11": "bound.cpp",
    "pyo3": "src/lib.rs",
}
# These two keep a reference to the type of each instance, which a plain run shows.
KEEPS_TYPES = ("nanobind", "pyo3")
FAULTS = {
    ("warning", "heap-growth", "bound.both"),
    ("error", "heap-growth", "bound.call_back"),
    ("error", "owner-leak", "bound.need_float"),
    ("error", "use-after-release", "bound.first_is_text"),
    ("error", "heap-growth", "bound.remember"),
    ("error", "dangling-export", "bound.Whole.part"),
}


def build_crate(source, name, folder, python, fault):
    shutil.copytree(source, folder / "crate", dirs_exist_ok=True)
    path = os.pathsep.join([os.path.dirname(python), os.environ["PATH"]])
    env = cli.environment({"PYO3_PYTHON": python, "PATH": path, "CARGO_PROFILE_RELEASE_DEBUG": 1})
    command = ["cargo", "build", "--release", "--quiet", *["--features=fault"] * fault]
    subprocess.run(command, cwd=folder / "crate", env=env, check=True)
    shutil.copy(folder / f"crate/target/release/lib{name}.so", folder / f"{name}.so")


def build(tool, folder, python, fault):
    if tool == "pyo3":
        build_crate(SOURCES, "bound", folder, python, fault)
        return
    options = [f"-DPython_EXECUTABLE={python}", f"-DTOOL={tool}", f"-DFAULT={fault}"]
    options += [f"-DCMAKE_C_COMPILER={shutil.which('gcc')}"]
    options += [f"-DCMAKE_CXX_COMPILER={shutil.which('g++')}"]
    subprocess.run(["cmake", "-GNinja", "-S", SOURCES, "-B", folder, *options], check=True)
    subprocess.run(["cmake", "--build", folder], check=True)


def keys_of(result):
    return {(one["severity"], one["rule"], one["function"]) for one in result.findings}


@in_environments("extensions-1")
@pytest.mark.parametrize("tool", TOOLS)
def test_the_faults_are_found_and_their_mends_are_quiet(environment, tool, tmp_path):
    python = python_of(environment)
    shutil.copy(SOURCES / "test_bound.py", tmp_path)
    build(tool, tmp_path, python, 0)
    mended = planted_deep.run_deep(tmp_path, "test_bound.py", python=python)
    assert not keys_of(mended) & FAULTS
    assert {key for key in keys_of(mended) if key[0] == "error"} <= (
        {("error", "owner-leak", "tp_dealloc in bound")} if tool in KEEPS_TYPES else set()
    )

    build(tool, tmp_path, python, 1)
    faulty = planted_deep.run_deep(tmp_path, "test_bound.py", python=python)
    assert keys_of(faulty) - keys_of(mended) == FAULTS
    planted_deep.assert_lines_are_named(faulty, SOURCES / TOOLS[tool])

    subprocess.run(["strip", *tmp_path.glob("bound*.so")], check=True)
    assert keys_of(planted_deep.run_deep(tmp_path, "test_bound.py", python=python)) >= FAULTS


@in_environments("extensions-1")
def test_the_example_for_pyo3_has_a_cycle_with_its_fault_alone(environment, tmp_path):
    python, example = python_of(environment), cli.ROOT / "examples/pyo3"
    shutil.copy(example / "test_notes.py", tmp_path)
    for fault in (0, 1):
        build_crate(example, "notes", tmp_path, python, fault)
        rules = planted_deep.run_deep(tmp_path, "test_notes.py", python=python).rules
        assert ("uncollectable-cycle" in rules) == bool(fault)
