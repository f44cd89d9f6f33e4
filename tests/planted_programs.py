"""What `lifetime-check watch` must say of tests/planted/programs/growing.py."""

import json

import cli

PROGRAMS = cli.ROOT / "tests/planted/programs"
HELD = ("warning", "heap-growth")
# By step: the severity, the rule, the culprit, and the function that has allocated.
GROWTH = {
    "in_a_global": (*HELD, "HISTORY", "item"),
    "in_a_variable": (*HELD, "variable in run", "item"),
    "in_an_attribute": (*HELD, "STATE.settings['log']", "item"),
    "in_one_block": (*HELD, "LETTERS", "in_one_block"),
    "beside_a_deque": (*HELD, "HISTORY", "item"),
    "in_a_cached_singleton": (*HELD, "registry", "item"),
    "after_a_long_start": (*HELD, "HISTORY", "item"),
    "open_files": ("warning", "handle-growth", "open_files", "open_files"),
    "map_a_file": ("warning", "rss-growth", "the program", ""),
    "fill_a_pool": ("warning", "rss-growth", "the program", ""),
    "lose_blocks": ("error", "heap-growth", "faults.lose_block", "lose_block"),
    "take_references": ("error", "owner-leak", "faults.keep_argument", "keep_argument"),
    "hold_natively": (*HELD, "newest (a global of faults.so)", "hold_block"),
}


def watch(folder, *command, options=(), env=None):
    report = folder / "watched.json"
    result = cli.command("watch", "--json", report, *options, "--", *command, cwd=folder, env=env)
    result.report = json.loads(report.read_text())
    return result


def run_step(python, folder, faults, *words):
    return watch(folder, python, PROGRAMS / "growing.py", *words, env={"PYTHONPATH": faults})


def assert_growth_is_explained(result, name):
    severity, rule, culprit, maker = GROWTH[name]
    found = [(one["severity"], one["rule"], one["function"]) for one in result.findings]
    assert found == [(severity, rule, culprit)], result.err
    stacks = result.findings[0]["stacks"]
    assert (stacks[0]["location"].partition(" ")[0] if stacks else "") == maker, result.err
    assert result.status == (severity == "error")
