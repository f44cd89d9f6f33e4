"""What `explore` has found beyond the default run: each saved case, and its reproduction."""

import pytest
from environments import framework_of, in_environments, python_of, reproduce

import cli

FAULTS = [
    (
        "mlx-0.31.1",
        "mlx-iadd",
        "error dangling-export consumer iadd",
        "mlx_faults.iadd_frees_data_under_a_buffer_export()",
    ),
    (
        "torch-2.14.1",
        "torch-no-capsule",
        "error missed-release consumer to_dlpack",
        "torch_faults.export_is_lost_without_memory_for_its_capsule('to_dlpack')",
    ),
]


@pytest.mark.parametrize(("environment", "name", "key", "reproduction"), FAULTS)
def test_the_saved_case_and_the_reproduction_show_the_fault(environment, name, key, reproduction):
    lifecycle = cli.ROOT / f"tests/frameworks/explored/{name}.toml"
    options = ("--python", python_of(environment), "--lifecycle", lifecycle)
    assert key in cli.run(framework_of(environment), *options, only=[f"*/{name}/*"]).keys
    assert reproduce(environment, reproduction) is True


@in_environments("torch-2.14.1")
def test_what_a_dangling_holder_keeps_is_no_missed_release(environment, tmp_path):
    steps = ["t = import", "v = view t", "mutate v data", "u = reimport v", "mutate v set_"]
    (tmp_path / "dangles.toml").write_text(f'steps = {steps}\ntensors = "one"')
    options = ("--python", python_of(environment), "--lifecycle", tmp_path / "dangles.toml")
    result = cli.run("torch", *options, only=["*/dlpack-legacy/dangles/*"])
    assert result.rules == {"early-release"}
