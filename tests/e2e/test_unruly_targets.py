"""Targets that misuse their process. The run ends, and says what happened."""

import sys

import pytest

import cli

FUNCTIONS = """
    import os, signal, sys, time

    def floods(source):
        os.write(1, b"noise " * 20_000)

    def closes_descriptors(source):
        os.closerange(0, 1024)

    def forks(source):
        if os.fork():
            os.wait()

    def exits(source):
        print("last words", flush=True)
        os._exit(0)

    def is_killed(source):
        os.kill(os.getpid(), signal.SIGKILL)

    def eats_memory(source, eaten=[]):
        while True:
            eaten.append(b"x" * 10_000_000)
            time.sleep(0.002)
"""


@pytest.fixture
def check(write, tmp_path):
    write("unruly.py", FUNCTIONS)

    def run(function, *arguments):
        options = ("--python", sys.executable, "--iterations", 100, *arguments)
        only = ["*/dlpack-legacy/drop/empty*"]
        return cli.run(f"python:unruly:{function}", *options, only=only, cwd=tmp_path)

    return run


@pytest.mark.parametrize("function", ["floods", "closes_descriptors", "forks"])
def test_what_harms_no_tensor_is_no_finding(check, function):
    result = check(function)
    assert (result.status, result.findings) == (0, [])
    assert result.report["summary"]["passed"] == 8
    assert "noise" not in result.out


@pytest.mark.parametrize(
    ("function", "detail", "output"),
    [("exits", "exited with status 0", "last words\n"), ("is_killed", "SIGKILL", "")],
)
def test_an_ended_worker_is_a_crash_with_its_last_output(check, function, detail, output):
    (finding,) = check(function).findings
    assert (finding["rule"], finding["cases"], finding["output"]) == ("crash", 8, output)
    assert detail in finding["detail"]


def test_a_worker_is_stopped_at_the_memory_cap(check):
    result = check("eats_memory", "--max-memory", "200M")
    assert result.status == 3
    assert {case["reason"] for case in result.report["cases"]} == {
        "the worker was stopped at --max-memory"
    }
