import json

import pytest

import cli


@pytest.fixture
def shards(tmp_path):
    def run(*arguments, count=3, name="shard"):
        files = [tmp_path / f"{name}-{index + 1}.json" for index in range(count)]
        for index, file in enumerate(files):
            result = cli.command("run", *arguments, f"--shard={index + 1}/{count}", "--json", file)
            assert result.status in (0, 1)
        return files

    return run


def merged(files, *options):
    report = files[0].with_name("merged.json")
    result = cli.command("merge", *files, *options, "--json", report)
    result.report = json.loads(report.read_text())
    return result


@pytest.mark.parametrize("fault", ["missed-release-empty", "dangling-export", "unclear-ownership"])
def test_merged_shards_equal_the_whole(shards, fault):
    whole = cli.run(f"reference:{fault}")
    result = merged(shards(f"reference:{fault}")[::-1])
    assert result.status == whole.status
    assert cli.essence(result.report) == cli.essence(whole.report)


def test_a_case_stays_in_its_shard_for_good():
    def tensors_in(shard):
        report = cli.run("--shard", shard, only=["*/dlpack-legacy/drop/int*"]).report
        return [case["tensor"] for case in report["cases"]]

    assert [tensors_in(f"{index}/3") for index in (1, 2, 3)] == [
        [],
        ["int16", "int64", "int4"],
        ["int8", "int32"],
    ]


def test_empty_shards_are_fine_and_an_empty_whole_is_not(shards):
    one_case = shards("--filter", "*legacy/drop/vector")
    assert merged(one_case).report["summary"]["passed"] == 1
    assert merged(shards("--filter", "nothing")).status == 3


def test_merge_writes_and_applies_a_baseline(shards, tmp_path):
    files, baseline = shards("reference:crash"), ("--baseline", tmp_path / "known.toml")
    assert merged(files, *baseline, "--update-baseline").status == 0
    assert cli.run("reference:crash", *baseline, "--strict").status == 0
    assert cli.run("reference:crash", *baseline, "--strict", "--shard", "2/7").status == 0


def test_wrong_shards_are_bad_input(shards):
    first, second, third = shards("reference")
    for files, complaint in [
        ([first, third], "shard 2/3 is missing"),
        ([first, second, third, second], "both shard 2/3"),
        ([first, shards("reference", count=2, name="of-two")[1]], "the number of shards"),
        ([first, second, shards("reference:crash", name="other")[2]], "their targets"),
        ([first, second, shards("--tensor", "int8[2]", name="own")[2]], "the cases of reference"),
    ]:
        result = cli.command("merge", *files)
        assert (result.status, result.out) == (2, "")
        assert complaint in result.err


@pytest.mark.parametrize("shard", ["0/3", "4/3", "1", "1/0", "a/b", "1/3x", "-1/3"])
def test_a_malformed_shard(shard):
    result = cli.command("run", f"--shard={shard}")
    assert result.status == 2
    assert "I/N" in result.err
