"""The releases of the native targets, as "TARGET-VERSION", and one default run of each."""

import functools
import shutil
import subprocess

from environments import INSTALLED, framework_of, python_of

import cli

PLUG_INS = {"aten": "aten_adapter", "torch-stable": "stable_adapter"}


def environment_of(release):
    target = framework_of(release)
    return release if target == "mxnet" else "torch" + release.removeprefix(target)


@functools.cache
def configured(environment):
    folder = cli.ROOT / "build/compiled" / environment
    options = [
        f"-Dlifetime-check_DIR={cli.BUILD}/lib/cmake/lifetime-check",
        f"-DCMAKE_CXX_COMPILER={shutil.which('g++')}",
    ]
    if framework_of(environment) == "torch":
        options.append(f"-DLIBTORCH={INSTALLED / environment}")
    source = cli.ROOT / "tests/frameworks/compiled"
    subprocess.run(["cmake", "-GNinja", "-S", source, "-B", folder, *options], check=True)
    return folder


@functools.cache
def compiled(environment, name):
    """Builds one library of compiled/CMakeLists.txt, and returns its file."""
    subprocess.run(["cmake", "--build", configured(environment), "--target", name], check=True)
    return configured(environment) / f"{name}.so"


def arguments_of(release):
    target, environment = framework_of(release), environment_of(release)
    if target in PLUG_INS:
        return [compiled(environment, PLUG_INS[target])]
    return [target, "--python", python_of(environment)]


@functools.cache
def native_run(release):
    result = cli.run(*arguments_of(release), "--verbose")
    assert result.status in (0, 1), result.out + result.err
    return result
