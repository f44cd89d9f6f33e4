"""The .NET host, on a real libtorch."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import managed
import pytest
from environments import in_environments, printed_replay, report_of

import cli

pytestmark = in_environments("dotnet-10.0")

INTERFACE = managed.PARTS / "dotnet/IAdapter.cs"
BUILT_IN = sorted((cli.ROOT / "scenarios/targets/dotnet").glob("*.cs"))
BINDING = [file for file in BUILT_IN if file.name != "LibtorchAdapter.cs"]
PLANTED = managed.PLANTED / "dotnet/PlantedAdapter.cs"
PRODUCER = managed.PLANTED / "dotnet/PlantedProducer.cs"
EXAMPLE = cli.ROOT / "examples/dotnet"


@pytest.fixture
def planted(environment, tmp_path_factory):
    """Runs the built-in binding with one fault or quirk."""
    assembly = tmp_path_factory.getbasetemp() / "planted.dll"
    if not assembly.exists():
        managed.make_assembly(environment, assembly, INTERFACE, *BINDING, PLANTED)

    def run(name, *arguments, **options):
        return managed.run(environment, assembly, *arguments, planted=name, **options)

    return run


def test_the_sources_pass_the_analyzers(environment, tmp_path):
    host = (cli.ROOT / "harness/hosts/dotnet").glob("*.cs")
    sources = (*host, *BUILT_IN, PLANTED, PRODUCER, *EXAMPLE.glob("*.cs"))
    managed.make_assembly(environment, tmp_path / "all.dll", *sources, kind="exe", analyzed=True)


def test_the_built_in_binding_is_clean_and_shares_its_arrays(environment):
    result = managed.default_run(environment)
    assert (result.status, result.findings) == (0, [])
    assert {case["status"] for case in result.report["cases"]} == {"passed"}
    collected = [case for case in result.report["cases"] if "collected/" in case["id"]]
    collected = [case for case in collected if "empty" not in case["tensor"]]
    assert collected
    assert all({"aliased", "read", "counted"} <= set(case["facts"]) for case in collected)
    baseline = cli.ROOT / f"ci/baselines/{environment}.toml"
    gate = cli.command("merge", report_of(environment), "--baseline", baseline, "--strict")
    assert gate.status == 0, gate.out + gate.err


def test_pinning_only_during_the_call_is_caught_in_20_runs_of_20(environment, planted):
    def run(_):
        return planted("pinned-during-call", "--jobs", 1, only=["*/collected/vector"])

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, range(20)))
    for result in results:
        assert result.keys == {"error early-release consumer FromArray"}, result.out + result.err
    variables = managed.variables_of(environment) | {"PLANTED": "pinned-during-call"}
    replay = cli.run_printed(printed_replay(results[0], "early-release"), env=variables)
    assert replay.status == 1
    assert "the collector moved or freed the array" in replay.out


@pytest.mark.parametrize(
    ("fault", "cases", "rule"),
    [
        ("never-unpinned", "read/vector", "missed-release"),
        ("kept-but-unpinned", "*collected/*", "early-release"),
        ("native-leak", "drop/vector", "heap-growth"),
        ("left-to-finalizer", "drop/vector", "deferred-release"),
    ],
)
def test_a_fault_gives_its_one_finding(planted, fault, cases, rule):
    result = planted(fault, only=[f"*/{cases}"])
    assert result.keys == {f"error {rule} consumer FromArray"}, result.out + result.err


@pytest.fixture
def producer(environment, tmp_path_factory):
    """Runs some cases of a library in which each entry has another fault, or none."""
    assembly = tmp_path_factory.getbasetemp() / "producer.dll"
    if not assembly.exists():
        managed.make_assembly(environment, assembly, INTERFACE, PRODUCER)
    return lambda *only: managed.run(environment, assembly, only=only)


def test_an_export_dangles_unless_it_shares_or_refuses(producer):
    result = producer("*/own-export*/vector")
    assert result.keys == {
        "error dangling-export producer Bare",
        "warning dangling-export producer Bare",
        "error dangling-export producer Undocumented",
    }, result.out + result.err
    managed.assert_only_closing_is_excused(result, "Bare")
    assert "values not read: the export refuses to be used" in result.out


def test_objects_handles_and_memory_that_pile_up_are_found_and_garbage_is_not(producer):
    result = producer("*/own-operation.*/vector")
    leaks = ("KeepsObject", "LosesHandle", "LosesMemory")
    assert result.keys == {f"error heap-growth producer {name}" for name in leaks}
    assert result.only(function="KeepsObject")["costs"][0]["bytes_per_exchange"] > 24
    assert "the number of GCHandles kept rising" in result.out
    assert "PlantedProducer.Adapter.LosesMemory" in result.out


def test_a_handle_that_a_failing_call_frees_twice_or_never_is_found(producer):
    result = producer("*/drop/vector", "*/drop/int32", "*.FreesTwice/read/vector")
    assert result.keys == {
        "error double-release consumer FreesTwice",
        "error missed-release consumer ForgetsCopy",
    }, result.out + result.err
    assert {finding["case"].rpartition("/")[2] for finding in result.findings} == {"int32"}
    assert "PlantedProducer.Adapter.FreesTwice" in result.out


def test_an_array_in_the_large_object_heap_is_moved_too(planted):
    result = planted("kept-but-unpinned", "--tensor", "float32[3,224,224]", only=["*/collected/*"])
    assert result.rules == {"early-release"}


def test_pinning_a_clone_is_a_copy_and_no_fault(planted):
    result = planted("clones", only=["*/vector"])
    assert (result.status, result.findings) == (0, [])
    assert all("copied" in case["facts"] for case in result.report["cases"])


def test_a_crash_and_a_hang_are_findings_and_leave_no_file(planted, tmp_path):
    expected = {
        "int16": "refused",
        "int32": "refused",
        "int64": "failed",
        "float64": "failed",
        "uint8": "passed",
    }
    only = [f"*/read/{tensor}" for tensor in expected]
    folders = {"TMPDIR": tmp_path, "HOME": tmp_path}
    result = planted("unruly", "--timeout", 2, only=only, env=folders, cwd=tmp_path)
    assert managed.statuses(result) == expected
    assert result.only(rule="crash")["case"].endswith("/float64")
    assert result.only(rule="hang")["case"].endswith("/int64")
    assert "died of SIGSEGV" in result.out
    assert "NullReferenceException" in result.out
    assert list(tmp_path.iterdir()) == []


def test_the_example_builds_with_the_documented_command_and_is_clean(environment, tmp_path):
    project = shutil.copytree(EXAMPLE, tmp_path / "project")
    documented = ("build", project, f"-p:LifetimeCheck={cli.BUILD}", "-o", tmp_path / "out")
    isolated = ("--disable-build-servers", "--source", tmp_path)
    folders = {"DOTNET_CLI_HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    managed.dotnet(environment, *documented, *isolated, env=folders)
    result = cli.run(
        tmp_path / "out/VectorAdapter.dll", "--verbose", env=managed.variables_of(environment)
    )
    assert (result.status, result.findings) == (0, [])
    assert managed.statuses(result)["vector"] == "passed"


def test_an_adapter_with_a_smaller_interface_still_loads(environment, tmp_path):
    source = managed.PLANTED / "dotnet/OldAdapter.cs"
    assembly = managed.make_assembly(environment, tmp_path / "old.dll", source)
    result = managed.run(environment, assembly, only=["*/drop/vector"])
    assert managed.statuses(result) == {"vector": "passed"}
    assert "its adapter describes no tensor" in result.out


def test_an_unusable_assembly_is_explained(environment, planted, tmp_path):
    (tmp_path / "text.dll").write_text("no assembly")
    managed.make_assembly(environment, tmp_path / "none.dll", INTERFACE)
    managed.make_assembly(environment, tmp_path / "two.dll", INTERFACE, *BUILT_IN, PLANTED)
    results = {
        "it is not a .NET assembly": managed.run(environment, tmp_path / "text.dll"),
        "no class in it implements": managed.run(environment, tmp_path / "none.dll"),
        "LibtorchAdapter and Planted.PlantedAdapter": managed.run(
            environment, tmp_path / "two.dll"
        ),
        "threw InvalidOperationException: no licence": planted("constructor-throws"),
    }
    for words, result in results.items():
        assert result.status == 3
        assert words in result.out + result.err
