"""Regressions that a gate must not let through, as a team would meet them."""

import json
import os
import re
import sys

import pytest

import cli

MYLIB = """
    import ctypes, itertools, os, numpy

    __version__ = os.environ.get("VERSION", "1.0")
    malloc, calls = ctypes.CDLL(None).malloc, itertools.count()

    def elsewhere():
        malloc(16)

    def from_dlpack(source):
        array = numpy.from_dlpack(source)
        {}
        return array
"""
FEW = ["*/dlpack-object-legacy/drop/vector", "*/dlpack-object-legacy/drop/matrix"]
BASELINE = ("--baseline", "known.toml")
UPDATE = (*BASELINE, "--update-baseline")


@pytest.fixture
def mylib(write, tmp_path):
    def run(change, *arguments, name="mylib", only=FEW, **env):
        write(f"{name}.py", MYLIB.format(change))
        options = (f"python:{name}", "--python", sys.executable, *arguments)
        # Two versions of one size can be written within a second.
        return cli.run(*options, only=only, cwd=tmp_path, env=env | {"PYTHONDONTWRITEBYTECODE": 1})

    return run


@pytest.fixture
def command(tmp_path):
    return lambda *arguments: cli.command(*arguments, cwd=tmp_path)


def kinds(result):
    return result.status, [complaint["kind"] for complaint in result.report["complaints"]]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("malloc(16)", "malloc(16)", (0, [])),
        ("malloc(16)", "malloc(16); array.ndim == 2 and malloc(20_000)", (1, ["grown"])),
        ("malloc(16)", "elsewhere()", (1, ["moved"])),
        ("malloc(20_000)", "malloc(20_000); elsewhere()", (1, ["grown"])),
        ("next(calls) % 100 or malloc(16)", "malloc(16)", (1, ["spread", "grown"])),
    ],
)
def test_a_baseline_accepts_only_the_leak_that_it_saw(mylib, before, after, expected):
    assert mylib(before, *UPDATE).findings
    status, found = kinds(mylib(after, *BASELINE))
    assert (status, found[-1:]) == (expected[0], expected[1][-1:])


def test_a_run_that_could_not_see_a_rare_leak_neither_removes_it_nor_calls_it_stale(
    mylib, tmp_path
):
    assert mylib("next(calls) % 100 or malloc(16)", *UPDATE).findings
    assert "stale" not in kinds(mylib("pass", *BASELINE, "--iterations", 100))[1]
    mylib("pass", *UPDATE, "--iterations", 100)
    assert "heap-growth" in (tmp_path / "known.toml").read_text()


def test_an_old_baseline_gains_the_new_fields(mylib, tmp_path):
    mylib("malloc(16)", *UPDATE)
    file = tmp_path / "known.toml"
    new = ("iterations", "allocated_in", "losses")
    old = re.sub(
        r"(?m)^(iterations.*|allocated_in.*|losses = \[\n(  .*\n)*\])\n", "", file.read_text()
    )
    assert not any(key in old for key in new)
    file.write_text(old.replace("schema = 3", "schema = 1"))
    assert mylib("malloc(16)", *UPDATE).status == 0
    assert all(key in file.read_text() for key in ("schema = 3", *new))


def test_a_baseline_without_a_target_is_bad_usage(mylib, command):
    mylib("pass", *UPDATE)
    result = command("run", *BASELINE, "--strict")
    assert (result.status, "the baseline is for python:mylib" in result.err) == (2, True)


def test_a_renamed_target_is_lost_coverage(mylib):
    mylib("pass", *UPDATE)
    assert kinds(mylib("pass", *BASELINE, name="renamed")) == (1, ["lost-coverage"])
    assert mylib("pass", *UPDATE, name="renamed").status == 0


def test_a_target_that_has_left_the_config_fails_a_strict_run(write, command):
    options = ("run", *BASELINE, "--strict", "--filter", "*/drop/vector")
    write("lifetime-check.toml", 'targets = ["reference", "reference:releases-late"]')
    assert command(*options, "--update-baseline").status == 0
    assert command(*options, "reference").status == 0
    write("lifetime-check.toml", 'targets = ["reference"]')
    assert command(*options).status == 1
    assert command(*options, "--update-baseline").status == 0


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (["mylib/*"], "'mylib/*'; the nearest id is 'python:mylib/"),
        ([], "selected of python:mylib"),
    ],
)
def test_a_pattern_or_a_named_target_without_a_case_is_no_pass(mylib, more, words):
    result = mylib("pass", "reference", only=["reference/*/drop/vector", *more])
    assert (result.status, words in result.err) == (3, True), result.err


def test_compare_does_not_pass_what_the_later_run_left_out(tmp_path, command):
    def save(name, *targets, only=("*/drop/vector",)):
        return cli.save(cli.run(*targets, only=only).report, tmp_path / name)

    both = save("both.json", "reference", "reference:releases-late")
    one, less = save("one.json", "reference"), save("less.json", only=["*legacy/drop/vector"])
    assert command("compare", both, one).status == 1
    assert command("compare", one, both, "--strict").status == 0
    assert command("compare", one, less, "--strict").status == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (("--iterations", 2000), ("--iterations", 1000)),
        (("--exhaustive",), ()),
        (("--lifecycle", "mine.toml"), ()),
    ],
)
def test_a_run_that_checks_less_is_lost_coverage(write, tmp_path, before, after):
    write("mine.toml", 'steps = ["t = import"]')
    only = [] if "--lifecycle" in before else ["*/vector"]
    assert cli.run(*UPDATE, *before, only=only, cwd=tmp_path).status == 0
    assert kinds(cli.run(*BASELINE, *after, only=only, cwd=tmp_path)) == (1, ["lost-coverage"])


def test_an_expired_record_still_holds_a_release_to_its_coverage(mylib, tmp_path):
    mylib("pass", *UPDATE)
    file = tmp_path / "known.toml"
    file.write_text(file.read_text() + 'versions = "<2"\n')
    refusing = mylib("assert array.ndim == 1", *BASELINE, VERSION="2.0")
    assert kinds(refusing) == (1, ["lost-coverage"])


def test_a_deleted_check_is_lost_coverage(write, command):
    options = ("run", "checks.py", "--python", sys.executable, *BASELINE)
    write("checks.py", "def check_one(): pass\ndef check_two(): pass")
    assert command(*options, "--update-baseline").status == 0
    write("checks.py", "def check_one(): pass\ndef check_2(): pass")
    result = command(*options)
    assert (result.status, "no longer has call.check_two" in result.out) == (1, True)


def test_a_deleted_test_is_lost_coverage(write, tmp_path):
    write("test_mine.py", "def test_one(): pass\ndef test_two(): pass")
    assert cli.run_pytest(tmp_path, "--lifetimes-update-baseline").status == 0
    assert cli.run_pytest(tmp_path, "--lifetimes", "-k", "one").status == 0
    write("test_mine.py", "def test_one(): pass")
    result = cli.run_pytest(tmp_path, "--lifetimes")
    assert (result.status, "test_mine.py::test_two" in result.out) == (1, True)
    assert cli.run_pytest(tmp_path, "--lifetimes-update-baseline").status == 0
    assert "test_two" not in (tmp_path / "lifetime-check-baseline.toml").read_text()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"cases": []}, "were planned"),
        ({"exhaustive": True}, "--exhaustive"),
        ({"interrupted": True}, "interrupted"),
    ],
)
def test_a_shard_that_is_not_what_was_planned_is_refused(tmp_path, command, change, words):
    for index in (1, 2):
        command("run", "--filter", "*/vector", "--shard", f"{index}/2", "--json", f"{index}.json")
    second = tmp_path / "2.json"
    cli.save(json.loads(second.read_text()) | change, second)
    result = command("merge", "1.json", "2.json")
    assert (result.status, words in result.err) == (2, True)


@pytest.mark.parametrize(
    "victim", ["mylib.py", "link", "hard-link", "later.py", "lifetime-check.toml"]
)
@pytest.mark.parametrize("option", ["--emit", "--json"])
def test_an_output_never_replaces_an_input(write, tmp_path, command, option, victim):
    source = write("mylib.py", MYLIB.format("import later; malloc(16)"))
    write("later.py", "pass")
    write("lifetime-check.toml", "schema = 1")
    (tmp_path / "link").symlink_to(source)
    os.link(source, tmp_path / "hard-link")
    before = (tmp_path / victim).read_text()
    start = (
        ("replay", FEW[0].replace("*", "python:mylib"))
        if option == "--emit"
        else ("run", "python:mylib")
    )
    result = command(*start, "--python", sys.executable, option, victim)
    assert (result.status, result.out, "would be overwritten" in result.err) == (2, "", True)
    assert (tmp_path / victim).read_text() == before


def test_an_empty_module_is_not_taken_for_a_baseline(write, command):
    module = write("package/__init__.py", "")
    assert command("run", "--baseline", module, "--update-baseline").status == 2
    assert module.read_text() == ""
