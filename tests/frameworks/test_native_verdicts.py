"""The harness, the reproductions and the baselines agree with the table of native faults."""

import pytest
from environments import framework_of, reproduce
from native_faults import COMPILED_FAULTS, FAULTS, RELEASES
from native_libraries import compiled, environment_of, native_run

import cli


def for_releases(*releases):
    rows = [pytest.param(environment_of(name), name, id=name) for name in releases]
    return pytest.mark.parametrize(("environment", "release"), rows)


for_each_verdict = pytest.mark.parametrize(
    ("environment", "release", "fault"),
    [
        pytest.param(environment_of(release), release, fault, id=f"{release}:{fault.case}")
        for fault in FAULTS
        for release in fault.found_in + fault.absent_in
    ],
)


@for_releases(*RELEASES)
def test_the_findings_are_exactly_the_confirmed_ones(environment, release):
    run = native_run(release)
    (target,) = run.report["targets"]
    assert f"{target['name']}-{target['version']}" == release
    assert run.keys == {fault.key for fault in FAULTS if release in fault.found_in}, run.out
    assert run.report["summary"]["skipped"] == 0
    assert [meter for meter in target["meters"] if not meter["on"]] == []


@for_each_verdict
def test_the_harness_agrees(environment, release, fault):
    run, case = native_run(release), f"{framework_of(release)}/{fault.case}"
    assert case in {case["id"] for case in run.report["cases"]}
    parts = ("severity", "rule", "role", "function")
    keys = {
        " ".join(finding[part] for part in parts)
        for finding in run.findings
        if case in finding["failing_cases"]
    }
    assert keys == ({fault.key} if release in fault.found_in else set())


@for_each_verdict
def test_the_reproduction_agrees(environment, release, fault):
    if library := COMPILED_FAULTS.get(framework_of(release)):
        compiled(environment, library)
    expected = fault.outcome if release in fault.found_in else False
    assert reproduce(environment, fault.reproduction) == expected


@for_releases("libtorch-2.14.1", "mxnet-1.9.1")
def test_the_shipped_baseline_accepts_just_this_run(environment, release, tmp_path):
    saved = cli.save(native_run(release).report, tmp_path / "run.json")
    baseline = cli.ROOT / f"ci/baselines/{release}.toml"
    gate = cli.command("merge", saved, "--baseline", baseline, "--strict")
    assert gate.status == 0, gate.out + gate.err
