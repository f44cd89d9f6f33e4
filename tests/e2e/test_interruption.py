"""Whatever ends a run, no worker stays behind and no report is damaged."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import cli

# Three generated cases take three processes at most, so the fourth is shrinking one.
KEEPS_ALL_AND_STALLS = """
import os, pathlib, time
kept = []
def keep(tensor):
    kept.append(tensor)
    pathlib.Path("processes", str(os.getpid())).touch()
    if len(os.listdir("processes")) > 3:
        pathlib.Path("stalled").touch()
        time.sleep(600)
"""


def descendants(process):
    try:
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except OSError:
        return []
    return [found for child in children for found in (int(child), *descendants(child))]


def state_of(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


def is_running(process):
    return state_of(process) != "Z"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def hanging_run(tmp_path):
    """A run that has finished some cases and now hangs, with its workers' ids."""
    arguments = ["run", "reference:hang", "--jobs", "1", "--timeout", "600"]
    with subprocess.Popen(
        [cli.PROGRAM, *arguments, "--json", tmp_path / "report.json"],
        stdout=subprocess.PIPE,
        text=True,
    ) as runner:
        seen = []

        def hangs():
            workers = descendants(runner.pid)
            seen.append(workers if len(workers) == 2 and state_of(workers[1]) == "S" else None)
            return seen[-1] and seen[-10:] == [workers] * 10

        try:
            eventually(hangs)
            yield runner, seen[-1]
        finally:
            runner.kill()


def test_ctrl_c_reports_what_finished(hanging_run, tmp_path):
    runner, workers = hanging_run
    runner.send_signal(signal.SIGINT)
    out, _ = runner.communicate(timeout=30)
    report = json.loads((tmp_path / "report.json").read_text())
    assert runner.returncode == 130
    assert "interrupted" in out
    assert report["interrupted"]
    assert report["summary"]["passed"] > 0
    assert report["summary"]["skipped"] > 0
    eventually(lambda: not any(map(is_running, workers)))


def test_ctrl_c_keeps_explore_from_reporting_what_it_has_not_confirmed(write, tmp_path):
    write("keeper.py", KEEPS_ALL_AND_STALLS)
    (tmp_path / "processes").mkdir()
    arguments = ["explore", "python:keeper:keep", "--python", sys.executable, "--cases", "3"]
    with subprocess.Popen(
        [cli.PROGRAM, *arguments, "--jobs", "1", "--timeout", "600"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
    ) as runner:
        try:
            eventually((tmp_path / "stalled").exists)
        finally:
            runner.send_signal(signal.SIGINT)
        out, _ = runner.communicate(timeout=30)
    assert runner.returncode == 130
    assert "not looked into before the interruption" in out
    assert "error[" not in out
    assert not (tmp_path / "lifetime-check-cases").exists()


def test_a_killed_runner_leaves_no_orphan(hanging_run):
    runner, workers = hanging_run
    runner.kill()
    eventually(lambda: not any(map(is_running, workers)))


def test_a_failed_write_keeps_the_previous_report(tmp_path):
    report = tmp_path / "report.json"
    report.write_text("previous")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    result = cli.command("run", "--json", report, preexec_fn=limit_file_size)
    assert result.status == 2
    assert "cannot write" in result.err
    assert report.read_text() == "previous"
    assert list(tmp_path.iterdir()) == [report]


@pytest.mark.parametrize("victim", [0, 1], ids=["the worker", "its child"])
def test_a_worker_killed_from_outside_is_reported_and_replaced(hanging_run, victim):
    runner, workers = hanging_run
    os.kill(workers[victim], signal.SIGKILL)
    eventually(lambda: not is_running(workers[1]) and set(descendants(runner.pid)) - set(workers))
    runner.send_signal(signal.SIGINT)
    assert "died of SIGKILL" in runner.communicate()[0]


def test_a_full_disk_loses_no_other_report(tmp_path):
    result = cli.command("run", "--json", "/dev/full", "--html", tmp_path / "report.html")
    assert result.status == 2
    assert "No space left on device" in result.err
    assert (tmp_path / "report.html").stat().st_size > 0


def test_a_user_needs_no_writable_home():
    # Outside the test's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for part in ("bin", "lib"):
            shutil.copytree(cli.BUILD / part, home / part, ignore=shutil.ignore_patterns("bench"))
        before = set(home.rglob("*"))
        home.chmod(0o555)
        done = subprocess.run(
            [home / "bin/lifetime-check", "run", "reference", "--strict"],
            env={"HOME": name, "TMPDIR": name},
            cwd=home,
            user=65534 if os.geteuid() == 0 else None,
            capture_output=True,
            check=False,
        )
        home.chmod(0o700)
        assert done.returncode == 0, done.stderr
        assert set(home.rglob("*")) == before
