"""The harness and the reproductions both agree with the table of confirmed faults."""

import pytest
from confirmed_faults import ENVIRONMENTS, FAULTS, confirmed_keys
from environments import default_run, in_environments, reproduce


def for_each_fault(field):
    return pytest.mark.parametrize(
        ("environment", "fault"),
        [
            pytest.param(environment, fault, id=f"{environment}:{fault.case}")
            for fault in FAULTS
            for environment in getattr(fault, field)
        ],
    )


def case_in(run, fault):
    (case,) = (case for case in run.report["cases"] if case["id"].partition("/")[2] == fault.case)
    return case


def findings_in(run, case):
    return [finding for finding in run.findings if case["id"] in finding["failing_cases"]]


@in_environments(*ENVIRONMENTS)
def test_the_findings_are_exactly_the_confirmed_ones(environment):
    run, keys = default_run(environment), confirmed_keys(environment)
    assert run.keys == keys, run.out
    assert run.status == int(any(key.startswith("error") for key in keys))


@in_environments(*ENVIRONMENTS)
def test_no_case_is_skipped_and_no_meter_is_off(environment):
    report = default_run(environment).report
    skipped = (case for case in report["cases"] if case["status"] == "skipped")
    assert [case["id"] for case in skipped if "like-a-hang" not in case.get("facts", ())] == []
    assert [meter for meter in report["targets"][0]["meters"] if not meter["on"]] == []


@for_each_fault("found_in")
def test_the_harness_finds_the_fault(environment, fault):
    run = default_run(environment)
    finding = run.only(**dict(zip(("severity", "rule", "role", "function"), fault.key.split())))
    assert finding in findings_in(run, case_in(run, fault))


@for_each_fault("absent_in")
def test_the_harness_clears_a_release_without_the_fault(environment, fault):
    run = default_run(environment)
    rules = {finding["rule"] for finding in findings_in(run, case_in(run, fault))}
    assert fault.key.split()[1] not in rules


@for_each_fault("found_in")
def test_the_fault_shows_without_the_harness(environment, fault):
    assert reproduce(environment, fault.reproduction) == fault.outcome


@for_each_fault("absent_in")
def test_the_reproduction_clears_a_release_without_the_fault(environment, fault):
    assert reproduce(environment, fault.reproduction) is False
