import shutil
import subprocess
import sys
import time
from pathlib import Path

import planted_deep
import pytest
from planted_deep import PLANTED, run_deep

import cli
import planted_suite

SECCOMP = 317


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hidden")
    planted_deep.prepare(sys.executable, folder, 1)
    return folder


@pytest.fixture(scope="module")
def first_run(faulty):
    return run_deep(faulty)


@pytest.fixture
def trespassing(tmp_path):
    planted_suite.build_extension(sys.executable, tmp_path, "trespassing")
    return tmp_path


def depth_of(result):
    return result.report["targets"][0]["depth"]


def test_each_hidden_fault_is_found_with_its_line(first_run):
    planted_deep.assert_exactly_the_faults_are_found(first_run)
    planted_deep.assert_lines_are_named(first_run, PLANTED / "hidden.c")
    assert first_run.status == 1
    assert "FAILED test_ordinary.py::test_call[total]" in first_run.out
    assert "FAILED test_ordinary.py::test_function[pair_up]" not in first_run.out
    assert "pytest 'test_ordinary.py::test_call[total]' --lifetimes-deep" in first_run.out


def test_a_script_shows_its_fault_without_the_product(first_run, faulty):
    scripts = {one["function"]: one["script"] for one in first_run.findings if "script" in one}
    errors = {
        f"hidden.{name}" for name, fault in planted_deep.FAULTS.items() if fault[0] == "error"
    }
    # These touch memory in ways that a plain interpreter does not notice.
    assert errors - scripts.keys() == {"hidden.view", "hidden.copy_name", "hidden.Walker.__next__"}
    for script in scripts.values():
        env = cli.environment({"PYTHONMALLOC": "debug" if "=debug" in script else "default"})
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=faulty,
            env=env,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode < 0 or done.stderr.splitlines()[-1].startswith(
            ("the ", "SystemError")
        )


def test_a_theft_that_many_untraversed_holders_hide_is_found_by_repeating(faulty, tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import hidden\nMEASURES = [hidden.measure() for _ in range(50)]\n"
        "def test_it(): MEASURES[0].copy()\n"
    )
    finding = run_deep(tmp_path, path=[faulty]).only(rule="stolen-reference", severity="error")
    assert finding["function"] == "hidden.Measure.copy"


def test_what_a_librarys_python_code_refuses_is_only_a_warning(faulty, write, tmp_path):
    guarded = "isinstance(s, str) and hidden.after_password('right', s)"
    write("_hidden.py", f"import hidden\ndef show(s): return {guarded}")
    write("test_it.py", "import _hidden\ndef test_it(): _hidden.show(type('S', (str,), {})('a'))")
    result = run_deep(tmp_path, "--lifetimes-module=hidden", path=[faulty])
    assert {(one["severity"], one["rule"]) for one in result.findings} == {("warning", "crash")}


def test_the_summary_says_what_was_covered(first_run):
    depth = depth_of(first_run)
    assert "hidden.never_called" in depth["uncalled"]
    assert depth["failed_sites"] == depth["sites"] > 10
    assert f"of {depth['functions']} native functions called" in first_run.out


def test_the_mended_code_is_quiet(tmp_path):
    planted_deep.prepare(sys.executable, tmp_path, 0)
    result = run_deep(tmp_path)
    # The repetition of `open_named` cannot tell a leak from handles.
    assert (result.status, result.findings, depth_of(result)["unfinished"]) == (0, [], 1)


def test_a_stripped_library_has_the_same_findings(faulty, tmp_path):
    shutil.copytree(faulty, tmp_path, dirs_exist_ok=True)
    subprocess.run(["strip", tmp_path / "hidden.so"], check=True)
    planted_deep.assert_exactly_the_faults_are_found(run_deep(tmp_path))


@pytest.mark.slow
def test_twenty_runs_give_the_same_findings(faulty, first_run):
    for _ in range(20):
        assert cli.essence(run_deep(faulty).report) == cli.essence(first_run.report)


def test_more_tests_of_the_same_calls_make_no_more_twins(faulty, tmp_path):
    def twins(tests):
        calls = (
            f"@pytest.mark.parametrize('n', range({tests}))\ndef test_it(n): hidden.total([n / 3])"
        )
        (tmp_path / "test_many.py").write_text(f"import hidden, pytest\n{calls}")
        return depth_of(run_deep(tmp_path, path=[faulty]))["twins"]

    assert twins(100) == twins(10) > 0


def test_a_plain_run_neither_misses_nor_removes_the_deep_entries_of_a_baseline(faulty, tmp_path):
    shutil.copytree(faulty, tmp_path, dirs_exist_ok=True)
    only = ("-k", "total or pair_up")
    assert run_deep(tmp_path, *only, "--lifetimes-update-baseline").status == 0
    baseline = (tmp_path / "lifetime-check-baseline.toml").read_text()
    assert baseline.count("deep = true") == 2
    plain = cli.run_pytest(tmp_path, *only, "--lifetimes-update-baseline")
    assert (plain.status, "stale" in plain.out) == (0, False)
    assert (tmp_path / "lifetime-check-baseline.toml").read_text() == baseline
    assert run_deep(tmp_path, *only).status == 0
    assert run_deep(tmp_path, "-k", "total or initial").status == 1


def test_a_check_has_twins_too(faulty, write, tmp_path):
    write("checks.py", "import hidden\ndef check_total(): return hidden.total([0.5])")
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": faulty}}
    arguments = ("checks.py", "--python", sys.executable)
    assert cli.run(*arguments, **options).findings == []
    finding = cli.run(*arguments, "--deep", **options).only(rule="owner-leak", severity="error")
    assert finding["trigger"].startswith("in hidden.total: item 1 of argument 1 is")
    assert cli.run_printed(finding["replay"], **options).status == 1
    write("lifetime-check.toml", "schema = 1\ndeep = true\n")
    assert cli.run(*arguments, **options).rules == {"owner-leak"}


def test_an_import_that_fails_half_way_has_to_release_its_tensor_once():
    only = ["*/drop/vector"]
    assert cli.run("reference", "--deep", only=only).findings == []
    target = "reference:double-release-no-memory"
    assert cli.run(target, only=only).findings == []
    findings = cli.run(target, "--deep", only=only).findings
    assert {(one["severity"], one["rule"]) for one in findings} == {("warning", "double-release")}
    assert "of an import fails" in findings[0]["trigger"]


def test_a_twin_changes_nothing_outside_itself(trespassing):
    shutil.copy(PLANTED / "deep/test_trespassing.py", trespassing)
    result = run_deep(trespassing, "-s")
    assert "1 passed" in result.out, result.out
    assert "a twin speaks" not in result.out + result.err
    assert depth_of(result)["unfinished"] > 15
    assert "stopped at a wall or a limit" in result.out


def test_twins_die_with_their_parent(trespassing):
    source = (
        "import os, time, trespassing\ndef test_it():\n trespassing.way_22()\n time.sleep(0.3)\n"
    )
    (trespassing / "test_dying.py").write_text(source + " os.kill(os.getpid(), 9)\n")
    cli.run_pytest(trespassing, "--lifetimes-deep", f"--basetemp={trespassing}/unused")

    def is_left(process):
        try:
            return str(trespassing).encode() in (process / "cmdline").read_bytes()
        except OSError:
            return False

    for _ in range(100):
        if not (left := list(filter(is_left, Path("/proc").glob("[0-9]*")))):
            break
        time.sleep(0.02)
    assert left == []


def test_without_walls_there_is_no_twin(faulty, denying):
    words = [denying, str(SECCOMP), sys.executable, "-m", "pytest", "-p", "pytest_lifetime_check"]
    env = cli.pytest_environment()
    done = subprocess.run(
        [*words, "--lifetimes-deep"],
        cwd=faulty,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 3
    assert "twins cannot be kept from doing harm" in done.stdout
