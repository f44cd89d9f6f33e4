"""Compiles for, and runs in, the JVM and .NET environments that ci/frameworks installs."""

import functools
import os
import subprocess

from environments import INSTALLED, framework_of, report_of

import cli

PARTS = cli.BUILD / "lib/lifetime-check"
PLANTED = cli.ROOT / "tests/planted"


def is_jvm(environment):
    return framework_of(environment) == "javacpp"


def home_of(environment):
    return INSTALLED / environment / ("lib/jvm" if is_jvm(environment) else "lib/dotnet")


def library_of(environment):
    return INSTALLED / environment / ("jars" if is_jvm(environment) else "lib/libtorch_cpu.so")


def variables_of(environment):
    return {"JAVA_HOME" if is_jvm(environment) else "DOTNET_ROOT": home_of(environment)}


def run(environment, target, *arguments, planted="", env=None, **options):
    env = variables_of(environment) | {"PLANTED": planted} | (env or {})
    return cli.run(
        target, "--lib", library_of(environment), "--verbose", *arguments, env=env, **options
    )


@functools.cache
def default_run(environment):
    result = run(environment, framework_of(environment))
    assert result.status in (0, 1), result.out + result.err
    report_of(environment).parent.mkdir(exist_ok=True)
    cli.save(result.report, report_of(environment))
    return result


def statuses(result):
    """By the last part of the case's id."""
    return {case["id"].rpartition("/")[2]: case["status"] for case in result.report["cases"]}


def assert_only_closing_is_excused(result, export):
    """For an export that is documented to end with its tensor, and keeps nothing alive."""
    fields = {"rule": "dangling-export", "role": "producer", "function": export}
    lifecycles = {
        severity: {
            case.split("/")[2] for case in result.only(severity=severity, **fields)["failing_cases"]
        }
        for severity in ("error", "warning")
    }
    assert lifecycles["error"] == {"own-export-collected"}
    assert {"own-export-outlives", "own-export-scope"} <= lifecycles["warning"]


def javac(environment, classes, *arguments):
    """With every lint but the one for jars that other jars' manifests name."""
    options = ("-Xlint:all,-path", "-Werror", "-cp", f"{library_of(environment)}/*", "-d", classes)
    subprocess.run([home_of(environment) / "bin/javac", *options, *arguments], check=True)


def make_jar(environment, jar, *sources):
    classes = jar.with_suffix("")
    javac(environment, classes, PARTS / "jvm/lifetimecheck/Adapter.java", *sources)
    subprocess.run([home_of(environment) / "bin/jar", "cf", jar, "-C", classes, "."], check=True)
    return jar


def dotnet(environment, *arguments, env=None):
    quiet = {
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "DOTNET_LTTNG": "0",
    }
    command = [home_of(environment) / "dotnet", *arguments]
    subprocess.run(command, env=os.environ | quiet | (env or {}), check=True)


def make_assembly(environment, assembly, *sources, kind="library", analyzed=False):
    home = home_of(environment)
    (sdk,) = home.glob("sdk/*")
    options = ["-nologo", "-unsafe", "-nullable", "-optimize", "-warn:9999", "-warnaserror"]
    options += [f"-r:{file}" for file in home.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll")]
    # As in every project: a library may have been built for an older .NET.
    options.append("-nowarn:CS1701")
    if analyzed:
        analyzers = sdk / "Sdks/Microsoft.NET.Sdk/analyzers"
        options += [
            # It asks for the version that a project file would add.
            "-nowarn:CA1016",
            f"-analyzer:{analyzers}/Microsoft.CodeAnalysis.NetAnalyzers.dll",
            f"-analyzer:{analyzers}/Microsoft.CodeAnalysis.CSharp.NetAnalyzers.dll",
            f"-analyzerconfig:{analyzers}/build/config/analysislevel_10_recommended.globalconfig",
        ]
    compiler = sdk / "Roslyn/bincore/csc.dll"
    dotnet(environment, compiler, *options, f"-target:{kind}", f"-out:{assembly}", *sources)
    return assembly
