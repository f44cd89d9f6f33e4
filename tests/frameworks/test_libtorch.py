"""libtorch's from_blob, as a user meets it."""

from environments import INSTALLED, in_environments, printed_replay
from native_libraries import compiled, native_run

import cli

MIB = 1 << 20


@in_environments("torch-2.14.1")
def test_only_null_data_misses_its_release(environment):
    run = native_run("libtorch-2.14.1")
    assert run.status == 1
    assert run.only(rule="missed-release")["trigger"] == "no elements, NULL data"
    ordinary = {"scalar", "vector", "matrix", "large", "empty", "transposed", "offset", "int64"}
    cases = [case for case in run.report["cases"] if case["tensor"] in ordinary]
    assert {case["path"] for case in cases} == {"from-blob", "from-blob-borrowed"}
    assert {case["status"] for case in cases} == {"passed"}
    assert all("aliased" in case["facts"] for case in cases if case["tensor"] != "empty")


@in_environments("torch-2.14.1")
def test_the_replay_command_shows_it_again(environment):
    replayed = cli.run_printed(printed_replay(native_run("libtorch-2.14.1"), "missed-release"))
    assert replayed.status == 1
    assert "error[missed-release]" in replayed.out


@in_environments("torch-2.9.1")
def test_an_older_shim_gets_the_path_that_it_has(environment):
    run = native_run("libtorch-2.9.1")
    assert {case["path"] for case in run.report["cases"]} == {"from-blob-borrowed"}
    assert "from-blob: torch_from_blob" in run.out


@in_environments("torch-2.1.2")
def test_a_libtorch_without_the_shim_cannot_be_checked(environment):
    run = cli.run("libtorch", "--lib", INSTALLED / environment)
    assert run.status == 3
    assert "does not export aoti_torch_create_tensor_from_blob" in run.err
    assert "examples/libtorch" in run.err


def soak(adapter):
    """The run, and how much each gauge rose in it."""
    result = cli.run(adapter, "--iterations", 10_000, only=["*/from-blob-malloc/soak/large-10mib"])
    (case,) = result.report["cases"]
    first, *_, last = case["loop"]["samples"]
    return result, {gauge: last[gauge] - first[gauge] for gauge in first}


@in_environments("torch-2.14.1")
def test_ten_thousand_blobs_with_free_leave_the_process_flat(environment):
    result, growth = soak(compiled(environment, "stable_adapter"))
    assert (result.status, result.findings) == (0, []), result.out
    assert (growth["iterations"], growth["blobs_out"], growth["heap_bytes"]) == (10_000, 0, 0)
    assert growth["resident_bytes"] < MIB


@in_environments("torch-2.14.1")
def test_ten_thousand_blobs_with_no_deleter_are_a_missed_release(environment):
    result, growth = soak(compiled(environment, "no_deleter_adapter"))
    assert result.keys == {"error missed-release consumer torch::stable::from_blob"}, result.out
    assert (result.status, growth["iterations"], growth["blobs_out"]) == (1, 10_000, 10_000)
    assert growth["heap_bytes"] >= 10_000 * 10 * MIB
    assert growth["resident_bytes"] > 20 * MIB
