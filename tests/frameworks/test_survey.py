"""The survey. It saves its runs, from which survey_page.py writes docs/survey.md."""

import functools
import json

import pytest
from environments import default_run, framework_of, in_environments, python_of, reproduce
from survey_table import (
    HERE,
    LIBRARIES,
    SAVED,
    adapters_in,
    explained_keys,
    faults_of,
    has_adapter,
    key_of,
)

import cli

EXPLORED_CASES = 300


def for_each(names):
    rows = [pytest.param(LIBRARIES[name]["environment"], name, id=name) for name in names]
    return pytest.mark.parametrize(("environment", "name"), rows)


def options_for(environment):
    return "--python", python_of(environment)


def save(result, name):
    assert result.status in (0, 1), result.out + result.err
    SAVED.mkdir(exist_ok=True)
    cli.save(result.report, SAVED / f"{name}.json")
    return result


@functools.cache
def survey_run(environment, name):
    if framework_of(environment) == name:
        return save(default_run(environment), name)
    target = name if has_adapter(name) else HERE / LIBRARIES[name]["checks"]
    return save(cli.run(target, *options_for(environment), env={"OMP_NUM_THREADS": 1}), name)


@for_each(LIBRARIES)
def test_each_finding_has_its_fault_and_each_fault_a_finding(environment, name):
    run = survey_run(environment, name)
    assert run.keys <= explained_keys(name), run.out
    sure = (fault for fault in faults_of(name) if not fault.get("by_chance"))
    assert [fault["what"] for fault in sure if run.keys.isdisjoint(fault["findings"])] == []


@for_each(name for name in LIBRARIES if faults_of(name))
def test_each_fault_shows_without_the_harness(environment, name):
    for fault in faults_of(name):
        endings = fault["dies_of"].split(" or ") if "dies_of" in fault else [True]
        assert reproduce(environment, fault["script"]) in endings, fault["what"]


@pytest.mark.slow
@for_each(filter(has_adapter, LIBRARIES))
def test_exploring_finds_no_other_fault(environment, name, tmp_path):
    if not (SAVED / f"{name}.json").exists():
        survey_run(environment, name)
    baseline = ("--baseline", tmp_path / "known.toml")
    assert cli.command("merge", SAVED / f"{name}.json", *baseline, "--update-baseline").status == 0
    report = SAVED / f"{name}.explored.json"
    options = ("--cases", EXPLORED_CASES, "--save", SAVED / f"{name}.cases", "--json", report)
    result = cli.command("explore", name, *options_for(environment), *baseline, *options)
    assert result.status in (0, 1), result.err
    found = set(map(key_of, json.loads(report.read_text())["findings"]))
    assert found <= explained_keys(name), result.out


@in_environments("newest-1", "sharing-1")
def test_a_pair_shows_only_the_faults_of_its_sides(environment):
    sides = adapters_in(environment)
    # Each of over a hundred pairs imports two libraries.
    result = cli.run("--pairs", *sides, *options_for(environment), only=["*/vector"], timeout=2400)
    save(result, f"{environment}.pairs")
    for finding in result.findings:
        if finding["target"] not in sides:
            side, _, function = finding["function"].partition(".")
            assert key_of(finding | {"function": function}) in explained_keys(side), result.out


@in_environments("sharing-1")
def test_a_sound_capsule_keeps_a_pending_exception(environment):
    call = "sharing_faults.loses_exception(sharing_faults.numpy.ones(4).__dlpack__, True)"
    assert reproduce(environment, call) is False
