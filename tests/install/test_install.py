"""Each way of installing gives a program that needs neither the checkout nor its toolchain."""

import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

import cli
import planted_suite

SYSTEM_PATH = {"PATH": "/usr/bin:/bin"}


def call(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_venv(folder, *packages):
    call(sys.executable, "-m", "venv", folder)
    pip(folder, "install", *packages)
    return folder


def pip(venv, *arguments):
    # Optimising would double the time of a build that is tested only for where it puts its files.
    defines = {"SKBUILD_CMAKE_DEFINE": "CMAKE_CXX_FLAGS_RELEASE=-O0"}
    call(venv / "bin/python", "-m", "pip", *arguments, env=os.environ | defines)


@pytest.fixture(scope="module")
def numpy_venv(tmp_path_factory):
    return make_venv(tmp_path_factory.mktemp("numpy"), "numpy")


@pytest.fixture
def checkout(tmp_path):
    """A repository with the working tree's files."""
    folder = tmp_path / "checkout"
    files = call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=cli.ROOT)
    for name in files.splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(cli.ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org")
    call(*git, "init")
    call(*git, "add", ".")
    call(*git, "commit", "--message", "The working tree")
    return folder


def binaries_in(prefix):
    return [*prefix.glob("bin/lifetime-check*"), *prefix.glob("lib/lifetime-check/**/*.so")]


def assert_stands_alone(prefix, numpy_venv):
    for binary in binaries_in(prefix):
        libraries = call("ldd", binary, env=SYSTEM_PATH)
        assert "not found" not in libraries
        assert f"{cli.ROOT}/" not in libraries
    program, away = prefix / "bin/lifetime-check", {"env": SYSTEM_PATH, "cwd": "/"}
    assert "passed: 0 errors" in call(program, "run", "reference", **away)
    python = ("--python", numpy_venv / "bin/python", "--filter", "*/vector")
    assert "passed: 0 errors" in call(program, "run", "numpy", *python, **away)
    assert "allocations=" in call(program, "bench", "--benchmark_min_time=0.001", **away)
    assert (prefix / "include/lifetime_check/adapter.hpp").exists()


def test_cmake_install_can_be_moved(tmp_path, numpy_venv):
    call("cmake", "--install", cli.BUILD, "--prefix", tmp_path / "first")
    assert_stands_alone((tmp_path / "first").rename(tmp_path / "moved here"), numpy_venv)


def test_the_archive_unpacks_anywhere(tmp_path, numpy_venv):
    call("cpack", "--config", cli.BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (archive,) = tmp_path.glob("*.tar.gz")
    with tarfile.open(archive) as contents:
        (top,) = {name.partition("/")[0] for name in contents.getnames()}
    call("tar", "-xf", archive, "-C", tmp_path)
    assert_stands_alone(tmp_path / top, numpy_venv)


def test_the_wheel_carries_the_pytest_plugin(tmp_path, checkout, numpy_venv):
    venv = make_venv(tmp_path / "venv", "pytest", "numpy")
    pip(venv, "wheel", checkout, "--wheel-dir", tmp_path)
    shutil.rmtree(checkout)
    (wheel,) = tmp_path.glob("lifetime_check-*-py3-none-linux_*.whl")
    pip(venv, "install", wheel)
    assert_stands_alone(venv, numpy_venv)
    project = tmp_path / "project"
    project.mkdir()
    (project / "lifetime-check.toml").write_text('targets = ["reference"]')
    assert "1 passed" in call(venv / "bin/pytest", cwd=project, env=SYSTEM_PATH)

    planted_suite.build_extension(venv / "bin/python", project)
    planted_suite.copy_to(project)
    command = [venv / "bin/pytest", "--lifetimes", "-k", "small_block or raises"]
    done = subprocess.run(command, cwd=project, env=SYSTEM_PATH, capture_output=True, check=False)
    assert b"3 checked: 2 clean, 1 leaking" in done.stdout
    assert b"extension.c:" in done.stdout


@pytest.mark.slow
def test_pip_installs_from_a_git_url(tmp_path, checkout, numpy_venv):
    venv = make_venv(tmp_path / "venv", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert_stands_alone(venv, numpy_venv)


def test_the_build_needs_no_newer_glibc_than_the_readme_says():
    if "conda" not in call("g++", "--version"):
        pytest.skip("a system compiler builds for that system's glibc")
    stated = re.search(r"glibc 2\.(\d+)", (cli.ROOT / "README.md").read_text())[1]
    symbols = call("objdump", "--dynamic-syms", *binaries_in(cli.BUILD))
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) == int(stated)
