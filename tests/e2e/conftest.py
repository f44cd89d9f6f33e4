import functools
import subprocess
import sys
import textwrap

import pytest

import cli
import planted_suite


@pytest.fixture
def planted():
    """Runs the planted Python library with one fault or quirk, on the plainer cases by default."""

    def run(name, *arguments, only=("*/vector", "*/drop/*", "*/read/*"), target=None):
        folder = cli.ROOT / "tests/planted"
        env = {
            "PLANTED": name,
            "PLANTED_LIBRARY": cli.BUILD / "tests/libplanted_native.so",
            "PYTHONPATH": folder,
        }
        target = target or folder / "planted_adapter.py"
        return cli.run(target, "--python", sys.executable, *arguments, only=only, env=env)

    return run


@pytest.fixture
def write(tmp_path):
    """Writes an indented text into the test's folder."""

    def write_file(name, contents):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(contents).lstrip("\n"), encoding="utf-8")
        return file

    return write_file


@pytest.fixture
def release(tmp_path):
    """Runs NumPy with the faults that capital keywords choose; see changing_adapter.py."""

    def run(*arguments, only=(), **faults):
        adapter = cli.ROOT / "tests/planted/changing_adapter.py"
        options = ("--python", sys.executable, "--iterations", 500)
        return cli.run(adapter, *options, *arguments, only=only, env=faults, cwd=tmp_path)

    return run


@pytest.fixture(scope="session")
def c_adapter(tmp_path_factory):
    """Builds an adapter of tests/planted with the given compiler options."""

    @functools.cache
    def build(*options, compiler="gcc", name="c_adapter"):
        plugin = tmp_path_factory.mktemp("plugin") / f"{name}.so"
        source = cli.ROOT / f"tests/planted/{name}.c"
        common = ("-shared", "-fPIC", "-g", "-Wall", "-Werror", f"-I{cli.BUILD}/include")
        subprocess.run([compiler, *common, *options, source, "-o", plugin], check=True)
        return plugin

    return build


@pytest.fixture(scope="session")
def extension(tmp_path_factory):
    """The folder that has tests/planted/extension.c as a module."""
    folder = tmp_path_factory.mktemp("extension")
    planted_suite.build_extension(sys.executable, folder, "extension")
    return folder


@pytest.fixture(scope="session")
def faults(tmp_path_factory):
    """The folder that has tests/planted/faults.c as a module."""
    folder = tmp_path_factory.mktemp("faults")
    planted_suite.build_extension(sys.executable, folder)
    return folder


@pytest.fixture
def suite(faults, write, tmp_path):
    """Runs pytest on a file of tests that can call the module `faults`."""

    def run(source, *options, **variables):
        write("test_mine.py", "import faults, os, pytest\n" + textwrap.dedent(source))
        return cli.run_pytest(tmp_path, *options, path=[faults], **variables)

    return run


@pytest.fixture(scope="session")
def denying(tmp_path_factory):
    """A program that runs a command without one system call; see tests/planted/denying.c."""
    program = tmp_path_factory.mktemp("denying") / "denying"
    subprocess.run(["gcc", cli.ROOT / "tests/planted/denying.c", "-o", program], check=True)
    return program


@pytest.fixture
def unruly(c_adapter):
    """Runs tests/planted/unruly_adapter.c with one of its habits."""

    def run(habit, *arguments, **options):
        return cli.run(c_adapter(name="unruly_adapter"), "--lib", habit, *arguments, **options)

    return run


@pytest.fixture
def module(write, tmp_path):
    """Checks a module `mine`, or a function of it, that has this source."""

    def run(source, *arguments, function="", **options):
        write("mine.py", source)
        target = f"python:mine:{function}" if function else "python:mine"
        return cli.run(target, "--python", sys.executable, *arguments, cwd=tmp_path, **options)

    return run


@pytest.fixture
def numpy_that_reexports():
    """Older releases import as read-only, and cannot export such an array."""
    pytest.importorskip("numpy", minversion="2.2.5")
