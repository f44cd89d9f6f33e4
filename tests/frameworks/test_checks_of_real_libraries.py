"""Checks files that hold only ordinary calls, on releases with a known fault and without."""

import ast
import shutil
import subprocess

import pytest
from environments import INSTALLED, framework_of, in_environments, python_of, reproduce

import cli

CHECKS = cli.ROOT / "tests/frameworks/checks"

# The release that has the fault, the one that has not, the finding, and a part of what it says.
PAIRS = [
    ("onnxruntime-1.24.4", "onnxruntime-1.26.0", "early-release consumer check_run", "into `x`"),
    ("nanobind-2.12.0", "nanobind-2.13.0", "dangling-export consumer check_values", "freed"),
    (
        "pybind11-2.3.0",
        "pybind11-2.4.3",
        "owner-leak consumer check_zeros",
        "[float64] gained",
    ),
    ("pillow-11.2.1", "pillow-11.3.0", "heap-growth consumer check_export", "lost"),
    ("adbc-1.6.0", "adbc-1.7.0", "heap-growth consumer check_query", "lost"),
]
FAULTS = {release: fault for release, _, *fault in PAIRS}

# Each finding of the quiet checks, and what shows it without the harness.
CONFIRMED = {
    "numpy": {},
    "pillow": {},
    "pyarrow": {
        "error owner-leak consumer check_buffers": "cython_keeps_the_type_of_a_generator",
        "error owner-leak consumer check_chunk": "cython_keeps_the_type_of_a_generator",
    },
    "opencv": {"error owner-leak consumer check_equalize": "opencv_keeps_the_type"},
    "scipy": {
        "error owner-leak consumer check_axpy": "f2py_keeps_a_refused_array",
        "error owner-leak consumer check_tree_query": "cython_keeps_the_type_of_a_closure",
    },
    "torch": {
        "error crash consumer check_add_into": "torch_enlarges_an_output_that_it_could_not_resize"
    },
}


def build_binding(environment, folder):
    """Compiles the few lines that use pybind11 or nanobind."""
    library = framework_of(environment)
    name = {"pybind11": "made_arrays", "nanobind": "ownerless"}[library]
    (headers,) = (INSTALLED / environment / "include").glob("python3*")
    ask = f"import {library}; print({library}.__path__[0])"
    home = subprocess.check_output([python_of(environment), "-c", ask], text=True).strip()
    options = ["-shared", "-fPIC", "-w", "-std=c++17", f"-I{headers}", f"-I{home}/include"]
    # Old releases of pybind11 count on another header to include it.
    options += ["-include", "cstdint"]
    if library == "nanobind":
        options += [f"-I{home}/ext/robin_map/include", f"{home}/src/nb_combined.cpp"]
    command = [shutil.which("g++"), *options, CHECKS / f"{name}.cpp", "-o", folder / f"{name}.so"]
    subprocess.run(command, check=True)


def run_checks(name, environment, **options):
    return cli.run(CHECKS / f"{name}_checks.py", "--python", python_of(environment), **options)


@in_environments(*(release for pair in PAIRS for release in pair[:2]))
def test_a_fault_is_found_in_the_release_that_has_it_alone(environment, tmp_path):
    library = framework_of(environment)
    if library in ("pybind11", "nanobind"):
        build_binding(environment, tmp_path)
    run = run_checks(library, environment, cwd=tmp_path)
    if environment not in FAULTS:
        # nanobind's mend is to refuse such an array, so the check can no longer be made.
        status = 3 if "please specify an 'owner'" in run.err else 0
        assert (run.status, run.keys) == (status, set()), run.out + run.err
        return
    key, words = FAULTS[environment]
    assert (run.status, run.keys) == (1, {f"error {key}"}), run.out + run.err
    assert words in run.only()["detail"]


@in_environments("libraries-1")
@pytest.mark.parametrize("library", CONFIRMED)
def test_correct_calls_show_only_confirmed_faults(environment, library):
    run = run_checks(f"quiet_{library}", environment)
    assert run.status in (0, 1), run.err
    assert run.keys == set(CONFIRMED[library]), run.out
    assert run.report["summary"]["skipped"] == 0
    for function in CONFIRMED[library].values():
        assert reproduce(environment, f"call_faults.{function}()") is True


@in_environments("libraries-1")
def test_there_are_a_hundred_quiet_checks(environment):
    trees = (ast.parse(file.read_text()) for file in CHECKS.glob("quiet_*.py"))
    assert sum(isinstance(node, ast.FunctionDef) for tree in trees for node in tree.body) >= 100


@in_environments("numpy-1.19.5", "numpy-2.5.2-free-threaded")
def test_checks_run_in_other_interpreters(environment, tmp_path):
    checks = tmp_path / "views.py"
    checks.write_text(
        "import numpy as np\n"
        "def check_view(a=np.ones((4, 4))):\n"
        "    return a.T, a + 1\n"
        "def check_bare(a=np.ones(4)):\n"
        "    return type('View', (), {'__array_interface__': a.__array_interface__})()\n"
    )
    run = cli.run(checks, "--python", python_of(environment))
    assert run.keys == {"error early-release consumer check_bare"}, run.out + run.err
    assert ("NumPy before 1.22" in run.out) == (environment == "numpy-1.19.5")
