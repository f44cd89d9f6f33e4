import re
import resource

import pytest

import cli

BASELINE = ("--baseline", "known.toml")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "known.toml"


@pytest.fixture
def accept(release):
    def run(**options):
        assert release(*BASELINE, "--update-baseline", **options).status == 0

    return run


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new, 1))


def complaints(result):
    return [complaint["kind"] for complaint in result.report["complaints"]]


def test_known_findings_pass_with_any_number_of_jobs(release, accept, file):
    accept(KEEPS="int8", LOSES=100)
    first = file.read_text()
    result = release(*BASELINE, "--strict", "--jobs", 3, KEEPS="int8", LOSES=100)
    assert result.status == 0
    assert [finding["known"] for finding in result.findings] == [True, True]
    assert "known[missed-release]" in result.out
    assert len(first.splitlines()) < 80


@pytest.mark.parametrize(
    ("before", "after", "kinds"),
    [
        ({}, {"KEEPS": "int8"}, []),
        ({"KEEPS": "int8"}, {"KEEPS": "int8 int16"}, ["spread"]),
        ({"LOSES": 96}, {"LOSES": 192}, ["grown"]),
        ({}, {"REFUSES": "float64"}, ["lost-coverage"]),
        ({}, {"REFUSES": "view"}, ["lost-coverage"]),
        ({}, {"REFUSES": "export"}, ["lost-coverage", "lost-coverage"]),
    ],
)
def test_what_is_worse_fails_until_the_printed_command_is_run(
    release, accept, tmp_path, before, after, kinds
):
    accept(**before)
    result = release(*BASELINE, **after)
    assert (result.status, complaints(result)) == (1, kinds)
    mend = re.search(r"^  accept +(.*)", result.out, re.MULTILINE)[1]
    assert cli.run_printed(mend, env=after, cwd=tmp_path).status == 0
    assert release(*BASELINE, "--strict", **after).status == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"KEEPS": "int8 int16"}, {"KEEPS": "int8"}),
        ({"LOSES": 96}, {"LOSES": 140}),
        ({"REFUSES": "float64 view"}, {}),
        ({"REFUSES": "view", "KEEPS": "int64"}, {"KEEPS": "int64"}),
        ({"ABORTS": "int8"}, {"REFUSES": "int8"}),
    ],
)
def test_what_is_no_worse_passes(release, accept, before, after):
    accept(**before)
    assert release(*BASELINE, **after).status == 0


def test_a_meter_that_has_gone_off_fails(release, accept, tmp_path):
    report = release(*BASELINE, "--update-baseline").report
    report["targets"][0]["meters"][2] |= {"on": False, "reason": "it missed a planted leak"}
    result = cli.command("merge", cli.save(report, tmp_path / "off.json"), *BASELINE, cwd=tmp_path)
    assert result.status == 1
    assert "the heap meter: it has gone off" in result.out


def test_cases_of_a_newer_catalogue_are_neither_spread_nor_lost(release, accept, tmp_path):
    accept(KEEPS="int8")
    report = release(KEEPS="int8 int16", REFUSES="uint16").report
    for tensor in report["tensors"]:
        if tensor["name"] in ("int16", "uint16"):
            tensor["since"] = report["catalogue_revision"] + 1
    newer = cli.save(report, tmp_path / "newer.json")
    assert cli.command("merge", newer, *BASELINE, "--strict", cwd=tmp_path).status == 0


def test_a_stale_entry_is_reported_and_fails_only_strict_runs(release, accept, file):
    accept(KEEPS="int8")
    result = release(*BASELINE)
    assert (result.status, complaints(result)) == (0, ["stale"])
    assert release(*BASELINE, "--strict", only=["*/int8"]).status == 1
    accept()
    assert "missed-release" not in file.read_text()


@pytest.mark.parametrize("only", ["*/vector", "*/drop/int8"])
def test_an_entry_whose_cases_were_not_all_run_is_not_stale_and_is_kept(
    release, accept, file, only
):
    accept(KEEPS="int8")
    whole = file.read_text()
    assert release(*BASELINE, "--strict", only=[only]).status == 0
    accept(only=[only])
    assert file.read_text() == whole


def test_a_filtered_baseline_judges_only_the_cases_that_it_saw(release, accept):
    accept(KEEPS="int8", only=["*/int8", "*/int32"])
    assert release(*BASELINE, KEEPS="int8 int16", REFUSES="float64").status == 0
    assert complaints(release(*BASELINE, KEEPS="int8 int32")) == ["spread"]


def test_an_update_keeps_what_people_wrote(release, accept, file):
    accept(KEEPS="int8")
    edit(file, "[[finding]]", "# Seen since May.\n[[finding]]")
    edit(file, 'reason = ""', "reason = '''Naïve \"cache\"\n# no comment''' # ask upstream")
    edit(file, 'link = ""', 'link = "https://example.org/1#top"')
    edit(file, 'versions = ""', 'versions = ">=1, <2"')
    accept(KEEPS="int8 int16")
    text = file.read_text()
    assert "# Seen since May.\n# ask upstream\n[[finding]]" in text
    assert 'versions = ">=1, <2"' in text
    finding = release(*BASELINE, KEEPS="int8").findings[0]
    assert finding["reason"] == 'Naïve "cache"\n# no comment'
    assert finding["link"] == "https://example.org/1#top"


def test_an_entry_holds_only_for_its_versions(release, accept, file):
    accept(KEEPS="int8")
    edit(file, 'versions = ""', 'versions = "<2"')
    assert release(*BASELINE, KEEPS="int8", VERSION="1.9.post1").status == 0
    assert release(*BASELINE, KEEPS="int8", VERSION="2.0").status == 1
    assert release(*BASELINE, "--strict", VERSION="2.0").status == 0
    accept(VERSION="2.0")
    assert 'versions = "<2"' in file.read_text()


def test_an_incomplete_run_leaves_the_baseline_alone(release, accept, file):
    accept(KEEPS="int8")
    whole = file.read_text()
    assert release(*BASELINE, "--update-baseline", LOSES="many").status == 3
    assert file.read_text() == whole


def test_a_failed_write_leaves_the_baseline_alone(file):
    file.write_text("schema = 1\n")
    result = cli.command(
        *("run", "reference:crash", "--baseline", file, "--update-baseline"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (result.status, file.read_text()) == (2, "schema = 1\n")
    assert "error[crash]" in result.out


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["missed-release-rare", "heap-growth-vector", "hang"])
def test_faults_that_hit_other_cases_each_time_stay_known(file, fault):
    only = ["*/reversed*"] if fault == "hang" else ["*/vector"]
    options = (
        f"reference:{fault}",
        "--baseline",
        file,
        "--timeout",
        0.3 if fault == "hang" else 10,
    )
    assert cli.run(*options, "--update-baseline", "--jobs", 1, only=only).findings
    assert cli.run(*options, "--jobs", 2, only=only).status == 0
