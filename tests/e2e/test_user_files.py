"""Configs, baselines, lifecycles and reports, as people save them and as they get them wrong."""

import json
import resource

import pytest

import cli

GOLDEN = cli.ROOT / "tests/golden"
# Each kind of file, with a sample and the command that reads it.
KINDS = {
    "config": (
        'strict = true\ntargets = ["reference:crash"]\n',
        ("run", "--filter", "*/drop/null-deleter", "--config"),
    ),
    "lifecycle": (
        'about = "é"\nsteps = ["t = import"]\n',
        ("run", "--filter", "*/mine/vector", "--lifecycle"),
    ),
    "baseline": (
        (GOLDEN / "baseline.toml").read_text(),
        ("merge", GOLDEN / "run.json", "--baseline"),
    ),
    "report": ((GOLDEN / "run.json").read_text(), ("report",)),
}
HABITS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no final newline": str.rstrip,
}


def read(kind, folder, contents):
    folder.mkdir(exist_ok=True)
    (folder / "mine.txt").write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return cli.command(*KINDS[kind][1], folder / "mine.txt")


def verdict(result):
    return result.status, result.out.count("\n"), result.out.splitlines()[-1]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_habit_changes_nothing(kind, habit, tmp_path):
    sample = KINDS[kind][0]
    clean = read(kind, tmp_path / "plain", sample)
    assert clean.status in (0, 1)
    assert verdict(read(kind, tmp_path / "my fïles", HABITS[habit](sample))) == verdict(clean)


def assert_refused(result, *parts):
    assert (result.status, result.out) == (2, "")
    assert [part for part in ("mine.txt", *parts) if part not in result.err] == [], result.err


@pytest.mark.parametrize("kind", KINDS)
def test_another_encoding_is_refused(kind, tmp_path):
    sample = KINDS[kind][0]
    assert_refused(read(kind, tmp_path, sample.encode("utf-16")), "UTF-8")
    assert_refused(read(kind, tmp_path, sample.encode().replace(b'"', b'"\xe9', 1)), "UTF-8")


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_past_the_limits_is_refused(kind, tmp_path):
    nested = "[" * 100_000
    assert_refused(read(kind, tmp_path, nested if kind == "report" else f"a = {nested}"), "nested")
    with (tmp_path / "mine.txt").open("wb") as file:
        file.truncate(1 << 30)
    assert_refused(cli.command(*KINDS[kind][1], tmp_path / "mine.txt"), "larger than")


@pytest.mark.parametrize("kind", KINDS)
def test_a_newer_schema_is_refused(kind, tmp_path):
    newer = '{"cases": [{"new": 1}], "schema": 99}' if kind == "report" else "new = 1\nschema = 99"
    assert_refused(read(kind, tmp_path, newer), "schema 99", "upgrade")


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        ("config", "targets", "tragets"),
        ("lifecycle", "steps", "stpes"),
        ("baseline", "reason", "raeson"),
        ("baseline", "missed-release", "mised-release"),
        ("report", "trigger", "triger"),
        ("report", "lifecycle", "lifecylce"),
        ("report", "missed-release", "mised-release"),
    ],
)
def test_a_misspelling_gives_the_line_and_the_nearest_word(kind, right, wrong, tmp_path):
    lines = KINDS[kind][0].splitlines()
    index = next(
        i for i, line in enumerate(lines) if line.startswith(right) or f'"{right}"' in line
    )
    lines[index] = lines[index].replace(right, wrong, 1)
    result = read(kind, tmp_path, "\n".join(lines))
    assert_refused(result, f"mine.txt:{index + 1}:", f"'{wrong}'", f"'{right}'")


@pytest.mark.parametrize(
    ("kind", "contents", "parts"),
    [
        ("config", "\njobs = 0", [":2:", "from 1"]),
        ("config", '\nmax_memory = "lots"', [":2:", "512M"]),
        ("config", '[[targets]]\ntarget = "trch"', [":2:", "'torch'"]),
        ("config", "[tensors.a]\nshape = [2]\nstrides = [1, 1]", [":3:", "each axis"]),
        ("baseline", '[[finding]]\ntarget = "a"', [":1:", "'rule' is missing"]),
        ("baseline", '[[coverage]]\ntarget = "a"\nversions = "new"', [":3:", "version range"]),
        ("report", "", ["cut short"]),
        ("report", KINDS["report"][0][:5000], ["cut short"]),
        ("report", "[]", ["not a lifetime-check report"]),
        ("report", json.dumps(json.loads(KINDS["report"][0]) | {"tensors": []}), ["not list"]),
        ("report", json.dumps(json.loads(KINDS["report"][0]) | {"cases": [1]}), ["'cases'"]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_wrong_value_is_refused(kind, contents, parts, tmp_path):
    assert_refused(read(kind, tmp_path, contents), *parts)


def test_a_report_never_overwrites_an_input(tmp_path):
    baseline = tmp_path / "mine.txt"
    baseline.write_text("schema = 1")
    assert_refused(cli.command("run", "--baseline", baseline, "--html", baseline), "named twice")
    assert baseline.read_text() == "schema = 1"


def test_a_missing_baseline_says_how_to_write_it(tmp_path):
    assert_refused(cli.command("run", "--baseline", tmp_path / "mine.txt"), "--update-baseline")


@pytest.mark.parametrize(
    "start", ['{"schema":3,"findings":[', '{"cases":[', '{"schema":3,"targets":[']
)
@pytest.mark.parametrize("item", ["{},", "0,"])
def test_a_huge_malformed_report_is_refused_in_little_memory(start, item, tmp_path):
    (tmp_path / "mine.txt").write_text(start + item * (30_000_000 // len(item)))
    limit = (300 << 20,) * 2
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, limit)}
    assert_refused(cli.command("report", tmp_path / "mine.txt", **options))
