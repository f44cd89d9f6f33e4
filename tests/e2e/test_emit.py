"""`replay --emit` writes a script that fails by itself, or says why it writes none."""

import ast
import json
import subprocess
import sys

import pytest

import cli

# The real NumPy behind functions whose fault lies in `shelf`, a library that a test can mend.
ADAPTER = """
    import os
    import numpy
    import shelf
    from lifetime_check import Adapter

    os.write(1, b"a library's chatter\\n")
    os.write(2, b"and its warnings\\n")
    OPTIONS = {"order": "C"}

    def checked(array: numpy.ndarray) -> numpy.ndarray:
        return numpy.asarray(array, **OPTIONS)

    def declare(take):
        adapter.imports("dlpack-object-legacy", lambda s: checked(take(s)), function="from_dlpack")

    adapter = Adapter("shelf", make=lambda shape, t: numpy.ones(shape, t), view=lambda t: t[...])
    declare(shelf.from_dlpack)
    adapter.exports("buffer")
    adapter.operation("unwritten", eval("lambda array: shelf.kept.append([array.size])"))
"""
LIBRARY = """
    import numpy

    kept = []

    def from_dlpack(source):
        array = numpy.from_dlpack(source)
        {fault}
        return array
"""
KEEPS = "kept.append(array)"


def run_script(script, folder, **variables):
    isolation = [] if variables else ["-I"]
    return subprocess.run(
        [sys.executable, "-B", *isolation, script],
        cwd=folder,
        env=cli.environment(variables),
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def imports_of(script):
    nodes = list(ast.walk(ast.parse(script.read_text(encoding="utf-8"))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


@pytest.fixture
def script(tmp_path):
    return tmp_path / "script.py"


@pytest.fixture
def emit(script, tmp_path):
    def replay(case, *arguments, **variables):
        options = ("--python", sys.executable, "--iterations", 1000, "--emit", script)
        env = {"PYTHONDONTWRITEBYTECODE": 1, **variables}
        return cli.command("replay", case, *options, *arguments, cwd=tmp_path, env=env)

    return replay


@pytest.fixture
def shelve(write):
    """Writes the library, with this statement in its import."""
    return lambda fault: write("shelf.py", LIBRARY.format(fault=fault))


def test_the_script_needs_only_the_framework(emit, script):
    result = emit("numpy/buffer.ndarray/drop/matrix")
    assert f"wrote {script}" in result.out
    assert imports_of(script) == {"numpy"}
    assert "lifetime_check" not in script.read_text(encoding="utf-8")
    done = run_script(script, "/")
    assert (done.returncode, done.stderr) == (1, "")
    assert done.stdout.endswith("may free: expected False, observed True\n")


@pytest.mark.parametrize(
    ("target", "fault", "lifecycle", "failure"),
    [
        ("shelf", KEEPS, "view-outlives", "deleter calls: expected 1, observed 0"),
        ("shelf", "array = array[::-1]", "read", "observed [3.0, 2.0, 1.0, 0.0]"),
        ("python:shelf", "__import__('os').abort()", "drop", "observed SIGABRT"),
        ("python:shelf:from_dlpack", "kept.append(bytes(99))", "drop", "growth in a round"),
    ],
)
def test_the_script_fails_until_the_library_is_mended(
    emit, script, shelve, write, tmp_path, target, fault, lifecycle, failure
):
    shelve(fault)
    adapter = ("--adapter", write("adapter.py", ADAPTER)) if target == "shelf" else ()
    result = emit(f"{target}/dlpack-object-legacy/{lifecycle}/vector", *adapter)
    assert result.status == 1, result.err
    assert "shelf" in imports_of(script) <= {"shelf", "numpy"}
    faulty = run_script(script, "/", PYTHONPATH=tmp_path)
    assert faulty.returncode == 1
    assert failure in faulty.stdout

    shelve("pass")
    mended = run_script(script, "/", PYTHONPATH=tmp_path)
    assert (mended.returncode, mended.stderr) == (0, "")
    assert "expected" in mended.stdout
    assert "refused" not in mended.stdout


def test_a_release_that_refuses_the_tensor_passes(emit, script, shelve, tmp_path):
    shelve(KEEPS)
    emit("python:shelf/dlpack-object-legacy/drop/vector")
    shelve("raise TypeError('not this one')")
    done = run_script(script, "/", PYTHONPATH=tmp_path)
    assert done.returncode == 0
    assert done.stdout.splitlines() == [
        "refused: TypeError: not this one",
        "deleter calls: expected 1, observed 1",
    ]


@pytest.mark.usefixtures("numpy_that_reexports")
def test_a_reimport_is_a_step_like_any_other(emit, script, shelve, write):
    shelve(f"isinstance(source, numpy.ndarray) and {KEEPS}")
    steps = '["t = import", "u = reimport t", "drop t on-thread"]'
    lifecycle = write("again.toml", f"schema = 1\nsteps = {steps}\n")
    emit("python:shelf/dlpack-object-legacy/again/vector", "--lifecycle", lifecycle)
    assert "    u = shelf.from_dlpack(t)\n" in script.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("lifecycle", "fault", "failure"),
    [
        ("two-shapes", f"array.size == 3 and {KEEPS}", "deleter calls: expected 2, observed 1"),
        (
            "two-shapes-reversed",
            "array = array[::-1] if array.size == 3 else array",
            "the values of b: expected [0.0, 1.0, 2.0], observed [2.0, 1.0, 0.0]",
        ),
        (
            "named",
            "array = array.T if array.dtype == 'int8' else array",
            "the values of b: expected [0, 1, 2, 3, 4, 5], observed [0, 3, 1, 4, 2, 5]",
        ),
    ],
)
def test_each_step_lends_its_own_tensor(
    emit, script, shelve, write, tmp_path, lifecycle, fault, failure
):
    shelve(fault)
    steps = '["a = import", "b = import int8[2,3]", "read a", "read b"]'
    named = write("named.toml", f"schema = 1\nsteps = {steps}\n")
    options = ("--adapter", write("adapter.py", ADAPTER), "--lifecycle", named)
    result = emit(f"shelf/dlpack-object-legacy/{lifecycle}/vector", *options)
    assert script.exists(), result.err
    faulty = run_script(script, "/", PYTHONPATH=tmp_path)
    assert (faulty.returncode, faulty.stdout) == (1, failure + "\n")

    shelve("pass")
    assert run_script(script, "/", PYTHONPATH=tmp_path).returncode == 0


# Its exports point into the memory, and hold only what `hold` makes of the tensor.
CARELESS = """
    import ctypes
    import numpy

    def hold(tensor):
        return {held}

    class Tensor:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self, **keywords):
            memory = (ctypes.c_uint8 * self.array.nbytes).from_address(self.array.ctypes.data)
            memory.held = hold(self)
            return numpy.frombuffer(memory, "uint8").__dlpack__(**keywords)

    def mapped():
        return Tensor(numpy.memmap("data.bin", dtype="uint8", mode="r+"))

    pool = []

    class Pooled(Tensor):
        def __del__(self):
            pool.append(self.array)

    def pooled():
        return Pooled(pool.pop() if pool else numpy.ones(64, "uint8"))
"""


@pytest.mark.parametrize(
    ("make", "failure"),
    [
        ("mapped", "the first bytes of e: expected 01020304, observed unmapped memory"),
        ("pooled", "a new tensor has the memory of e: expected False, observed True"),
    ],
)
def test_a_dangling_export_is_shown_without_writing_to_it(
    emit, script, write, tmp_path, make, failure
):
    data, contents = tmp_path / "data.bin", bytes(range(1, 65))
    data.write_bytes(contents)
    write("careless.py", CARELESS.format(held="None"))
    case = "python:careless/dlpack-object-legacy/own-export-outlives/made"
    result = emit(case, "--make", f"careless:{make}")
    assert script.exists(), result.out + result.err
    faulty = run_script(script, tmp_path, PYTHONPATH=tmp_path)
    assert (faulty.returncode, faulty.stdout) == (1, failure + "\n")

    write("careless.py", CARELESS.format(held="tensor"))
    mended = run_script(script, tmp_path, PYTHONPATH=tmp_path)
    assert (mended.returncode, mended.stderr) == (0, "")
    assert "refused" not in mended.stdout
    assert data.read_bytes() == contents


@pytest.mark.parametrize(
    ("option", "what"),
    [
        ("--step=juggle plain  t  0 0", "the step juggle;"),
        ("--step=drop gently  t  0 0", "the step drop gently;"),
        ("--importer=pigeon", "the path pigeon;"),
        ("--clause=new-clause", "the clause new-clause;"),
    ],
)
def test_what_has_no_row_is_refused(option, what):
    """The command has no such step, path or clause yet, so this gives its options by hand."""
    tensor = {"dtype": {"code": 2, "bits": 32, "lanes": 1}, "shape": [4], "strides": [1]}
    tensor |= {"byte_offset": 0, "misalignment": 0, "device": 1, "major_version": 1}
    options = [
        *(f"--target={word}" for word in ("module", "numpy", "", "")),
        *(f"--{name}=" for name in ("exporter", "function", "case", "rule", "detail")),
        *("--step=import plain t   0 0", "--importer=dlpack-object-legacy"),
        *("--dtype=float32", f"--tensors={json.dumps([tensor])}"),
        *("--clause=deleter-not-called", "--at-step=-1", "--in-loop=0"),
    ]
    program = cli.BUILD / "lib/lifetime-check/python/answer.py"
    command = [sys.executable, "-B", program, "emit", *options, option]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 1
    assert done.stdout.startswith(f"scripts do not cover {what}")


def assert_nothing_is_written(result, script, reason):
    assert result.status == 3
    assert len(result.err.splitlines()) == 1
    assert reason in result.err
    assert not script.exists()


def test_a_passing_case_has_no_script(emit, script):
    result = emit("numpy/dlpack-object-legacy/read/vector")
    assert_nothing_is_written(result, script, "shows no fault")


def test_a_function_without_source_has_no_script(emit, script, shelve, write):
    shelve("pass")
    adapter = write("adapter.py", ADAPTER)
    result = emit("shelf/dlpack-object-legacy/operation.unwritten/vector", "--adapter", adapter)
    assert_nothing_is_written(result, script, "has no source")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (f"type(source).__name__ == 'DLPackSource' and {KEEPS}", "its script passes"),
        (f"{KEEPS}; type(source).__name__ == 'DLPackSource' or exit(1)", "for another reason"),
    ],
)
def test_a_script_that_does_not_show_the_fault_is_not_written(emit, script, shelve, fault, reason):
    shelve(fault)
    assert_nothing_is_written(emit("python:shelf/dlpack-object-legacy/drop/vector"), script, reason)


def test_what_needs_guard_pages_has_no_script(emit, script):
    folder = cli.ROOT / "tests/planted"
    result = emit(
        "planted/dlpack-legacy/drop/vector",
        *("--adapter", folder / "planted_adapter.py"),
        PLANTED="use-after-release",
        PLANTED_LIBRARY=cli.BUILD / "tests/libplanted_native.so",
    )
    assert_nothing_is_written(result, script, "guard pages")
