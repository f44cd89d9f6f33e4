"""The JVM host, on JavaCPP's real presets for PyTorch."""

import functools
import resource
import signal
import subprocess

import managed
import pytest
from environments import REPRODUCTIONS, in_environments, printed_replay, report_of

import cli

OLD, FIXED = "javacpp-2.7.1", "javacpp-2.10.0"
# Native objects that one call leaves to the collector.
OBJECTS_LEFT = {
    OLD: {"Tensor.create": 3, "createBuffer": 2, "createIndexer": 2},
    FIXED: {"Tensor.create": 1, "createBuffer": 0, "createIndexer": 0},
}
# Whether an export reads freed memory once its tensor is collected. After `close`, all do.
DANGLES = {"createBuffer": True, "createIndexer": False, "data_ptr": True}
EXAMPLE = cli.ROOT / "examples/jvm/ScopedAdapter.java"
PLANTED = managed.PLANTED / "jvm/PlantedAdapter.java"
PRODUCER = managed.PLANTED / "jvm/PlantedProducer.java"
REPRODUCTION = REPRODUCTIONS / "JavacppFaults.java"


@pytest.fixture
def planted(environment, tmp_path_factory):
    jar = tmp_path_factory.getbasetemp() / f"planted-{environment}.jar"
    if not jar.exists():
        managed.make_jar(environment, jar, PLANTED)
    return functools.partial(managed.run, environment, jar)


@in_environments(OLD, FIXED)
def test_the_sources_pass_the_lint(environment, tmp_path):
    folders = ("harness/hosts/jvm", "scenarios/targets/javacpp")
    sources = [file for folder in folders for file in (cli.ROOT / folder).rglob("*.java")]
    managed.javac(environment, tmp_path, "--release", "17", *sources, EXAMPLE, PLANTED, PRODUCER)


@in_environments(OLD, FIXED)
def test_the_findings_and_the_objects_left_by_each_call(environment):
    result = managed.default_run(environment)
    left = {name: count for name, count in OBJECTS_LEFT[environment].items() if count}
    assert result.keys == {
        "error crash consumer torch.from_blob",
        "warning unclear-ownership consumer torch.from_blob",
        *(f"error deferred-release consumer {function}" for function in left),
        *(f"error deferred-release producer {function}" for function in left.keys() & DANGLES),
        *(f"error dangling-export producer {name}" for name, does in DANGLES.items() if does),
        *(f"warning dangling-export producer {name}" for name in DANGLES),
        "error dangling-export consumer createBuffer",
        "warning dangling-export consumer createBuffer",
    }
    for function, count in left.items():
        costs = result.only(rule="deferred-release", role="consumer", function=function)["costs"]
        assert costs[0]["counter_per_exchange"] == count
    baseline = cli.ROOT / f"ci/baselines/{environment}.toml"
    gate = cli.command("merge", report_of(environment), "--baseline", baseline, "--strict")
    assert gate.status == 0, gate.out + gate.err


@in_environments(OLD, FIXED)
def test_each_finding_shows_without_the_harness(environment, tmp_path):
    managed.javac(environment, tmp_path, REPRODUCTION)
    class_path = f"{tmp_path}:{managed.library_of(environment)}/*"
    options = ("-Xmn256m", "-XX:-UsePerfData", "-cp", class_path)
    done = subprocess.run(
        [managed.home_of(environment) / "bin/java", *options, REPRODUCTION.stem],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    seen = {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}
    expected = OBJECTS_LEFT[environment] | {"negative-extent": 0, "overflow": 1}
    for name, dangles in DANGLES.items():
        expected |= {f"{name}-collected": dangles, f"{name}-closed": True}
    assert seen == expected, done.stderr
    assert done.returncode == -signal.SIGABRT
    assert "strides=[-1]" in done.stderr


@in_environments(OLD)
def test_the_printed_replay_shows_the_finding_again(environment):
    line = printed_replay(managed.default_run(environment), "deferred-release")
    replay = cli.run_printed(line, env=managed.variables_of(environment))
    assert replay.status == 1
    assert "error[deferred-release]" in replay.out


@in_environments(OLD, FIXED)
def test_blobs_that_share_the_null_address_are_each_released_once(environment, tmp_path):
    steps = '["t = import", "u = import", "drop t", "drop u"]'
    (tmp_path / "two.toml").write_text(f'steps = {steps}\ntensors = "all"')
    options = ("--lifecycle", tmp_path / "two.toml")
    result = managed.run(environment, "javacpp", *options, only=["*/from-blob.*/two/empty-null"])
    assert managed.statuses(result) == {"empty-null": "passed"}


@in_environments(OLD)
def test_an_adapter_that_wraps_the_calls_in_a_scope_is_clean(environment, tmp_path):
    jar = managed.make_jar(environment, tmp_path / "scoped.jar", EXAMPLE)
    result = managed.run(environment, jar, only=["*/vector"])
    assert (result.status, result.findings) == (0, []), result.out
    passed = {case["id"] for case in result.report["cases"] if case["status"] == "passed"}
    for lifecycle in ("drop", "operation.createBuffer", "operation.createIndexer"):
        assert f"scoped/managed-array.create/{lifecycle}/vector" in passed
    assert "deferred-release" not in result.out


@in_environments(OLD, FIXED)
def test_a_crash_a_hang_and_a_touch_are_findings_and_leave_no_file(planted, tmp_path):
    expected = {
        "int8": "failed",
        "int32": "refused",
        "int64": "failed",
        "float64": "failed",
        "uint8": "passed",
    }
    only = [f"*/from-blob.wrap/read/{tensor}" for tensor in expected]
    result = planted("--timeout", 3, only=only, env={"TMPDIR": tmp_path}, cwd=tmp_path)
    assert managed.statuses(result) == expected
    assert result.only(rule="use-after-release")["case"].endswith("/int8")
    assert result.only(rule="crash")["case"].endswith("/float64")
    assert result.only(rule="hang")["case"].endswith("/int64")
    assert "died of SIGSEGV" in result.out
    assert list(tmp_path.iterdir()) == []


@in_environments(OLD, FIXED)
def test_native_memory_that_no_collection_frees_is_growth(planted):
    result = planted(only=["*/from-blob.wrap/drop/int16"])
    assert result.keys == {"error heap-growth consumer wrap"}


@in_environments(OLD, FIXED)
def test_an_array_that_is_let_go_early_or_never_is_found(environment, planted):
    only = ["*/managed-array.share/collected/vector", "*/managed-array.share/read/float64"]
    result = planted(only=only)
    assert result.keys == {
        "error early-release consumer share",
        "error missed-release consumer share",
    }
    line = printed_replay(result, "early-release")
    assert cli.run_printed(line, env=managed.variables_of(environment)).status == 1


@in_environments(OLD, FIXED)
def test_each_planted_fault_of_a_producer_gives_its_finding(environment, tmp_path):
    jar = managed.make_jar(environment, tmp_path / "producer.jar", PRODUCER)
    result = managed.run(environment, jar, only=["*/vector"])
    assert result.keys == {
        "error dangling-export producer Bare",
        "warning dangling-export producer Bare",
        "error dangling-export producer Buffer",
        "warning dangling-export producer Buffer",
        "error dangling-export producer Undocumented",
        "error heap-growth producer KeepsObject",
        "error heap-growth producer LosesMemory",
    }, result.out + result.err
    managed.assert_only_closing_is_excused(result, "Bare")
    assert "the managed heap kept rising" in result.out
    assert "PlantedProducer.losesMemory" in result.out


@in_environments(OLD)
def test_a_library_is_alone_while_it_unpacks_itself(planted, tmp_path):
    # More than one batch, so that there is work for a second worker.
    case = 'steps = ["t = import"]\ntensors = "all"\nloop = "none"\n'
    tables = "".join(f"[lifecycles.more-{i}]\n{case}" for i in range(260))
    (tmp_path / "lifetime-check.toml").write_text(tables)
    only = ["*/from-blob.wrap/more-*/uint8"]
    result = planted("--jobs", 2, planted="unpacks", only=only, cwd=tmp_path)
    assert (result.status, result.report["summary"]["passed"]) == (0, 260), result.out


@in_environments(OLD)
def test_an_unusable_jar_is_explained(environment, planted, tmp_path):
    (tmp_path / "text.jar").write_text("no jar")
    none = managed.make_jar(environment, tmp_path / "none.jar")
    two = managed.make_jar(environment, tmp_path / "two.jar", EXAMPLE, PLANTED)
    results = {
        "it is not a jar": managed.run(environment, tmp_path / "text.jar"),
        "no class in it implements": managed.run(environment, none),
        "PlantedAdapter and ScopedAdapter": managed.run(environment, two),
        "threw java.lang.IllegalStateException: no licence": planted(planted="constructor-throws"),
        "name their folder with --lib": cli.run("javacpp", env=managed.variables_of(environment)),
    }
    for words, result in results.items():
        assert result.status == 3
        assert words in result.out + result.err
