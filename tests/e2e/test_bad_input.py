"""Bad input gives one message with the cause and the mend, and the documented exit status."""

import sys

import pytest

import cli

PYTHON = ("--python", sys.executable)


def assert_one_message(result, status, *parts):
    assert result.status == status
    (message,) = [line for line in result.err.splitlines() if line.startswith("error: ")]
    assert [part for part in parts if part not in message] == [], message
    assert "Traceback" not in result.err


@pytest.mark.parametrize(
    ("arguments", "status", "parts"),
    [
        ([], 2, ["--help"]),
        (["rnu"], 2, ["unknown command 'rnu'", "run"]),
        (["run", "--jbos", "2"], 2, ["unknown option '--jbos'", "'--jobs'"]),
        (["run", "--jobs", "0"], 2, ["--jobs", "from 1"]),
        (["run", "--jobs", "many"], 2, ["--jobs"]),
        (["run", "--timeout", "nan"], 2, ["--timeout"]),
        (["run", "--max-memory", "lots"], 2, ["'lots'", "512M"]),
        (["run", "trch"], 2, ["unknown target 'trch'", "'torch'"]),
        (["run", "reference:crsh"], 2, ["'crsh'", "'crash'"]),
        (["run", "missing.py"], 2, ["missing.py", "check the path"]),
        (["run", "python:"], 2, ["python:MODULE"]),
        (["run", "numpy", "--via", "numpy"], 2, ["--via", "python:MODULE:FUNCTION"]),
        (["run", "--tensor", "float32[3,"], 2, ["DTYPE[EXTENTS]"]),
        (["run", "--tensor", "flaot32[3]"], 2, ["'flaot32'", "'float32'"]),
        (["run", "--json", "no/such/folder.json"], 2, ["no/such/folder.json", "create its folder"]),
        (["run", "--json", "."], 2, ["cannot write"]),
        (["run", "--filter", "nothing"], 3, ["no case was selected", "nearest id"]),
        (["run", "numpy", "--python", "no-python"], 3, ["'no-python'", "--python"]),
        (["run", "numpy", "--python", "/bin/true"], 3, ["numpy", "while loading"]),
        (["run", "python:no_such_module", *PYTHON], 3, ["'no_such_module'", "install it"]),
        (["run", "python:json", *PYTHON], 3, ["no from_dlpack", "python:json:FUNCTION"]),
        (["run", "python:json:lodas", *PYTHON], 3, ["'lodas'"]),
        (["explain", "mised-release"], 2, ["'missed-release'"]),
        (["replay", "drop"], 2, ["TARGET/PATH/LIFECYCLE/TENSOR"]),
        (["replay", "reference/dlpack-legacy/drop/vectr"], 2, ["dlpack-legacy/drop/vector"]),
    ],
)
def test_bad_usage(arguments, status, parts):
    assert_one_message(cli.command(*arguments), status, *parts)


def test_report_paths_are_checked_before_the_run():
    result = cli.command("run", "--json", "no/such/folder.json")
    assert (result.status, result.out) == (2, "")


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("raise RuntimeError('no licence')", ["RuntimeError: no licence", "adapter.py:1"]),
        ("def broken(:", ["SyntaxError"]),
        ("import os; os._exit(7)", ["status 7", "while loading"]),
        ("x = 1", ["adapter = lifetime_check.Adapter"]),
        ("from lifetime_check import *\nadapter = Adapter('a')", ["no path"]),
        ("from lifetime_check import *\nAdapter('a').imports('bufer', len)", ["'buffer'"]),
        (
            "from lifetime_check import *\nadapter = Adapter('a b')\nadapter.exports('buffer')",
            ["'a b'", "case id"],
        ),
        (
            "from lifetime_check import *\nadapter = Adapter('a', sync=lambda: 1 / 0)\n"
            "adapter.imports('buffer', memoryview)",
            ["`sync` raised ZeroDivisionError"],
        ),
        (
            "from lifetime_check import *\nadapter = Adapter('a')\n"
            "adapter.imports('buffer', lambda source: source.typo, function='f')",
            ["accepted none", "typo"],
        ),
    ],
)
def test_a_broken_adapter(write, source, parts):
    assert_one_message(cli.command("run", write("adapter.py", source), *PYTHON), 3, *parts)


def test_a_target_that_does_not_load_does_not_stop_the_others():
    result = cli.run("python:no_such_module", "reference", *PYTHON)
    assert result.status == 3
    assert result.report["summary"]["passed"] > 500


@pytest.mark.parametrize(
    ("contents", "parts"),
    [
        ('steps = [\n"t = import",\n"dorp t"]', ["mine.toml:3", "'dorp'", "'drop'"]),
        ('steps = ["t = import", "drop t", "read t"]', ["no holder 't' is alive"]),
        ('about = "x"\nstep = []', ["mine.toml:2", "'step'", "'steps'"]),
        ('about = "x"', ["'steps' is missing"]),
        ("steps = [", ["mine.toml:1", "not valid TOML"]),
        ('schema = 99\nsteps = ["t = import"]', ["upgrade"]),
    ],
)
def test_a_malformed_lifecycle(write, contents, parts):
    result = cli.command("run", "--lifecycle", write("mine.toml", contents))
    assert_one_message(result, 2, *parts)
