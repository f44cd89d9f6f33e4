"""list, explain, replay, --help, and what a run shows on a terminal and in a log."""

import os
import pty
import re
import shutil
import subprocess
import sys

import pytest

import cli

EMPTY_CASE = "reference:missed-release-empty/dlpack-legacy/drop/empty-null"


def on_terminal(*arguments, env=None):
    reader, writer = pty.openpty()
    env = cli.environment({"TERM": "xterm", **(env or {})})
    with subprocess.Popen([cli.PROGRAM, *arguments], stdout=writer, stderr=writer, env=env):
        os.close(writer)
        shown = b""
        try:
            while chunk := os.read(reader, 65536):
                shown += chunk
        except OSError:
            os.close(reader)
    return shown.decode()


def test_help_has_examples_and_version_a_number():
    assert "lifetime-check run torch --python" in cli.command("--help").out
    assert re.fullmatch(r"lifetime-check \d+\.\d+\.\d+\n", cli.command("--version").out)


def test_list_shows_the_cases_that_run_would_run():
    listed = cli.command("list", "reference", "--filter", "*/matrix").out.split()
    assert listed == [case["id"] for case in cli.run(only=["*/matrix"]).report["cases"]]
    assert all(re.fullmatch(r"[\w.:/-]+", case) for case in listed)


def test_explain_says_how_to_mend():
    result = cli.command("explain", "double-release")
    assert result.status == 0
    assert "rename the capsule" in result.out


def test_a_finding_reads_like_a_compilers_error():
    out = cli.run("reference:missed-release-empty", "--verbose").out
    assert out.count("error[missed-release]") == 1
    for line in (
        r"when +no elements, NULL data \(\d+ cases",
        r"smallest +float32\[0\], NULL data; DLPack legacy struct",
        r"steps +t = import +deleter calls 0",
        r"cost +1 block, \d+ B per exchange",
        f"replay +lifetime-check replay {EMPTY_CASE}",
        r"contract +DLPack: the consumer calls the deleter",
        r"mend +Call the deleter",
        r"dlpack-versioned( +[\d,]+){7}",
        r"refused +\d+ cases .*the dtype is not supported",
    ):
        assert re.search(line, out), line


def test_replay_shows_the_ledger_after_each_step():
    result = cli.command("replay", "reference/dlpack-legacy/view-outlives/vector")
    calls = re.findall(r"deleter calls (\d); holders: (.*)", result.out)
    assert result.status == 0
    assert calls == [("0", "t"), ("0", "t v"), ("0", "v"), ("0", "v"), ("1", "none")]


def test_replay_fails_with_the_finding():
    result = cli.command("replay", EMPTY_CASE)
    assert result.status == 1
    assert "error[missed-release]" in result.out


@pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")
def test_replay_in_gdb_stops_at_the_release():
    case = "reference/dlpack-legacy/drop/vector"
    result = cli.command("replay", case, "--gdb", input="backtrace\ncontinue\nquit\n")
    assert re.search(r"#0 .*lifetime::release", result.out)
    assert result.status == 0


def test_a_users_lifecycle_is_run_and_judged(write):
    file = write("view twice.toml", 'steps = ["t = import", "v = view t", "w = view t", "drop t"]')
    result = cli.run("reference:early-release-view", "--lifecycle", file, only=["*/view-twice/*"])
    assert result.keys == {"error early-release consumer view"}
    assert cli.run_printed(result.findings[0]["replay"]).status == 1


def test_a_terminal_gets_a_bar_and_colour():
    shown = on_terminal("run")
    assert re.search(r"\r\x1b\[K\[[#.]{24}\] ", shown)
    assert "\x1b[1;32mpassed" in shown


def test_no_color_leaves_colour_out():
    assert not re.search(r"\x1b\[[\d;]*m", on_terminal("run", env={"NO_COLOR": "1"}))


def test_a_log_gets_plain_lines():
    result = cli.run()
    assert "running cases" in result.err
    assert not re.search("[\x1b\r]", result.out + result.err)


def test_numpy_has_no_error_and_the_report_names_every_version():
    result = cli.run("numpy", "--python", sys.executable)
    (target,) = result.report["targets"]
    assert result.status == 0
    assert result.keys == {
        "warning early-release consumer ndarray",
        "warning dangling-export producer resize",
    }
    assert target["version"] == pytest.importorskip("numpy").__version__
    assert sys.version.split()[0] in target["host_version"]
    assert result.report["tool_version"] in cli.command("--version").out
