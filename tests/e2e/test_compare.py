import pytest

import cli


@pytest.fixture
def compare(release, tmp_path):
    def run(before, after, *options):
        old = cli.save(release(**before).report, tmp_path / "old.json")
        new = cli.save(release(**after).report, tmp_path / "new.json")
        return cli.command("compare", old.name, new.name, *options, cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("before", "after", "status", "line"),
    [
        ({}, {"KEEPS": "int8"}, 1, "new error[missed-release]"),
        ({"KEEPS": "int8"}, {}, 0, "fixed error[missed-release]"),
        ({"KEEPS": "int8"}, {"KEEPS": "int8"}, 0, "no regression: 0 new, 0 fixed, 0 changed"),
        ({"KEEPS": "int8"}, {"KEEPS": "int8 int16"}, 1, "failing cases from 3 to 6"),
        ({"LOSES": 96}, {"LOSES": 400}, 1, "bytes per exchange from 104 B to 408 B"),
        ({"LOSES": 4000}, {"LOSES": 96}, 0, "peak RSS from"),
        ({}, {"REFUSES": "int8"}, 1, "error[lost-coverage]"),
        ({"KEEPS": "int8"}, {"only": ["*/vector"]}, 0, "not compared error[missed-release]"),
        ({"KEEPS": "int8"}, {"LOSES": "many"}, 3, "incomplete: 0 new, 0 fixed"),
    ],
)
def test_on_the_terminal(compare, before, after, status, line):
    result = compare(before, after)
    assert result.status == status
    assert line in result.out


def test_as_markdown(compare, tmp_path):
    compare({"ABORTS": "int8"}, {"KEEPS": "int16", "VERSION": "2.0"}, "--markdown", "out.md")
    markdown = (tmp_path / "out.md").read_text()
    assert markdown.startswith("## lifetime-check regression: 1 new, 1 fixed")
    assert (
        "| fixed | target | when | reason |\n| --- | --- | --- | --- |\n| error crash" in markdown
    )


def test_two_single_targets_are_compared_whatever_their_names(tmp_path):
    old = cli.save(cli.run("reference:crash").report, tmp_path / "old.json")
    new = cli.save(cli.run("reference").report, tmp_path / "new.json")
    assert "fixed error[crash]" in cli.command("compare", old, new).out
    assert cli.command("compare", new, old).status == 1
