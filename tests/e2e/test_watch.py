"""What `watch` finds in a program, and that the program runs as it would without it."""

import json
import os
import signal
import subprocess
import sys
import time

import jsonschema
import planted_programs
import pytest
from planted_programs import PROGRAMS, run_step, watch

import cli

SERVICE = """
import os, sys, time
KEPT = []
try:
    for step in range(10_000):
        KEPT.append(b"x" * (20_000 + step % 2) if step < 3000 else None)
        time.sleep(0.003)
        if step == 200:
            print(os.getpid(), flush=True)
except KeyboardInterrupt:
    time.sleep(0.7)
    print("cleaned up")
"""


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    program = tmp_path_factory.mktemp("native") / "growing"
    subprocess.run(["gcc", "-g", "-O2", PROGRAMS / "growing.c", "-o", program], check=True)
    return program


@pytest.fixture
def service(tmp_path):
    """The command, and the process id of a program that has grown and goes on."""
    (tmp_path / "service.py").write_text(SERVICE)
    # A shell has its background jobs ignore SIGINT.
    words = ["env", "--default-signal=INT", cli.PROGRAM, "watch", "--json", "watched.json"]
    words += ["--", sys.executable, "service.py"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        words, cwd=tmp_path, env=cli.environment(), start_new_session=True, **pipes
    ) as command:
        yield command, int(command.stdout.readline())
        if command.poll() is None:
            os.killpg(command.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", planted_programs.GROWTH)
def test_each_kind_of_growth_is_explained(name, faults, tmp_path):
    result = run_step(sys.executable, tmp_path, faults, name)
    planted_programs.assert_growth_is_explained(result, name)


@pytest.mark.parametrize(
    ("name", "words"), [("map_a_file", "mapped files"), ("fill_a_pool", "a private pool")]
)
def test_a_rise_of_rss_alone_has_its_cause(name, words, faults, tmp_path):
    assert words in run_step(sys.executable, tmp_path, faults, name).findings[0]["detail"]


def test_threads_that_never_end(faults, tmp_path):
    result = run_step(sys.executable, tmp_path, faults, "start_threads")
    assert result.only(rule="handle-growth")["function"] == "start_threads"


def test_bounded_containers_a_ring_and_a_warm_up_are_quiet(faults, tmp_path):
    result = run_step(sys.executable, tmp_path, faults, "nothing_wrong")
    assert (result.status, result.findings, result.out) == (0, [], "")
    assert "not checked" not in result.err


@pytest.mark.parametrize("how", ["fork", "spawn", "program"])
def test_children_are_followed(how, faults, tmp_path):
    finding = run_step(sys.executable, tmp_path, faults, "in_a_variable", how).only()
    assert (finding["function"], finding["case"][:8]) == ("variable in run", "process ")


@pytest.mark.parametrize(("words", "holders"), [((), []), (("remember",), ["SEEN"])])
def test_a_threaded_server(words, holders, tmp_path):
    result = watch(tmp_path, sys.executable, PROGRAMS / "serving.py", 1600, *words)
    assert ([one["function"] for one in result.findings], result.status) == (holders, 0), result.err


def test_a_program_without_python(native, tmp_path):
    for words in (["lose"], ["lose", "quickly"]):
        finding = watch(tmp_path, native, *words).only(severity="error", function="handle_request")
        assert finding["stacks"][0]["source"].endswith("growing.c:11")
    assert watch(tmp_path, native, "hold").only()["held_by"] == "newest (a global of growing)"
    assert watch(tmp_path, "sh", "-c", f"{native} free; ls | sort").findings == []


def test_the_program_has_its_own_streams_descriptors_and_threads(tmp_path):
    code = (
        "import os, signal, sys; print(sys.stdin.read(), sys.argv[1:], sys.path,"
        " os.listdir('/proc/self/fd'), len(os.listdir('/proc/self/task')),"
        " signal.pthread_sigmask(0, []), [signal.getsignal(number) for number in range(1, 32)])"
    )
    words = [sys.executable, "-c", code, "--json", "a b", ""]
    options = {"input": "typed", "text": True, "capture_output": True, "cwd": tmp_path}
    plain = subprocess.run(words, check=True, **options)
    watched = subprocess.run([cli.PROGRAM, "watch", "--", *words], check=True, **options)
    assert watched.stdout == plain.stdout
    assert "too briefly" in watched.stderr


@pytest.mark.parametrize(
    ("code", "words"), [("exit(4)", "status 4"), ("import os; os.abort()", "died of SIGABRT")]
)
def test_a_program_that_fails_has_not_passed(code, words, tmp_path):
    result = watch(tmp_path, sys.executable, "-c", code)
    assert (result.status, words in result.err, "passed" in result.err) == (3, True, False)


def test_what_cannot_be_run_or_watched_is_refused(tmp_path):
    assert cli.command("watch", "--", "no-such-program").status == 2
    assert cli.command("watch").status == 2
    (tmp_path / "static.s").write_text(
        ".globl _start\n_start: mov $60,%eax; xor %edi,%edi; syscall\n"
    )
    subprocess.run(["gcc", "-nostdlib", "-static", "static.s"], cwd=tmp_path, check=True)
    result = watch(tmp_path, "./a.out")
    assert (result.status, "static" in result.err) == (3, True)


def test_a_report_does_not_replace_the_script(tmp_path):
    (tmp_path / "job.py").write_text("print(1)")
    result = cli.command("watch", "--json", "job.py", "--", sys.executable, "job.py", cwd=tmp_path)
    assert (result.status, (tmp_path / "job.py").read_text()) == (2, "print(1)")


def test_a_service_is_reported_on_and_goes_on(service, tmp_path):
    command, program = service
    command.send_signal(signal.SIGUSR1)
    while not (line := command.stderr.readline()).startswith("so far"):
        assert line
    assert line == "so far: 0 errors, 1 warning\n"
    os.kill(program, signal.SIGKILL)
    assert command.wait() == 3
    report = json.loads((tmp_path / "watched.json").read_text())
    assert [one["function"] for one in report["findings"]] == ["KEPT"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_reaches_the_program_once_and_gives_the_report(service, send):
    command, _ = service
    send(command.pid, signal.SIGINT)
    out, err = command.communicate()
    assert (command.returncode, out) == (130, "cleaned up\n")
    assert "KEPT keeps growing" in err


def test_the_program_outlives_a_command_that_is_killed(service):
    command, program = service
    command.kill()
    time.sleep(0.1)
    os.kill(program, signal.SIGINT)
    assert command.stdout.read() == "cleaned up\n"


def test_the_baseline_and_the_reports_are_those_of_run(native, tmp_path):
    baseline = ("--baseline", "known.toml")
    assert watch(tmp_path, native, "lose", options=(*baseline, "--update-baseline")).status == 0
    files = [
        word for kind in ("html", "junit", "sarif", "markdown") for word in (f"--{kind}", kind)
    ]
    result = watch(tmp_path, native, "lose", options=(*baseline, *files))
    assert (result.status, result.only()["known"]) == (0, True)
    assert all("handle_request" in (tmp_path / file).read_text() for file in files[1::2])
    schema = json.loads((cli.ROOT / "docs/report.schema.json").read_text())
    jsonschema.validate(result.report, schema)
    assert cli.command("report", "watched.json", "--json", "again.json", cwd=tmp_path).status == 0
    assert json.loads((tmp_path / "again.json").read_text()) == result.report
    assert watch(tmp_path, native, "hold", options=(*baseline, "--strict")).status == 1
    assert cli.run("reference", *baseline, only=["*/drop/vector"], cwd=tmp_path).status == 0


def test_a_program_may_end_while_a_snapshot_is_taken(write, tmp_path):
    source = """
        import os, signal, time
        KEPT = [object() for _ in range(3_000_000)]
        def work(steps):
            for step in range(steps):
                time.sleep(0.001)
                bytes(1000 + step)
        work(300)
        os.kill(os.getppid(), signal.SIGUSR1)
        work(30)
        os._exit(0)
    """
    result = watch(tmp_path, sys.executable, write("ending.py", source))
    assert result.status == 0, result.err
    assert result.err.count("passed: ") == 1


@pytest.mark.parametrize("keeping", [0, 1])
def test_of_two_calls_in_a_row_the_one_that_is_kept_is_named(keeping, write, tmp_path):
    (tmp_path / "site-packages").mkdir()
    library = "def make(size):\n    return inner(size)\ndef inner(size):\n    return b'x' * size\n"
    (tmp_path / "site-packages/library.py").write_text(library)
    calls = ["library.make(20_000)"] * 2
    calls[keeping] = f"KEPT.append({calls[keeping]})"
    source = f"""
        import library, time
        KEPT = []
        for step in range(160):
            {calls[0]}
            {calls[1]}
            time.sleep(0.003)
    """
    program = write("twice.py", source)
    result = watch(tmp_path, sys.executable, program, env={"PYTHONPATH": "site-packages"})
    line = 1 + [one.strip() for one in program.read_text().splitlines()].index(calls[keeping])
    assert result.only()["stacks"][0]["source"].endswith(f"twice.py:{line}")


def test_code_is_not_taken_for_earlier_code_at_its_address(write, tmp_path):
    job = "for step in range(STEPS):\n    KEPT.append(b'x' * SIZE)\n    time.sleep(0.003)\n"
    for name in ("job1.py", "job2.py"):
        (tmp_path / name).write_text(job)
    source = """
        import time
        KEPT, SIZE = [], 20_000
        for number, STEPS in [(1, 2)] * 5 + [(2, 160)]:
            with open(f"job{number}.py") as file:
                exec(compile(file.read(), file.name, "exec"))
            del file
    """
    result = watch(tmp_path, sys.executable, write("jobs.py", source))
    assert result.only()["stacks"][0]["location"] == "module (job2.py:2)"
