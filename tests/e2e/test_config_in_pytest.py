"""The pytest plugin's test for lifetime-check.toml."""

import pytest

import cli

FAULTY = 'targets = ["reference:protocol"]\nfilters = ["*/drop/*"]'


@pytest.fixture
def project(write, tmp_path):
    write("lifetime-check.toml", FAULTY)
    write("tests/test_own.py", "def test_own(): pass")
    write("pytest.ini", "[pytest]\ntestpaths = tests")
    return tmp_path


@pytest.fixture
def counting(write):
    """An option for a program that notes each of its runs in the file `runs`."""
    program = write("counting", f'#!/bin/sh\necho run >>runs\nexec "{cli.PROGRAM}" "$@"')
    program.chmod(0o755)
    return f"--lifetime-check={program}"


@pytest.mark.parametrize("options", [(), ("tests",), (".",), ("-n", 2)])
def test_the_check_runs_once_wherever_the_tests_are(project, counting, options):
    result = cli.run_pytest(project, counting, *options)
    assert "1 failed, 1 passed" in result.out
    assert "lifetime-check replay" in result.out
    assert (project / "runs").read_text() == "run\n"


@pytest.mark.parametrize("options", [("--collect-only",), ("-k", "own")])
def test_collecting_runs_nothing(project, counting, options):
    assert cli.run_pytest(project, counting, *options).status == 0
    assert not (project / "runs").exists()


def test_naming_a_file_leaves_the_check_out_and_says_so(project):
    result = cli.run_pytest(project, "tests/test_own.py")
    assert (result.status, "lifetime-check.toml was not checked" in result.out) == (0, True)


@pytest.mark.parametrize("table", ["pytest.ini_options", "pytest"])
@pytest.mark.parametrize("value", ['"--baseline known.toml"', '["--baseline", "known.toml"]'])
def test_options_are_relative_to_the_ini_file(project, write, table, value):
    if table == "pytest":
        pytest.importorskip("pytest", minversion="9")
    cli.run("--baseline", "known.toml", "--update-baseline", cwd=project)
    (project / "pytest.ini").unlink()
    write("pyproject.toml", f"[tool.{table}]\nlifetime_check_options = {value}")
    assert "2 passed" in cli.run_pytest(project / "tests").out


def test_it_fails_when_nothing_was_checked(project, write):
    assert "cannot run absent" in cli.run_pytest(project, "--lifetime-check=absent").out
    write("lifetime-check.toml", 'tragets = ["reference"]')
    assert "did you mean 'targets'" in cli.run_pytest(project).out
