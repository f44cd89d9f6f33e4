"""--under: the reports of the sanitizers and Valgrind become findings of the right cases."""

import subprocess
import sys

import pytest

import cli

FEW = ["*/from-blob/drop/cube", "*/from-blob/drop/matrix", "*/from-blob/drop/vector"]
FEW += ["*/from-blob/drop/permuted", "*/from-blob/drop/empty-first"]
RANK_3 = {"c/from-blob/drop/cube", "c/from-blob/drop/permuted"}
BUILDS = {"asan": ["-fsanitize=address"], "tsan": ["-fsanitize=thread"], "valgrind": []}


@pytest.fixture
def under(c_adapter):
    def run(tool, fault, *arguments, only=FEW, **options):
        plugin = c_adapter(*BUILDS.get(tool, []))
        return cli.run(plugin, "--lib", fault, "--under", tool, *arguments, only=only, **options)

    return run


def frames(stack):
    return " ".join(stack["frames"])


@pytest.mark.parametrize("tool", BUILDS)
def test_a_correct_library_is_clean(under, tool):
    result = under(tool, "", "--strict", only=["*/vector", "*/drop/empty*"])
    assert (result.status, result.findings) == (0, [])
    (target,) = result.report["targets"]
    assert target["under"] == tool
    assert [meter["name"] for meter in target["meters"] if not meter["on"]] == ["heap", "RSS"]
    assert "the RSS meter is off" in result.out
    assert "not instrumented" not in result.out


@pytest.mark.parametrize("tool", ["asan", "valgrind"])
def test_an_overflow_is_a_finding_of_its_cases(under, tool):
    result = under(tool, "overflow")
    (finding,) = result.findings
    assert (result.status, finding["rule"], finding["function"]) == (1, "memory-error", "from_blob")
    assert set(finding["failing_cases"]) == RANK_3
    access, allocation = finding["stacks"]
    assert "misbehave" in frames(access)
    assert "misbehave" in frames(allocation)
    assert cli.run_printed(finding["replay"]).status == 1


@pytest.mark.parametrize("tool", ["asan", "valgrind"])
def test_a_read_past_the_lent_data_is_seen(under, tool):
    finding = under(tool, "overread").only(rule="memory-error")
    assert finding["failing_cases"] == ["c/from-blob/drop/cube"]


@pytest.mark.parametrize("tool", ["asan", "valgrind"])
def test_a_lost_block_is_a_finding_of_its_cases(under, tool):
    (finding,) = under(tool, "lost-block").findings
    assert (finding["rule"], set(finding["failing_cases"])) == ("heap-growth", RANK_3)
    assert "the loop lost" in finding["detail"]
    assert "misbehave" in frames(finding["stacks"][0])


@pytest.mark.parametrize("tool", ["asan", "valgrind"])
def test_reachable_growth_is_reported_as_not_checked(under, tool):
    result = under(tool, "cache")
    assert result.findings == []
    assert "growth of memory that is still reachable" in result.out


def test_a_race_is_a_finding_of_its_case(under):
    (finding,) = under("tsan", "race", only=["*/from-blob/*/vector"]).findings
    assert (finding["rule"], finding["function"]) == ("data-race", "to_dlpack")
    assert finding["failing_cases"] == ["c/from-blob/export-race/vector"]
    assert all("export_vector" in frames(stack) for stack in finding["stacks"][:2])


@pytest.mark.parametrize("tool", BUILDS)
def test_the_ledger_and_guard_pages_work_under_a_tool(tool):
    faults = ("double-release", "use-after-release", "crash")
    targets = [f"reference:{fault}" for fault in faults]
    only = ["*legacy/drop/vector", "*crash/*legacy/drop/null-deleter"]
    result = cli.run(*targets, "--under", tool, only=only)
    assert [(f["target"], f["rule"]) for f in result.findings] == sorted(
        zip(targets, faults, strict=True)
    )
    assert ("it is not instrumented" in result.out) == (tool != "valgrind")


@pytest.mark.parametrize("tool", BUILDS)
@pytest.mark.slow
def test_numpy_gives_nothing_unrelated(tool):
    only = ["*object-legacy/drop/vector", "*object-legacy/*export-outlives/vector"]
    only += ["*object-legacy/export-on-thread/vector", "*object-legacy/drop/lanes"]
    result = cli.run("numpy", "--python", sys.executable, "--under", tool, "--jobs", 1, only=only)
    assert (result.status, result.findings) == (0, [])
    passed = {case["lifecycle"] for case in result.report["cases"] if case["status"] == "passed"}
    assert {"drop", "own-export-outlives"} <= passed


def test_an_instrumented_plugin_brings_its_sanitizer(c_adapter):
    plugin = c_adapter("-fsanitize=address")
    assert cli.run(plugin, "--lib", "overflow", only=FEW).rules == {"memory-error"}
    mismatch = cli.run(plugin, "--under", "valgrind")
    assert mismatch.status == 2
    assert "use --under asan" in mismatch.err


@pytest.mark.parametrize(
    ("tool", "words"), [("asan", "install gcc"), ("valgrind", "install the package")]
)
def test_a_missing_tool_says_what_to_install(tool, words, tmp_path):
    result = cli.run("--under", tool, env={"PATH": tmp_path, "CC": "", "CXX": ""})
    assert result.status == 3
    assert words in result.err


def test_meters_that_a_tool_turns_off_are_no_lost_coverage(tmp_path):
    options = ("reference:heap-growth", "--baseline", tmp_path / "known.toml", "--strict")
    only = ["*legacy/drop/vector"]
    assert cli.run(*options, "--update-baseline", only=only).status == 0
    assert cli.run(*options, "--under", "tsan", only=only).status == 0


@pytest.mark.parametrize(
    ("tool", "variable", "options", "fault"),
    [
        ("asan", "LSAN_OPTIONS", "detect_leaks=0", "lost-block"),
        ("asan", "UBSAN_OPTIONS", "detect_leaks=0", "lost-block"),
        ("valgrind", "VALGRIND_OPTS", "--child-silent-after-fork=yes", "overflow"),
        ("valgrind", "VALGRIND_OPTS", "--tool=none --time-stamp=yes", "lost-block"),
    ],
)
def test_options_that_a_job_sets_for_all_programs_hide_nothing(
    under, tool, variable, options, fault
):
    result = under(tool, fault, only=FEW[:1], env={variable: options})
    assert result.status == 1
    assert "blind_spots" not in result.report["targets"][0]


@pytest.mark.parametrize(
    ("tool", "variable", "options", "rule"),
    [
        ("asan", "ASAN_OPTIONS", "poison_heap=0", "memory-error"),
        ("asan", "ASAN_OPTIONS", "malloc_context_size=0", "heap-growth"),
        ("tsan", "TSAN_OPTIONS", "report_bugs=0", "data-race"),
    ],
)
def test_a_check_that_options_turn_off_is_reported(under, tool, variable, options, rule):
    result = under(tool, "", only=FEW[:1], env={variable: options})
    assert f"{rule}: " in result.out.partition("did not report a planted one")[0].splitlines()[-1]


def test_a_valgrindrc_that_turns_a_check_off_is_reported(under, write, tmp_path):
    write(".valgrindrc", "--ignore-ranges=0x1-0x3ffffffff\n").chmod(0o600)
    result = under("valgrind", "overflow", only=FEW[:1], cwd=tmp_path)
    assert result.findings == []
    assert "memory-error: Valgrind did not report a planted one" in result.out


def test_a_projects_suppressions_are_matched(under, write):
    def run(function):
        file = write("lsan.supp", f"leak:{function}\n")
        return under(
            "asan", "lost-block", only=FEW[:1], env={"LSAN_OPTIONS": f"suppressions={file}"}
        )

    assert run("misbehave").findings == []
    assert run("another_function").rules == {"heap-growth"}


def test_a_frame_has_its_file_and_line(under):
    source = (cli.ROOT / "tests/planted/c_adapter.c").read_text().splitlines()
    line = 1 + source.index('  if (planted("lost-block")) escaped = malloc(200);')
    (finding,) = under("none", "lost-block", only=FEW[:1]).findings
    assert finding["stacks"][0]["frames"][0] == f"misbehave (c_adapter.so, c_adapter.c:{line})"


def test_a_worker_that_dies_where_addresses_cannot_be_fixed_gets_a_hint(denying, write):
    personality = "135"
    adapter = write("dies.py", "import os\nos._exit(66)")
    command = (cli.PROGRAM, "run", adapter, "--python", sys.executable, "--under", "asan")
    for start, has_hint in (((), False), ((denying, personality), True)):
        done = subprocess.run([*start, *command], capture_output=True, text=True, check=False)
        assert (done.returncode, "ADDR_NO_RANDOMIZE" in done.stderr) == (3, has_hint)
