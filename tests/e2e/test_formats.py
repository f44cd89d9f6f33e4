"""Every format, from one saved run. UPDATE_GOLDEN=1 rewrites the approved outputs.

run.json and baseline.toml are files of schema 1, which every release must read: never rewrite them.
"""

import json
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ET

import jsonschema
import pytest

import cli

GOLDEN = cli.ROOT / "tests/golden"
SCHEMA = json.loads((cli.ROOT / "docs/report.schema.json").read_text())
HOSTILE = "</script><b>&amp;]]>```|@all $(touch x) \x1b[2J\r\n::error::x%0A \udcff é"


def assert_approved(name, text):
    if os.environ.get("UPDATE_GOLDEN"):
        (GOLDEN / name).write_text(text)
    assert text == (GOLDEN / name).read_text()


def page_data(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html)[1])


@pytest.fixture
def render(tmp_path):
    def run(option, *reports):
        reports = reports or ["run.json"]
        assert cli.command("report", *reports, option, tmp_path / "out", cwd=GOLDEN).status == 0
        return (tmp_path / "out").read_text()

    return run


def test_terminal_and_annotations():
    plain = cli.command("report", GOLDEN / "run.json").out
    on_github = cli.command("report", GOLDEN / "run.json", env={"GITHUB_ACTIONS": "true"}).out
    assert_approved("terminal.txt", plain)
    assert_approved("annotations.txt", "".join(re.findall(r"^::.*\n", on_github, re.MULTILINE)))


@pytest.mark.parametrize(
    ("option", "name"),
    [("--junit", "junit.xml"), ("--markdown", "summary.md"), ("--sarif", "run.sarif")],
)
def test_file_formats(render, option, name):
    assert_approved(name, render(option))


def test_a_clean_run_fits_in_ten_lines_and_verbose_has_the_rest():
    options = (
        "reference",
        "numpy",
        "--python",
        sys.executable,
        "--filter",
        "*/dlpack*/read/vector",
    )
    brief, verbose = (cli.command("run", *options, *more).out for more in ((), ("--verbose",)))
    assert len(brief.splitlines()) <= 10, brief
    assert brief.splitlines()[-1].startswith("passed")
    assert ("dlpack-legacy" in brief, "dlpack-legacy" in verbose) == (False, True)


def test_sarif_keeps_a_fingerprint_and_says_what_the_baseline_knows(tmp_path):
    def result_of(*options):
        cli.run("reference:crash", "--sarif", "out.sarif", *options, cwd=tmp_path)
        return json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"][0]

    plain = result_of("--filter", "*/drop/*")
    known = result_of("--update-baseline")
    assert plain["partialFingerprints"] == known["partialFingerprints"]
    assert (plain.get("baselineState"), known["baselineState"]) == (None, "unchanged")
    assert (len(plain["suppressions"]), len(known["suppressions"])) == (0, 1)
    assert (plain["level"], known["level"]) == ("error", "note")
    assert "primaryLocationLineHash" in plain["partialFingerprints"]


def test_each_run_of_a_sarif_file_has_its_own_category(render):
    runs = json.loads(render("--sarif", "run.json", "run.json"))["runs"]
    assert len({run["automationDetails"]["id"] for run in runs}) == 2


def test_sarif_points_at_the_native_line_of_a_check(faults, write, tmp_path):
    file = write("mine.py", "import faults\ndef check_it(): faults.lose_block(8)")
    options = ("--python", sys.executable, "--sarif", tmp_path / "out.sarif")
    cli.run(file, *options, cwd=cli.ROOT, env={"PYTHONPATH": faults})
    (result,) = json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "tests/planted/faults.c"


def test_no_line_of_an_exception_is_a_workflow_command(write):
    statement = "def check_it(): raise ValueError(WORDS)"
    file = write("mine.py", f"WORDS = 'a\\n::error::forged\\n\\xa0::error::forged'\n{statement}")
    result = cli.run(file, "--python", sys.executable, "--verbose", env={"GITHUB_ACTIONS": "true"})
    assert "forged" in result.out + result.err
    assert not re.search(r"(?m)^\s*::error::forged", result.out + result.err)


def test_html_data(render):
    assert_approved("page_data.json", json.dumps(page_data(render("--html"))) + "\n")


def test_a_saved_report_opens_whole(render):
    again = json.loads(render("--json"))
    assert again["summary"].pop("not_checked") == 1
    assert again == json.loads((GOLDEN / "run.json").read_text()) | {"schema": 3}


@pytest.mark.parametrize("schema", [1, 2])
def test_saved_shards_merge(schema, tmp_path):
    shards = [cli.ROOT / f"tests/stored/report-{schema}-shard-{index}.json" for index in (1, 2)]
    assert cli.command("merge", *shards, "--json", tmp_path / "all.json").status == 1
    (finding,) = json.loads((tmp_path / "all.json").read_text())["findings"]
    assert (finding["trigger"], finding["cases"]) == ("no elements, NULL data", 4)
    assert finding["detail"] == "deleter calls 0, expected 1"
    if schema == 2:
        saved = json.loads(shards[1].read_text())
        jsonschema.validate(saved, SCHEMA)
        assert cli.command("report", shards[1], "--json", tmp_path / "again.json").status == 0
        assert json.loads((tmp_path / "again.json").read_text()) == saved | {"schema": 3}


@pytest.mark.parametrize(
    "name",
    [
        "golden/baseline.toml",
        "stored/baseline-2.toml",
        "stored/baseline-2-suite.toml",
        "stored/baseline-3.toml",
    ],
)
def test_a_saved_baseline_opens_whole(name, tmp_path):
    baseline, saved = tmp_path / "baseline.toml", (cli.ROOT / "tests" / name).read_text()
    baseline.write_text(saved)
    other_target = ("reference", "--filter", "*legacy/drop/vector")
    assert cli.run(*other_target, "--baseline", baseline, "--update-baseline").status == 0
    assert baseline.read_text().startswith(re.sub(r"schema = \d", "schema = 3", saved))


def test_the_saved_report_of_a_suite_opens_whole(render):
    file = cli.ROOT / "tests/stored/report-3-suite.json"
    saved = json.loads(file.read_text())
    jsonschema.validate(saved, closed(SCHEMA))
    assert json.loads(render("--json", file)) == saved


def closed(schema):
    """The schema, allowing no field that it does not describe."""
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


def test_the_schema_describes_every_field():
    shard = cli.run("reference:crash", "python:absent", "--shard", "1/2", "--tensor", "int8[2]")
    for report in (shard.report, json.loads((GOLDEN / "run.json").read_text())):
        jsonschema.validate(report, closed(SCHEMA))
    rules = re.findall(r"^([a-z-]+): the target", cli.command("explain").out, re.MULTILINE)
    assert SCHEMA["$defs"]["rule"]["enum"] == rules


def test_junit_names_are_unique_and_counts_add_up(render):
    suites = ET.fromstring(render("--junit", "run.json", "run.json"))
    names = [(test.get("classname"), test.get("name")) for test in suites.iter("testcase")]
    assert len(names) == len(set(names))
    for suite in suites:
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
            assert int(suite.get(count)) == len(list(suite.iter(tag)))
    assert any("known[" in skipped.get("message") for skipped in suites.iter("skipped"))


def test_a_run_that_could_not_check_is_an_error_in_junit(tmp_path):
    cli.command("run", "--filter", "nothing", "--junit", tmp_path / "out.xml")
    assert "no case was selected" in ET.parse(tmp_path / "out.xml").find(".//error").text


def test_markdown_fits_a_comment_however_many_findings_there_are(render, tmp_path):
    report = json.loads((GOLDEN / "run.json").read_text())
    report["findings"] = [
        finding | {"function": f"f{number}"}
        for finding in report["findings"]
        for number in range(200)
    ]
    markdown = render("--markdown", cli.save(report, tmp_path / "many.json"))
    assert len(markdown) < 65_536
    assert "did not fit" in markdown


def test_a_targets_words_stay_text_everywhere(release, tmp_path):
    options = ("--junit", "out.xml", "--markdown", "out.md", "--html", "out.html")
    faults = {"WORDS": HOSTILE, "REFUSES": "int8", "ABORTS": "int16", "GITHUB_ACTIONS": "true"}
    named = dict.fromkeys(("VERSION", "FUNCTION"), HOSTILE.replace("\udcff", ""))
    baseline = ("--baseline", "known.toml")
    result = release(*options, only=["*/int*"], **faults, **named)
    markdown, html = ((tmp_path / name).read_text() for name in ("out.md", "out.html"))

    assert result.rules == {"crash"}
    assert not re.search(r"[\x00-\x09\x0b-\x1f]", result.out + markdown + html)
    assert len(re.findall(r"^\s*::", result.out, re.MULTILINE)) == 1
    assert "</script><b>&amp;]]>" in ET.parse(tmp_path / "out.xml").find(".//failure").text
    assert not re.search("<b>|@all|```", re.sub(r"(?s)````text.*?\n````\n", "", markdown))
    assert "<b>" not in html
    assert "</script><b>" in page_data(html)["runs"][0]["cards"][0]["headline"]
    assert release(*baseline, "--update-baseline", only=["*/int*"], **faults, **named).status == 0
    assert release(*baseline, "--strict", only=["*/int*"], **faults, **named).status == 0


def test_printed_commands_survive_a_shell(write, tmp_path):
    file = write("it's $(touch x) \x1b\n é/mine.toml", 'steps = ["t = import"]')
    (finding,) = cli.run("reference:crash", "--lifecycle", file, only=["*/mine/*"]).findings
    env = cli.environment({"PATH": f"{cli.PROGRAM.parent}:{os.environ['PATH']}"})
    done = subprocess.run(["bash", "-c", finding["replay"]], env=env, cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert not (tmp_path / "x").exists()
