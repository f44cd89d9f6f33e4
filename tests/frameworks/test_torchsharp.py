"""The real TorchSharp, from the folder in TORCHSHARP_LIB or else the restored package."""

import functools
import os
from collections import Counter
from pathlib import Path

import managed
import pytest
from environments import INSTALLED, REPRODUCTIONS, in_environments, printed_replay, report_of

import cli

ENVIRONMENT = "torchsharp-0.107.0"
pytestmark = in_environments(ENVIRONMENT)

GIVEN = Path(os.environ.get("TORCHSHARP_LIB") or INSTALLED / ENVIRONMENT / "output").resolve()
BUILT = "runtimes/linux-x64/native"
PUBLISHED = "."
NATIVE = GIVEN / (BUILT if (GIVEN / BUILT / "libtorch_cpu.so").exists() else PUBLISHED)

WITH_GRADIENTS = [
    f"{factory}(requires_grad)"
    for factory in ("ToTensor", "torch.from_array", "torch.frombuffer", "torch.tensor")
]
WITH_SIZES = [
    *(f"torch.tensor{option}" for option in ("", "(dtype)", "(names)", "(requires_grad)")),
    *("ToTensor", "ToTensor(requires_grad)"),
]
# By the name under which TorchSharpFaults.cs shows each.
FINDINGS = {
    "shared-handles": [f"error double-release consumer {name}" for name in WITH_GRADIENTS],
    "error-message": [f"error heap-growth consumer {name}" for name in WITH_GRADIENTS],
    "negative-size": [f"warning missed-release consumer {name}" for name in WITH_SIZES],
    "names": [
        f"error heap-growth consumer torch.{name}(names)" for name in ("from_array", "tensor")
    ],
    "storage": ["error deferred-release producer Tensor.storage"],
    "tolist": ["error deferred-release consumer tolist", "error deferred-release producer tolist"],
    "frombuffer": ["error deferred-release consumer torch.frombuffer(dtype)"],
    "bytes-collected": [
        "error dangling-export consumer Tensor.bytes",
        "error dangling-export producer Tensor.bytes",
    ],
    "bytes-disposed": [
        "warning dangling-export consumer Tensor.bytes",
        "warning dangling-export producer Tensor.bytes",
    ],
    "storage-scope": ["warning dangling-export producer Tensor.storage"],
}


def run(environment, folder, **options):
    return cli.run("torchsharp", "--lib", folder, env=managed.variables_of(environment), **options)


@functools.cache
def default_run(environment):
    result = run(environment, GIVEN)
    assert result.status == 1, result.out + result.err
    report_of(environment).parent.mkdir(exist_ok=True)
    cli.save(result.report, report_of(environment))
    return result


def laid_out(folder, layout):
    """The given assemblies and native libraries, as links."""
    (folder / layout).mkdir(parents=True, exist_ok=True)
    for assembly in GIVEN.glob("*.dll"):
        (folder / assembly.name).symlink_to(assembly)
    for library in NATIVE.glob("*.so*"):
        (folder / layout / library.name).symlink_to(library)
    return folder


def passed_by_role(result):
    passed = (case["id"] for case in result.report["cases"] if case["status"] == "passed")
    return Counter("producer" if "/own-" in case else "consumer" for case in passed)


def test_the_adapter_passes_the_analyzers(environment, tmp_path):
    folders = ("harness/hosts/dotnet", "scenarios/targets/torchsharp")
    sources = [file for folder in folders for file in (cli.ROOT / folder).glob("*.cs")]
    sources.append(f"-r:{GIVEN}/TorchSharp.dll")
    managed.make_assembly(environment, tmp_path / "all.dll", *sources, kind="exe", analyzed=True)


def test_the_findings_are_the_reproduced_ones(environment):
    result = default_run(environment)
    assert result.keys == {key for keys in FINDINGS.values() for key in keys}
    assert passed_by_role(result)["consumer"] >= 300
    assert passed_by_role(result)["producer"] >= 60
    assert "TorchSharp.torch+Tensor.ExpandEllipsis" in result.out
    line = printed_replay(result, "double-release")
    assert (
        "frees a GCHandle twice" in cli.run_printed(line, env=managed.variables_of(environment)).out
    )


def test_each_finding_shows_without_the_harness(environment, tmp_path, capfd):
    assembly = GIVEN / "TorchSharp.dll"
    source = REPRODUCTIONS / "TorchSharpFaults.cs"
    program = tmp_path / "faults.dll"
    managed.make_assembly(environment, program, source, f"-r:{assembly}", kind="exe")
    libraries = [(NATIVE / name).resolve() for name in ("libtorch_cpu.so", "libLibTorchSharp.so")]
    config = ("--runtimeconfig", managed.PARTS / "dotnet/runtimeconfig.json")
    # A method that is not optimized yet keeps all its locals alive.
    variables = {"DOTNET_ROLL_FORWARD": "Major", "DOTNET_TieredCompilation": "0"}
    managed.dotnet(environment, "exec", *config, program, assembly, *libraries, env=variables)
    seen = {name: int(value) for name, value in map(str.split, capfd.readouterr().out.splitlines())}
    assert {name for name, value in seen.items() if value > 0} == FINDINGS.keys(), seen
    assert (seen["storage"], seen["tolist"], seen["frombuffer"]) == (1, 4, 1)


@pytest.mark.parametrize("layout", [BUILT, PUBLISHED])
def test_either_layout_is_checked_in_both_roles_and_left_alone(environment, layout, tmp_path):
    before = sorted(laid_out(tmp_path, layout).rglob("*"))
    only = ["*.from_array/*/*", "*.as_tensor/*/*", "*.frombuffer/*/*", "*.data/*/*"]
    result = run(environment, tmp_path, only=only)
    assert "early-release" not in result.rules
    assert passed_by_role(result)["consumer"] >= 300
    assert passed_by_role(result)["producer"] >= 50
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    ("missing", "package"),
    [
        ("TorchSharp.dll", "TorchSharp-cpu"),
        ("libtorch_cpu.so", "libtorch-cpu-linux-x64 2.10.0"),
        ("libLibTorchSharp.so", "the package TorchSharp "),
    ],
)
def test_a_missing_file_is_named_with_its_package(environment, missing, package, tmp_path):
    (laid_out(tmp_path, PUBLISHED) / missing).unlink()
    result = run(environment, tmp_path)
    assert result.status == 3
    assert f"there is no {missing}" in result.err
    assert package in result.err


def test_another_libtorch_is_refused(environment, tmp_path):
    libtorch = laid_out(tmp_path, PUBLISHED) / "libtorch_cpu.so"
    libtorch.unlink()
    libtorch.symlink_to(managed.library_of("dotnet-10.0"))
    result = run(environment, tmp_path)
    assert result.status == 3
    assert "its libtorch is 2.14." in result.err
    assert "libtorch-cpu-linux-x64 2.10.0" in result.err
