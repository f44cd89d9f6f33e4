"""`bench` speaks Google Benchmark. The times themselves are not tested."""

import json
import sys

import cli

QUICK = ("--benchmark_min_time=0.001", "--benchmark_format=json")


def benchmarks(*arguments):
    result = cli.command("bench", *arguments, *QUICK)
    assert result.status == 0, result.err
    rows = json.loads(result.out)["benchmarks"]
    return {row["name"].removesuffix("/manual_time"): row for row in rows}, result.err


def test_each_path_is_timed_in_both_directions():
    rows, _ = benchmarks("reference")
    assert set(rows) == {
        f"reference/dlpack-{struct}/{lifecycle}/vector"
        for struct in ("legacy", "versioned")
        for lifecycle in ("drop", "own-export-repeated")
    }
    assert all(row["real_time"] > 0 and row["iterations"] > 0 for row in rows.values())


def test_only_the_targets_allocations_are_counted(c_adapter):
    rows, _ = benchmarks(c_adapter(), "--benchmark_filter=from-blob/")
    assert {name: row["allocations"] for name, row in rows.items()} == {
        "c/from-blob/drop/vector": 1,
        "c/from-blob/export-repeated/vector": 1,
    }


def test_what_the_target_refuses_is_named_and_not_timed():
    arguments = ("--tensor", "bfloat16[4]", "--tensor", "int8[4]", "--benchmark_filter=legacy/drop")
    rows, errors = benchmarks("numpy", "--python", sys.executable, *arguments)
    assert list(rows) == ["numpy/dlpack-object-legacy/drop/int8-4"]
    assert "not timed: numpy/dlpack-object-legacy/drop/bfloat16-4" in errors


def test_bad_input_has_the_usual_statuses():
    assert cli.command("bench", "refrence").status == 2
    assert cli.command("bench", "--benchmark_filtr=x").status == 2
    assert cli.command("bench", "--benchmark_filter=nothing").status == 3
    assert "--benchmark_repetitions" in cli.command("bench", "--help").out
