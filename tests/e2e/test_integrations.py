"""The CMake function and the GitHub Action's script."""

import json
import os
import subprocess
import sys

import cli


def call(*command, cwd, **variables):
    path = f"{cli.PROGRAM.parent}:{os.environ['PATH']}"
    env = cli.environment({"PATH": path, **variables})
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def test_cmake_adds_targets_to_ctest(write, tmp_path):
    write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.22)
        project(user NONE)
        enable_testing()
        find_package(lifetime-check REQUIRED)
        lifetime_check_add_test(NAME known TARGETS reference:crash BASELINE known.toml)
        lifetime_check_add_test(NAME new TARGETS reference:protocol OPTIONS --jobs 1)
        """,
    )
    cli.run("reference:crash", "--baseline", tmp_path / "known.toml", "--update-baseline")
    call("cmake", "--install", cli.BUILD, "--prefix", "prefix", cwd=tmp_path).check_returncode()
    prefix = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"
    call("cmake", "-GNinja", "-B", "build", prefix, cwd=tmp_path).check_returncode()
    assert call("ctest", "--test-dir", "build", "-R", "known", cwd=tmp_path).returncode == 0
    failed = call("ctest", "--test-dir", "build", "-R", "new", "-V", cwd=tmp_path)
    assert failed.returncode != 0
    assert "error[protocol]" in failed.stdout


def test_the_action_writes_reports_a_summary_and_annotations(tmp_path):
    done = call(
        cli.ROOT / "ci/action/run",
        cwd=tmp_path,
        INPUT_TARGETS="reference\nreference:crash",
        INPUT_OPTIONS="--filter */drop/*",
        INPUT_PYTHON="",
        INPUT_BASELINE="",
        INPUT_REPORTS="my reports",
        GITHUB_ACTIONS="true",
        GITHUB_STEP_SUMMARY="summary",
        GITHUB_OUTPUT="output",
    )
    assert done.returncode == 1
    assert "\n::error title=crash%3A " in done.stdout
    assert (tmp_path / "output").read_text() == "status=1\n"
    assert "## lifetime-check failed: 1 error" in (tmp_path / "summary").read_text()
    assert len(list((tmp_path / "my reports").iterdir())) == 5


def test_the_action_runs_in_a_subfolder_and_annotates_the_line(write, tmp_path):
    write("my project/lifetime-check.toml", 'targets = ["checks.py"]')
    write("my project/checks.py", "KEPT = []\ndef check_leaks():\n    KEPT.append(bytearray(9))")
    inputs = dict.fromkeys(("INPUT_TARGETS", "INPUT_OPTIONS", "INPUT_BASELINE"), "")
    done = call(
        cli.ROOT / "ci/action/run",
        cwd=tmp_path,
        **inputs,
        INPUT_PYTHON=sys.executable,
        INPUT_REPORTS="reports",
        INPUT_WORKING_DIRECTORY="my project",
        GITHUB_ACTIONS="true",
        GITHUB_WORKSPACE=tmp_path,
        GITHUB_STEP_SUMMARY=tmp_path / "summary",
        GITHUB_OUTPUT=tmp_path / "output",
    )
    assert "::error file=my project/checks.py,line=3,title=heap-growth" in done.stdout
    (run,) = json.loads((tmp_path / "my project/reports/report.sarif").read_text())["runs"]
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20project/checks.py"},
        "region": {"startLine": 3},
    }


def test_the_action_checks_a_suite(faults, write, tmp_path):
    write("my tests/test_mine.py", "import faults\ndef test_leaks(): faults.lose_block(8)")
    done = call(
        cli.ROOT / "ci/action/run",
        cwd=tmp_path,
        **dict.fromkeys(("INPUT_TARGETS", "INPUT_OPTIONS", "INPUT_BASELINE"), ""),
        INPUT_PYTEST=". -q",
        INPUT_PYTHON=sys.executable,
        INPUT_REPORTS="my reports",
        PYTHONPATH=faults,
        GITHUB_ACTIONS="true",
        GITHUB_WORKSPACE=cli.ROOT,
        GITHUB_STEP_SUMMARY="summary",
        GITHUB_OUTPUT="output",
    )
    assert (done.returncode, (tmp_path / "output").read_text()) == (1, "status=1\n")
    assert "\n::error file=tests/planted/faults.c,line=" in done.stdout
    assert "faults.lose_block" in (tmp_path / "summary").read_text()
    assert len(list((tmp_path / "my reports").iterdir())) == 5
