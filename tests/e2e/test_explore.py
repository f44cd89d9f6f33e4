"""`explore` finds what the catalogue does not reach, shrinks it, and cries no wolf."""

import json
import sys
import tomllib

import pytest

import cli

SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 11))]
BUDGET = 800

# Each fault with the verbs and the tensor of its smallest case. Drops follow from the rest.
PLAIN = {"dtype": "float32", "shape": [4]}
SMALLEST = {
    "early-release-reimport-view": "import reimport view",
    "missed-release-third-export": "import export export export",
    "missed-release-rebound-view": "import view mutate",
    "dangling-export-deep-view": "import view view export",
    "wrong-data-second-reimport": "import reimport reimport read",
    "missed-release-no-memory": "import",
    "double-release-no-memory": "import",
}


@pytest.fixture
def explore(tmp_path):
    def run(*arguments, **options):
        report = tmp_path / "report.json"
        result = cli.command("explore", *arguments, "--json", report, cwd=tmp_path, **options)
        result.report = json.loads(report.read_text()) if report.exists() else None
        return result

    return run


def saved_case(result, folder):
    (lifecycle,) = result.report["lifecycles"]
    return tomllib.loads((folder / lifecycle["file"]).read_text())


def verbs_of(case):
    verbs = (step.split("= ")[-1].split()[0] for step in case["steps"])
    return " ".join(verb for verb in verbs if verb != "drop").replace("make", "import")


def test_the_default_run_reaches_none_of_these_faults():
    result = cli.run(*(f"reference:{fault}" for fault in SMALLEST), "--strict")
    assert (result.status, result.findings) == (0, [])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", SMALLEST)
def test_every_seed_finds_the_fault_and_shrinks_it(explore, tmp_path, fault, seed):
    options = ("--fail-allocations", "--cases", 100) if "memory" in fault else ("--cases", BUDGET)
    result = explore(f"reference:{fault}", "--seed", seed, *options)
    assert result.status == 1
    (finding,) = result.findings
    case = saved_case(result, tmp_path)
    assert fault.startswith(finding["rule"])
    assert verbs_of(case) == SMALLEST[fault]
    if finding["rule"] == "wrong-data":
        assert "strides" in case["tensor"]
        assert len(case["tensor"]["shape"]) <= 2
    else:
        assert case["tensor"] == PLAIN


def test_the_saved_case_is_a_regression_test(explore, tmp_path):
    result = explore("reference:wrong-data-second-reimport", "--cases", BUDGET)
    (finding,) = result.findings
    assert cli.run_printed(finding["replay"], cwd=tmp_path).status == 1
    options = ("--lifecycle", tmp_path / result.report["lifecycles"][0]["file"])
    only = ["*/wrong-data-*/wrong-data-*"]
    assert cli.run("reference:wrong-data-second-reimport", *options, only=only).rules == {
        "wrong-data"
    }
    assert cli.run("reference", *options, only=only).status == 0
    assert cli.command("report", tmp_path / "report.json").status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("reference", "--cases", 5000),
        ("reference", "--cases", 2000, "--fail-allocations"),
        ("reference:copies", "--cases", 1000),
        ("reference:releases-late", "--cases", 300),
        ("numpy", "--cases", 1000, "--python", sys.executable),
    ],
    ids=lambda arguments: " ".join(map(str, arguments[:4])),
)
def test_a_correct_library_gives_no_error(explore, tmp_path, arguments):
    result = explore(*arguments)
    assert result.status == 0, result.out
    assert result.report["summary"]["cases"] >= arguments[2]
    assert result.report["summary"]["passed"] > arguments[2] / 5
    # NumPy's one warning is confirmed in tests/frameworks.
    assert result.keys <= {
        f"warning early-release {role} ndarray" for role in ("consumer", "producer")
    }


def test_the_seed_alone_decides_the_sequence(explore):
    def sequence(seed, jobs):
        return explore("--cases", 600, "--seed", seed, "--jobs", jobs).report["exploration"][
            "sequence"
        ]

    assert sequence(7, 1) == sequence(7, 3) != sequence(8, 1)


def test_a_cause_in_the_baseline_is_skipped(explore, tmp_path):
    target = ("reference:missed-release-empty", "--baseline", tmp_path / "known.toml")
    assert cli.run(*target, "--update-baseline").status == 0
    result = explore(*target, "--cases", BUDGET, "--strict")
    assert (result.status, result.findings) == (0, [])
    assert result.report["exploration"]["repeats"] > 0
    assert not (tmp_path / "lifetime-check-cases").exists()


def test_an_abort_on_a_failed_allocation_is_only_counted(explore, c_adapter):
    result = explore(c_adapter(), "--lib", "aborts", "--fail-allocations", "--cases", 60)
    assert (result.status, result.findings) == (0, [])
    assert result.report["exploration"]["aborts"] > 0
    assert "on a failed allocation" in result.out


def test_a_bad_access_after_a_failed_allocation_is_a_finding_with_its_stack(explore, c_adapter):
    result = explore(c_adapter(), "--lib", "ignores-null", "--fail-allocations", "--cases", 60)
    finding = result.only(rule="crash", severity="error", function="borrow")
    assert "SIGSEGV" in finding["detail"]
    assert "c_adapter.c:" in finding["stacks"][0]["location"]


def test_seconds_end_the_search(explore):
    result = explore("--seconds", 0.5)
    assert result.status == 0
    assert result.report["summary"]["cases"] > 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--seconds", 0), "--seconds is 0"),
        (("--cases", 0), "--cases is 0"),
        (("--save", "/dev/null/cases"), "cannot write"),
        (("--baseline", "missing.toml"), "there is no baseline"),
    ],
)
def test_bad_input_ends_it_before_it_starts(explore, arguments, words):
    result = explore(*arguments)
    assert result.status == 2
    assert words in result.err
