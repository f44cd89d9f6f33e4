"""The faults planted in a Python-hosted library, and the quirks of correct libraries."""

import re
import sys

import pytest

import cli

RULES = re.findall(r"^([a-z-]+): the target", cli.command("explain").out, re.MULTILINE)
FEW = ("*/dlpack-legacy/drop/vector", "*/dlpack-object-legacy/own-export-first/vector")

# Each name begins with the rule that it breaks.
ERRORS = [
    "missed-release-empty",
    "missed-release-refused",
    "double-release",
    "double-release-refused",
    "early-release",
    "use-after-release",
    "wrong-deleter-argument",
    "dangling-export",
    "dangling-export-shape",
    "owner-leak",
    "owner-leak-refused",
    "owner-leak-source",
    "owner-leak-unconsumed",
    "deferred-release",
    "heap-growth-rare",
    "heap-growth-export",
    "rss-growth",
    "handle-growth",
    "exception-lost",
    "protocol",
    "protocol-not-renamed",
    "protocol-taken-twice",
    "protocol-import-aliases",
    "protocol-export-aliases",
    "protocol-always-versioned",
    "wrong-data",
    "crash",
    "crash-without-gil",
    "crash-after-exit",
    "hang",
]
WARNINGS = ["missed-release-bounded", "protocol-read-only", "unclear-ownership"]
NARROWED = {
    "heap-growth-export": FEW,
    "rss-growth": FEW,
    "handle-growth": FEW,
    "hang": ("*/dlpack-legacy/drop/*",),
}

QUIRKS = [
    "none",
    "copies",
    "releases-late",
    "releases-at-collection",
    "refuses-by-releasing",
    "rejects-max-version",
    "answers-legacy",
    "refuses-versioned",
    "warms-up",
    "bounded-cache",
    "holds-storage",
    "logs-in-background",
]


def rule_of(fault):
    (rule,) = [rule for rule in RULES if fault.startswith(rule)]
    return rule


def test_every_rule_has_a_planted_fault():
    # test_under.py plants the two that need a tool, and test_deep.py those that need a call.
    elsewhere = {"memory-error", "data-race", "stolen-reference", "uncollectable-cycle"}
    assert set(RULES) - set(map(rule_of, ERRORS + WARNINGS)) == elsewhere


@pytest.mark.parametrize("fault", ERRORS + WARNINGS)
def test_a_fault_trips_its_rule_and_no_other(planted, fault):
    timeout = ("--timeout", 0.5) if fault == "hang" else ()
    result = planted(fault, *timeout, **({"only": NARROWED[fault]} if fault in NARROWED else {}))
    assert result.rules == {rule_of(fault)}
    assert result.status == (1 if fault in ERRORS else 0)


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_correct_library_trips_nothing(planted, quirk):
    result = planted(quirk)
    assert (result.status, result.findings) == (0, [])
    assert result.report["summary"]["passed"] > 400


def test_a_release_200_ms_late_is_waited_for(planted):
    result = planted("releases-after-200ms", only=("*/dlpack-legacy/read/*", FEW[0]))
    assert (result.status, result.findings) == (0, [])
    assert any("late" in case["facts"] for case in result.report["cases"])


def test_a_fault_of_the_export_is_not_blamed_on_the_import(planted):
    result = planted("dangling-export-shape")
    assert "from_dlpack" not in {finding["function"] for finding in result.findings}
    assert {finding["role"] for finding in result.findings} == {"consumer", "producer"}


def test_an_export_that_dangles_from_the_start_is_seen(planted):
    result = planted("dangling-export", only=["*.allocator/own-export-first/vector"])
    (finding,) = result.findings
    assert finding["function"] == "managed_tensor_allocator"
    assert "was freed" in finding["detail"]


def test_a_crash_shows_its_signal_and_stack(planted):
    (finding,) = planted("crash-without-gil", only=["*/own-export-on-thread/vector"]).findings
    assert re.search("SIG(ABRT|SEGV)", finding["detail"])
    assert finding["stacks"][0]["frames"]


@pytest.mark.parametrize(
    ("fault", "key"),
    [
        ("missed-release-empty", "error missed-release consumer from_dlpack"),
        ("owner-leak-unconsumed", "error owner-leak producer __dlpack__"),
        ("crash-after-exit", "error crash producer __dlpack__"),
    ],
)
def test_a_module_is_checked_without_an_adapter(planted, fault, key):
    only = ("*/made", "*/drop/empty*")
    result = planted(fault, "--make", "planted:make", target="python:planted", only=only)
    assert key in result.keys
    assert result.rules == {rule_of(fault)}


def test_a_fault_in_a_look_is_not_blamed_on_the_exports_that_are_tried_next(planted):
    only = ["*/dlpack-object-versioned/export-first/vector"]
    result = planted("protocol-same-capsule", target="python:planted", only=only)
    assert result.keys == {"error protocol consumer __dlpack__"}


def test_a_release_at_exit_does_not_narrow_the_trigger_of_a_leak(write, tmp_path):
    write(
        "hoard.py",
        """
        import atexit, numpy
        def from_dlpack(source):
            array = numpy.from_dlpack(source)
            atexit.register(id, array)
            return array
        """,
    )
    only = [f"*object-legacy/{name}/vector" for name in ("drop", "export-first", "export-at-exit")]
    result = cli.run("python:hoard", "--python", sys.executable, only=only, cwd=tmp_path)
    assert [finding["trigger"] for finding in result.findings] == ["always"]


def test_a_deleter_that_is_skipped_for_a_null_context_is_found(planted):
    result = planted("missed-release-null-context", only=["*/null-context/vector", "*/drop/vector"])
    assert result.only(rule="missed-release")["trigger"] == "a NULL manager_ctx"
