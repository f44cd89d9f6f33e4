"""The planted faults and their correct twins, on each interpreter and under each allocator."""

import textwrap

import planted_deep
import pytest
from environments import INSTALLED, in_environments, python_of

import cli
import planted_suite
from planted_checks import FAULTS

ALL = ("cpython-3.9", "cpython-3.12", "cpython-3.13t", "cpython-3.14t", "cpython-3.15")
ALLOCATORS = {
    "jemalloc": "libjemalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so",
    "mimalloc": "libmimalloc.so",
}
# Once it has had a second thread, 3.13t never frees a class or a module, and so counts none.
IMMORTAL_IN_3_13T = {"test_class", "test_error_class", "test_module"}

everywhere = pytest.mark.parametrize(
    ("environment", "setting"),
    [(environment, "plain") for environment in ALL]
    + [
        pytest.param(environment, setting, marks=pytest.mark.slow)
        for environment in ALL
        for setting in (*ALLOCATORS, *["jit"] * (environment == "cpython-3.15"))
    ],
)


def variables_for(environment, setting):
    if setting not in ALLOCATORS:
        return {"PYTHON_JIT": int(setting == "jit")}
    library = INSTALLED / environment / "lib" / ALLOCATORS[setting]
    assert library.exists()
    return {"LD_PRELOAD": library}


def run_checks(environment, folder, source, **variables):
    (folder / "mine.py").write_text(textwrap.dedent(source))
    return cli.run("mine.py", "--python", python_of(environment), cwd=folder, env=variables)


@everywhere
def test_the_planted_tests(environment, setting, tmp_path):
    python, variables = python_of(environment), variables_for(environment, setting)
    planted_suite.build_extension(python, tmp_path)
    planted_suite.copy_to(tmp_path)
    output = cli.run_pytest(tmp_path, *planted_suite.OPTIONS, python=python, **variables).out
    unseen = IMMORTAL_IN_3_13T if environment == "cpython-3.13t" else ()
    planted_suite.assert_exactly_the_faults_fail(output, tmp_path, unseen)


@everywhere
def test_the_planted_checks(environment, setting, tmp_path):
    planted_suite.build_extension(python_of(environment), tmp_path, "extension")
    result = cli.run(
        cli.ROOT / "tests/planted/extension_checks.py",
        *("--python", python_of(environment), "--iterations", 1000),
        cwd=tmp_path,
        env=variables_for(environment, setting),
    )
    assert result.status == 1, result.out + result.err
    assert result.keys == {f"{key} consumer check_{name}" for name, (key, _) in FAULTS.items()}


@in_environments("cpython-3.15")
def test_what_the_jit_compiles_is_no_growth(environment, tmp_path):
    source = """
        import sys, numpy as np
        assert sys._jit.is_enabled()
        def check_view(a=np.ones((4, 4))):
            return a.T
    """
    result = run_checks(environment, tmp_path, source, PYTHON_JIT=1)
    assert (result.status, result.findings) == (0, []), result.out + result.err


@in_environments("cpython-3.13t", "cpython-3.14t")
def test_immortal_objects_are_no_leak_and_hide_none(environment, tmp_path):
    source = """
        import itertools, sys, threading
        threading.Thread().start()
        NUMBERS, KEPT = itertools.count(1000), []
        def check_interns():
            sys.intern(f"name_{next(NUMBERS)}")
        def check_compiles():
            eval(f"({next(NUMBERS)}.5, 'text')")
        def check_defines():
            class Local:
                def method(self): ...
        def check_keeps():
            KEPT.append([sys.intern(f"name_{next(NUMBERS)}")])
    """
    result = run_checks(environment, tmp_path, source)
    assert result.keys == {"error heap-growth consumer check_keeps"}, result.out + result.err
    assert "mine.KEPT" in result.out
    assert "objects that this Python never frees" in result.out


@in_environments("cpython-3.12")
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_an_allocators_own_functions_are_seen_from_the_first_test(environment, allocator, tmp_path):
    library = planted_suite.build_library(tmp_path, "operators.cpp")
    source = f"""
        import ctypes
        def call(name): getattr(ctypes.CDLL({str(library)!r}), name)()
        def PREFIX_new(): call("lose_with_new")
        def PREFIX_aligned_new(): call("lose_with_aligned_new")
        def PREFIX_deleted(): call("use_operators")
        def PREFIX_sized(): call("free_with_size")
    """
    variables = variables_for(environment, allocator)
    checked = run_checks(environment, tmp_path, source.replace("PREFIX", "check"), **variables)
    assert {found["function"] for found in checked.findings} == {"check_new", "check_aligned_new"}
    (tmp_path / "test_mine.py").write_text(textwrap.dedent(source.replace("PREFIX", "test")))
    options = ("--lifetimes", "--junitxml=j.xml")
    cli.run_pytest(tmp_path, *options, python=python_of(environment), **variables)
    assert planted_suite.failures_in(tmp_path / "j.xml").keys() == {"test_new", "test_aligned_new"}


@in_environments(*ALL)
def test_a_deep_run(environment, tmp_path):
    python = python_of(environment)
    planted_deep.prepare(python, tmp_path, 0)
    assert planted_deep.run_deep(tmp_path, python=python).findings == []
    planted_deep.prepare(python, tmp_path, 1)
    failing = {
        case
        for one in planted_deep.run_deep(tmp_path, python=python).findings
        for case in one["failing_cases"]
    }
    names = {case.partition("[")[2].rstrip("]") for case in failing}
    expected = {function.partition(".")[0] for function in planted_deep.FAULTS}
    assert names == expected
