"""The targets of the JVM and .NET, on a machine that has neither."""

import re

import pytest

import cli


@pytest.mark.parametrize(
    ("target", "package"),
    [
        ("javacpp", "openjdk"),
        ("mine.jar", "openjdk"),
        ("dotnet", "dotnet-sdk"),
        ("torchsharp", "dotnet-sdk"),
        ("mine.dll", "dotnet-sdk"),
    ],
)
def test_a_missing_runtime_is_named_with_its_package(target, package, tmp_path):
    (tmp_path / "mine.jar").touch()
    (tmp_path / "mine.dll").touch()
    bare = {"PATH": tmp_path, "JAVA_HOME": "", "DOTNET_ROOT": ""}
    result = cli.command("run", target, env=bare, cwd=tmp_path)
    assert result.status == 3
    assert re.search(f"install .*{package}", result.err)


def test_the_targets_are_listed_all_the_same(tmp_path):
    listing = cli.command("list", env={"PATH": tmp_path}).out
    for target in ("javacpp", "dotnet", "torchsharp", "FILE.jar, FILE.dll"):
        assert f"\n  {target} " in listing
