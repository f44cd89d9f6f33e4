import shutil
import sys

import pytest

import cli

CONFIG = f"""
    schema = 1
    baseline = "known.toml"
    python = "{sys.executable}"
    iterations = 500
    filters = ["*/mine/*", "*/drop/planar"]

    [[targets]]
    target = "reference:early-release-view"

    [[targets]]
    target = "adapters/changing_adapter.py"
    name = "renamed"

    [[targets]]
    target = "python:helper:size"
    via = "numpy"
    python_path = ["src"]

    [tensors.planar]
    dtype = "uint8"
    shape = [3, 8, 8]
    strides = [1, 24, 3]

    [lifecycles.mine]
    steps = ["t = import", "v = view t", "drop t", "read v"]
    tensors = "one"
"""


@pytest.fixture
def config(write):
    write("a project/src/helper.py", "def size(array): return array.size")
    write("a project/known.toml", "")
    adapter = write("a project/adapters/changing_adapter.py", "")
    shutil.copy(cli.ROOT / "tests/planted/changing_adapter.py", adapter)
    return write("a project/lifetime-check.toml", CONFIG)


def names(result):
    return [target["name"] for target in result.report["targets"]]


def test_the_config_in_the_current_folder_is_used(config):
    result = cli.run(cwd=config.parent)
    assert result.status == 1
    assert names(result) == ["reference:early-release-view", "renamed", "python:helper:size"]
    assert result.report["iterations"] == 500
    assert "renamed/dlpack-object-legacy/mine/planar" in [c["id"] for c in result.report["cases"]]


def test_its_paths_are_relative_to_it(config):
    assert cli.run("--config", config, "--update-baseline").status == 0
    assert "early-release" in config.with_name("known.toml").read_text()
    assert cli.run("--strict", cwd=config.parent).status == 0


def test_options_override_it(config):
    result = cli.run("renamed", "--config", config, "--iterations", 100, only=["*/drop/vector"])
    assert (names(result), result.report["iterations"]) == (["renamed"], 100)
    assert result.report["summary"]["cases"] == 1
    assert cli.run("renamed", "--config", config, "--python", "no-python").status == 3


def test_the_printed_replay_finds_a_renamed_target_and_its_tensor(config):
    faults = {"KEEPS": "uint8"}
    (finding,) = cli.run("renamed", "--config", config, env=faults).findings
    assert finding["case"].endswith("/planar")
    assert cli.run_printed(finding["replay"], env=faults).status == 1


def test_targets_may_be_a_plain_list(write):
    config = write(
        "lifetime-check.toml", 'targets = ["reference:unclear-ownership"]\nstrict = true'
    )
    assert cli.run(cwd=config.parent).status == 1
    assert cli.run("--no-strict", cwd=config.parent).status == 0
