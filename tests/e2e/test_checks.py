"""Checks files, on the planted extension and the real NumPy."""

import subprocess
import sys

import pytest

import cli
from planted_checks import CORRECT, FAULTS

PLANTED = cli.ROOT / "tests/planted"
PYTHON = ("--python", sys.executable)

FEW = """
    import extension, numpy as np

    def check_dangles(a=np.ones(4)):
        return extension.view_of_temporary(a)

    def check_steals(größe=np.ones(4), b=np.ones(4)):
        return extension.steals_when_read_only(größe), größe + b
"""


@pytest.fixture(scope="module")
def planted_run(extension):
    return cli.run(PLANTED / "extension_checks.py", *PYTHON, "--iterations", 2000, cwd=extension)


@pytest.fixture
def checks(write, extension, tmp_path):
    """Writes few.py, and gives a function that runs any command beside it."""

    def command(*arguments, source=FEW):
        write("few.py", source)
        options = {"cwd": tmp_path, "env": {"PYTHONPATH": extension}}
        if arguments[0] == "run":
            return cli.run("few.py", *arguments[1:], *PYTHON, **options)
        return cli.command(*arguments, *PYTHON * (arguments[0] != "merge"), **options)

    return command


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_check_has_one_finding(planted_run, name):
    finding = planted_run.only(function=f"check_{name}")
    key, when = FAULTS[name]
    assert f"{finding['severity']} {finding['rule']}" == key
    assert when in finding["trigger"]


def test_correct_checks_pass(planted_run):
    assert len(planted_run.findings) == len(FAULTS)
    passed = {case["id"] for case in planted_run.report["cases"] if case["status"] == "passed"}
    for name in CORRECT:
        assert f"extension_checks/call.check_{name}/result-outlives/example" in passed


@pytest.mark.parametrize(
    ("function", "rules"),
    [
        ("view_of_temporary", {"dangling-export"}),
        ("bare_memoryview", {"early-release"}),
        ("steals", {"stolen-reference"}),
        ("proper_view", set()),
        ("identity", set()),
    ],
)
def test_the_result_of_a_single_function_is_examined(extension, function, rules):
    result = cli.run(f"python:extension:{function}", *PYTHON, cwd=extension, only=["*/vector"])
    assert (result.status, result.rules) == (len(rules), rules)


def test_a_baseline_accepts_the_findings_and_misses_a_deleted_check(checks):
    assert checks("run", "--baseline", "known.toml", "--update-baseline").status == 0
    assert checks("run", "--baseline", "known.toml", "--strict").status == 0
    fewer = checks("run", "--baseline", "known.toml", source=FEW.replace("check_steals", "other"))
    assert fewer.status == 1
    assert "it no longer has call.check_steals" in fewer.out


def test_merged_shards_have_the_findings_of_the_whole(checks, tmp_path):
    for shard in (1, 2):
        cli.save(checks("run", "--shard", f"{shard}/2").report, tmp_path / f"{shard}.json")
    merged = checks("merge", "1.json", "2.json")
    assert merged.status == 1
    assert "failed: 2 errors, 0 warnings" in merged.out


def test_a_case_is_replayed_and_written_as_a_script(checks, extension, tmp_path):
    case = "few/call.check_dangles/result-outlives/a.not-contiguous"
    assert "saw it fail" in checks("replay", case, "--emit", "script.py").out
    script = [sys.executable, tmp_path / "script.py"]
    env = cli.environment({"PYTHONPATH": extension})
    assert subprocess.run(script, env=env, capture_output=True, check=False).returncode == 1


def test_exploring_saves_a_case_that_fails_again(checks, tmp_path):
    assert checks("explore", "few.py", "--cases", 200).status == 1
    (saved,) = tmp_path.glob("lifetime-check-cases/dangling-export-*.toml")
    again = checks("run", "--lifecycle", saved, "--filter", f"*/{saved.stem}/*")
    assert "dangling-export" in again.rules


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def check_a(:", "few.py:1; mend that"),
        ("size = 1", "few.py:1: the file has no checks"),
        ("\n\nimport absent", "no module 'absent'"),
        ("def check_a(\n    a): pass", "few.py:2: `a` of check_a has no default"),
        ("import numpy\ndef check_a(a=numpy.array([None])): pass", "few.py:2: the example `a`"),
        ("def check_a(): pass\ndef check_a(): pass", "few.py:2: check_a is defined twice"),
        ("async def check_a(): pass", "few.py:1: calling check_a would not run it"),
        ("def check_a(): pass\ncheck_a.raises = 'no'", "few.py:1: check_a.raises is no class"),
        ("def check_a(): pass\ncheck_a.raises = KeyError", "has `raises`, and has returned"),
        ("def check_a(): 1 / 0\ncheck_a.raises = KeyError", "ZeroDivisionError"),
        ("def check_a(): raise ValueError('no')", 'few.py", line 1, in check_a'),
    ],
)
def test_a_bad_file_is_named_with_its_line(checks, source, words):
    result = checks("run", source=source)
    assert result.status == 3
    assert words in result.err


def test_an_imported_check_runs_and_an_imported_helper_does_not(checks, write):
    write(
        "more.py",
        """
        import extension
        def check_leaks(): return extension.never_freed()
        def check_shape(array): assert array.ndim == 1
        """,
    )
    source = """
        from subprocess import check_output
        from more import check_leaks, check_shape
        import extension
        def check_own(): check_shape(extension.static_table())
    """
    result = checks("run", source=source)
    assert result.keys == {"error heap-growth consumer check_leaks"}
    assert {case["path"] for case in result.report["cases"]} == {
        "call.check_leaks",
        "call.check_own",
    }


def test_the_error_path_of_a_slow_call_is_checked(checks):
    source = """
        import extension, time
        SHARED = [1]
        def check_slow(data=b"12"):
            time.sleep(0.06)
            if not data:
                extension.keeps(SHARED)
                raise ValueError
    """
    finding = checks("run", source=source).only(rule="owner-leak", severity="error")
    assert finding["trigger"] == "`data` is empty"
    assert finding["detail"].startswith("few.SHARED (list) gained 1 reference")


def test_what_a_first_call_loses_or_makes_immortal_is_no_finding(checks):
    source = """
        import extension, functools, sys
        NAME = sys.intern("".join(["not_yet", "_immortal"]))
        load = functools.cache(lambda: extension.never_freed().size)
        def check_first_use(): load()
        def check_compiles(): extension.calls_back(lambda _, name=NAME: compile(name, "", "eval"))
    """
    result = checks("run", "--iterations", 100, source=source)
    assert (result.status, result.findings) == (0, []), result.out


def test_a_reference_that_only_later_calls_keep_is_found(checks):
    source = """
        import ctypes, itertools
        CALLS, SHARED = itertools.count(), [1]
        def check_cached():
            if next(CALLS):
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(SHARED))
    """
    assert "few.SHARED (list) gained 1" in checks("run", source=source).only()["detail"]


def test_a_check_that_another_upsets_is_not_passed_in_full(checks):
    source = """
        DONE = []
        def check_a(): DONE[:] = [True]
        def check_b(): assert not DONE
    """
    result = checks("run", "--jobs", 1, source=source)
    assert (result.status, "when it was made after others" in result.out) == (0, True)


def test_a_loss_that_only_an_export_sets_off_says_so(checks):
    source = """
        import extension, numpy as np
        class Image:
            def __dlpack__(self, **options):
                extension.never_freed()
                return np.ones(4).__dlpack__(**options)
        def check_innocent(): return Image()
    """
    result = checks("run", "--iterations", 500, source=source)
    assert "only when the harness exports the result" in result.only()["trigger"]
    assert "check_innocent returns an object whose export loses memory" in result.out


def test_a_baseline_from_before_the_snapshots_holds_and_is_updated(checks, tmp_path):
    stored = cli.ROOT / "tests/stored/baseline-2-checks"
    source, known = stored.with_suffix(".py").read_text(), tmp_path / "known.toml"
    known.write_text(stored.with_suffix(".toml").read_text())
    options = ("run", "--iterations", 1000, "--baseline", known)
    result = checks(*options, "--strict", source=source)
    assert (result.status, len(result.findings)) == (0, 6), result.out
    checks(*options, "--update-baseline", source=source)
    assert known.read_text().count("[[finding]]") == 6
    assert checks(*options, "--strict", source=source).status == 0


def test_a_variation_that_cannot_be_made_is_not_checked(checks):
    source = """
        import numpy as np
        def check_a(a=np.ones((1,) * (64 if np.__version__ >= "2" else 32))):
            return a
    """
    result = checks("run", source=source)
    skipped = {case["tensor"] for case in result.report["cases"] if case["status"] == "skipped"}
    assert (result.status, skipped) == (0, {"a.higher-rank"})


def test_init_writes_the_calls_that_work_and_do_no_harm(write, tmp_path):
    source = """
        import pathlib
        def scale(values: "numpy.ndarray", factor: float): return values * factor
        def refuse(factor: float): raise ValueError
        def save(values: "numpy.ndarray"): pathlib.Path("called").touch()
    """
    write("mine.py", source)
    assert cli.command("init", "mine", *PYTHON, cwd=tmp_path).status == 0
    result = cli.run(cwd=tmp_path)
    assert (result.status, (tmp_path / "called").exists()) == (0, False)
    assert {case["path"] for case in result.report["cases"]} == {"call.check_scale"}
    again = cli.command("init", "mine", *PYTHON, cwd=tmp_path)
    assert (again.status, "exists already" in again.err) == (2, True)


def test_init_guesses_nothing_where_there_are_tests(write, tmp_path):
    write("tests/test_mine.py", "")
    result = cli.command("init", "mine", cwd=tmp_path)
    command = "pytest --lifetimes-deep --lifetimes-module mine"
    assert (result.status, command in result.out, list(tmp_path.glob("*.py"))) == (0, True, [])
    assert f"- run: {command}" in (tmp_path / ".github/workflows/lifetimes.yml").read_text()
