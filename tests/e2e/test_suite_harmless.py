"""pytest --lifetimes has the effects of a plain run, however that ends."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import cli
import planted_suite

CONFTEST = """
    import atexit, pathlib, pytest

    def note(words):
        with pathlib.Path(__file__).with_name("log").open("a") as log:
            print(words, file=log)

    note("import")
    atexit.register(note, "exit")
    def pytest_configure(): note("configure")
    def pytest_unconfigure(): note("unconfigure")
    def pytest_runtest_logstart(nodeid): note(f"start {nodeid}")
    def pytest_runtest_setup(item): note(f"set up {item.name}")

    @pytest.fixture(scope="session", autouse=True)
    def lasting():
        note("session begins")
        yield
        note("session ends")
"""


def test_every_hook_and_fixture_runs_as_in_a_plain_run(suite, write, tmp_path):
    write("conftest.py", CONFTEST)
    source = """
        from conftest import note
        @pytest.mark.parametrize("size", [1, 2])
        def test_leaks(size):
            faults.lose_block(size)
            note(f"descriptor {os.open(os.devnull, os.O_RDONLY)}")
            with pytest.raises(ChildProcessError):
                os.wait()
    """
    logs = []
    for options, status in [((), 0), (("--lifetimes",), 1)]:
        assert suite(source, *options).status == status
        logs.append((tmp_path / "log").read_text())
        (tmp_path / "log").unlink()
    assert logs[0] == logs[1]
    assert logs[0].count("session begins") == 1


def test_a_traversal_that_the_collector_never_makes_ends_no_run(suite, tmp_path):
    planted_suite.build_extension(sys.executable, tmp_path, "hidden", options=["-DFAULT=0"])
    source = """
        import atexit, gc, hidden
        def test_leaks():
            gc.disable()
            box = hidden.Fragile.__new__(hidden.Fragile)
            gc.freeze()
            atexit.register(box.__init__, "filled")
            assert box.item is None
            faults.lose_block(8)
    """
    result = suite(source, "--lifetimes", "--lifetimes-module=hidden", "--lifetimes-module=faults")
    assert result.status == 1
    assert "1 cause found" in result.out
    assert "error[heap-growth] faults.lose_block" in result.out


def test_a_program_can_call_pytest_twice(faults, write, tmp_path):
    write("test_mine.py", "import faults\ndef test_leaks(): faults.lose_block(8)")
    program = """
        import faults, pytest
        faults.hold_block(100)
        options = ["-p", "pytest_lifetime_check", "--lifetimes"]
        print("statuses", int(pytest.main(options)), int(pytest.main(options)))
        faults.use_block(100)
    """
    words = [sys.executable, write("program.py", program)]
    env = cli.pytest_environment([faults])
    done = subprocess.run(words, cwd=tmp_path, env=env, capture_output=True, text=True, check=True)
    assert done.stdout.count("1 checked: 0 clean, 1 failing") == 2
    assert "statuses 1 1" in done.stdout


def test_a_long_chain_of_deallocations_has_room_on_the_stack(suite):
    source = """
        def test_chain():
            head = None
            for _ in range(50_000):
                head = faults.Holder(head)
    """
    assert suite(source, "--lifetimes").status == 0


@pytest.mark.parametrize(
    ("ending", "status", "function", "seen"),
    [
        ("faults.crash(8)", -signal.SIGSEGV, "faults.crash", "SIGSEGV"),
        ("os.abort()", -signal.SIGABRT, "the test", "SIGABRT"),
        ("os._exit(7)", 7, "the test", "status 7"),
    ],
)
def test_a_crash_is_a_finding_beside_those_so_far(suite, tmp_path, ending, status, function, seen):
    source = f"""
        def test_leaks(): faults.lose_block(8)
        def test_ends(): {ending}
    """
    result = suite(source, "--lifetimes", "--lifetimes-json=run.json")
    assert result.status == status
    leak, crash = json.loads((tmp_path / "run.json").read_text())["findings"]
    assert leak["failing_cases"] == ["test_mine.py::test_leaks"]
    assert (crash["function"], crash["failing_cases"]) == (function, ["test_mine.py::test_ends"])
    assert seen in crash["detail"]
    assert all(f"error[{rule}]" in result.out for rule in ("heap-growth", "crash"))


def test_what_was_not_seen_before_a_kill_is_not_passed(suite, tmp_path):
    source = """
        def test_leaks(): faults.lose_block(8)
        def test_ends(): os.kill(os.getpid(), 9)
    """
    output = suite(source, "--lifetimes-update-baseline").out
    assert "the process was killed" in output
    assert "0 clean" in output
    assert not (tmp_path / "lifetime-check-baseline.toml").exists()


def test_a_worker_that_crashes_loses_no_report(suite):
    source = """
        def test_leaks(): faults.lose_block(8)
        def test_clean(): faults.use_block(8)
        def test_ends(): faults.crash(8)
    """
    output = suite(source, "--lifetimes", "-n", 1).out
    assert "3 checked: 1 clean, 2 failing" in output
    assert "1 passed" in output


def processes_in(folder):
    def works_there(process):
        try:
            return (process / "cwd").readlink() == folder
        except OSError:
            return False

    return [process for process in Path("/proc").glob("[0-9]*") if works_there(process)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process_and_no_file(faults, write, tmp_path, number):
    source = """
        import faults, pathlib, time
        def test_leaks(): faults.lose_block(8)
        def test_waits():
            pathlib.Path("waiting").touch()
            time.sleep(60)
    """
    write("test_mine.py", source)
    (tmp_path / "temp").mkdir()
    env = cli.pytest_environment([faults], TMPDIR=tmp_path / "temp", PYTHONDONTWRITEBYTECODE=1)
    words = [sys.executable, "-m", "pytest", "-ppytest_lifetime_check", "-pno:cacheprovider"]
    with subprocess.Popen(
        [*words, "--lifetimes"],
        cwd=tmp_path,
        env=env,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs ignore it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        os.killpg(process.pid, number)
        output, _ = process.communicate()
    assert "error[heap-growth] faults.lose_block" in output
    assert processes_in(tmp_path) == []
    assert {file.name for file in tmp_path.rglob("*")} == {"test_mine.py", "temp", "waiting"}
