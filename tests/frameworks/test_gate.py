"""The baselines in ci/baselines, and a maintainer's week with them."""

import json

from confirmed_faults import ENVIRONMENTS
from environments import default_run, in_environments, python_of, report_of

import cli


def saved_run(environment):
    default_run(environment)
    return report_of(environment)


@in_environments(*ENVIRONMENTS)
def test_the_shipped_baseline_accepts_just_this_run(environment):
    baseline = cli.ROOT / f"ci/baselines/{environment}.toml"
    gate = cli.command("merge", saved_run(environment), "--baseline", baseline, "--strict")
    assert gate.status == 0, gate.out + gate.err


@in_environments("torch-2.9.1")
def test_a_run_passes_its_own_baseline(environment, tmp_path):
    baseline = ("--baseline", tmp_path / "known.toml")
    assert cli.command("merge", saved_run(environment), *baseline, "--update-baseline").status == 0
    again = cli.run("torch", "--python", python_of(environment), *baseline, "--strict", "--jobs", 3)
    assert again.status == 0, again.out
    assert again.findings
    assert all(finding["known"] for finding in again.findings)


@in_environments("torch-2.1.2")
def test_an_old_release_fails_the_baseline_of_the_current_one(environment):
    baseline = cli.ROOT / "ci/baselines/torch-2.14.1.toml"
    only = ["*/drop/*"]
    result = cli.run("torch", "--python", python_of(environment), "--baseline", baseline, only=only)
    leak = result.only(rule="missed-release")
    assert result.status == 1
    assert (leak["known"], leak["trigger"]) == (False, "no elements, NULL data")
    assert "error[lost-coverage]" in result.out


@in_environments("torch-2.1.2")
def test_compare_names_the_leak_in_both_directions(environment):
    old, current = saved_run(environment), saved_run("torch-2.14.1")
    assert "fixed error[missed-release]" in cli.command("compare", old, current).out
    downgrade = cli.command("compare", current, old)
    assert downgrade.status == 1
    assert "new error[missed-release]" in downgrade.out


@in_environments("torch-2.9.1")
def test_three_shards_merged_equal_the_whole(environment, tmp_path):
    shards = [tmp_path / f"{index}.json" for index in (1, 2, 3)]
    for shard in shards:
        options = ("--shard", f"{shard.stem}/3", "--json", shard)
        cli.command("run", "torch", "--python", python_of(environment), *options)
    assert cli.command("merge", *shards, "--json", tmp_path / "all.json").status == 1
    merged = json.loads((tmp_path / "all.json").read_text())
    assert cli.essence(merged) == cli.essence(default_run(environment).report)
