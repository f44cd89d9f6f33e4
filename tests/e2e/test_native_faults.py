"""The faults planted in the reference library, and its correct variants."""

import re

import pytest

import cli

RULES = re.findall(r"^([a-z-]+): the target", cli.command("explain").out, re.MULTILINE)
VARIANTS = re.findall(r"^  reference:(\S+) +(.*)", cli.command("list").out, re.MULTILINE)
FAULTS = [name for name, about in VARIANTS if not about.startswith(("correct", "explore"))]
CORRECT = [name for name, about in VARIANTS if about.startswith("correct")]

# A growing case is looped at length, and a hanging one waited for, so these get fewer cases.
NARROWED = {
    "heap-growth": ["*/vector"],
    "heap-growth-export": ["*/vector"],
    "heap-growth-vector": ["*/drop/vector"],
    "rss-growth": ["*legacy/drop/vector", "*legacy/read/*"],
    "hang": ["*/drop/*"],
}


def run_variant(name):
    timeout = ("--timeout", 0.5) if name == "hang" else ()
    return cli.run(f"reference:{name}", *timeout, only=NARROWED.get(name, ()))


def test_reference_is_clean_with_every_meter_on():
    result = cli.run()
    assert (result.status, result.findings) == (0, [])
    (target,) = result.report["targets"]
    assert target["name"] == "reference"
    assert all(meter["on"] for meter in target["meters"])
    summary = result.report["summary"]
    assert summary["passed"] > 500
    assert summary["skipped"] == 0
    assert summary["exchanges"] > 100_000


def test_every_tensor_meets_every_path_that_can_carry_it():
    report = cli.run().report
    met = {(case["path"], case["tensor"]) for case in report["cases"]}
    names = {tensor["name"] for tensor in report["tensors"]}
    names.remove("read-only-pair")
    paths = ("dlpack-legacy", "dlpack-versioned")
    missing = {(path, name) for path in paths for name in names} - met
    assert missing == {("dlpack-legacy", "read-only"), ("dlpack-legacy", "future-version")}


def test_every_rule_that_a_native_host_can_break_has_a_planted_fault():
    unplanted = {rule for rule in RULES if rule not in FAULTS}
    # The last two need a tool, and test_under.py plants them.
    in_python = {"owner-leak", "exception-lost", "stolen-reference", "uncollectable-cycle"}
    assert unplanted == {*in_python, "memory-error", "data-race"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_trips_its_rule_and_no_other(fault):
    (rule,) = [rule for rule in RULES if fault.startswith(rule)]
    result = run_variant(fault)
    assert result.rules == {rule}
    assert result.status == (0 if rule == "unclear-ownership" else 1)
    roles = [finding["role"] for finding in result.findings]
    assert len(roles) == len(set(roles)), "one fault is one finding in each role"


@pytest.mark.parametrize("variant", CORRECT)
def test_a_correct_variant_trips_nothing(variant):
    result = cli.run(f"reference:{variant}", "--strict")
    assert (result.status, result.findings) == (0, [])
    assert result.report["summary"]["passed"] > 500


@pytest.mark.parametrize(
    ("fault", "function", "trigger"),
    [
        ("missed-release-empty", "from_dlpack", "no elements, NULL data"),
        ("missed-release-refused", "from_dlpack", "a refusal"),
        ("early-release-view", "view", "a view that outlives its tensor"),
        ("heap-growth-high-rank", "from_dlpack", "rank above 8"),
        ("protocol", "from_dlpack", "a future major version"),
        ("wrong-data", "from_dlpack", "a byte offset"),
        ("crash", "from_dlpack", "a NULL deleter"),
    ],
)
def test_blame_and_trigger_name_the_cause(fault, function, trigger):
    (finding,) = run_variant(fault).findings
    assert (finding["function"], finding["trigger"]) == (function, trigger)
    assert finding["cases"] > 1


@pytest.mark.parametrize(
    ("fault", "titles", "frame"),
    [
        ("heap-growth", ["allocation"], "lose_bytes"),
        ("double-release", ["release 1", "release 2"], "let_go"),
        ("early-release", ["release 1"], "reference"),
        ("use-after-release", ["touch"], "let_go"),
        ("crash", ["at the signal"], "let_go"),
    ],
)
def test_a_finding_shows_where_it_came_from(fault, titles, frame):
    only = ["*legacy/drop/vector", "*legacy/drop/null-deleter"]
    (finding,) = cli.run(f"reference:{fault}", only=only).findings
    assert [stack["title"] for stack in finding["stacks"]] == titles
    assert all(frame in " ".join(stack["frames"]) for stack in finding["stacks"])


def test_the_run_goes_on_after_a_crash():
    clean = cli.run().report["summary"]
    result = cli.run("reference:crash")
    summary = result.report["summary"]
    assert "SIGSEGV" in result.findings[0]["detail"]
    assert summary["passed"] + summary["failed"] == clean["passed"]


def test_cases_like_those_that_hung_are_reported_as_not_checked():
    result = cli.run("reference:hang", "--timeout", 0.3, only=["*/reversed*", "*/vector"])
    skipped = [case for case in result.report["cases"] if case["status"] == "skipped"]
    assert result.rules == {"hang"}
    assert skipped
    assert all("hung" in case["reason"] and "reversed" in case["tensor"] for case in skipped)


def test_findings_do_not_depend_on_the_number_of_jobs():
    one, three = (cli.run("reference:missed-release-empty", "--jobs", jobs) for jobs in (1, 3))
    assert one.findings[0]["failing_cases"] == three.findings[0]["failing_cases"]


def test_strict_fails_on_a_warning():
    assert cli.run("reference:unclear-ownership", "--strict").status == 1
