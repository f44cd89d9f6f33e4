"""Each way of installing gives a program that needs neither the checkout nor its toolchain."""

import re
import shutil
import subprocess
import tarfile

import pytest
from installing import call, make_venv

import cli
import planted_suite

SYSTEM_PATH = {"PATH": "/usr/bin:/bin"}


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


def newest_glibc_in(prefix):
    symbols = call("objdump", "--dynamic-syms", *binaries_in(prefix))
    return max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols)))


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


def run_without_a_compiler(venv, *command, cwd):
    env = {"PATH": str(venv / "bin")}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def test_the_wheel_stands_alone_on_glibc_2_28(wheel_venv, numpy_venv):
    assert_stands_alone(wheel_venv, numpy_venv)
    assert newest_glibc_in(wheel_venv) <= 28


def test_each_library_in_the_wheel_has_its_licence(wheel_venv):
    packages = {"dw": "elfutils", "elf": "elfutils", "z": "libzlib", "bz2": "bzip2"}
    packages |= {"lzma": "liblzma", "stdc++": "libstdcxx", "gcc_s": "libgcc"}
    bundled = [
        re.match(r"lib(.+?)\.so", file.name)[1]
        for file in wheel_venv.glob("lib/lifetime-check/*/*.so.*")
    ]
    assert "dw" in bundled
    for name in (*bundled, "fmt", "nlohmann_json"):
        texts = wheel_venv.glob(f"share/licenses/lifetime-check/{packages.get(name, name)}/*")
        assert max(text.stat().st_size for text in texts) > 500, name


def test_the_wheel_checks_an_example(wheel_venv, tmp_path):
    example, python = cli.ROOT / "examples/c-api", wheel_venv / "bin/python"
    call(
        "cmake",
        "-GNinja",
        "-S",
        example,
        "-B",
        tmp_path,
        "-DFAULT=ON",
        f"-DPython_EXECUTABLE={python}",
    )
    call("cmake", "--build", tmp_path)
    shutil.copy(example / "checks.py", tmp_path)
    done = run_without_a_compiler(wheel_venv, "lifetime-check", "run", "checks.py", cwd=tmp_path)
    assert (done.returncode, "error[owner-leak] checks: check_dot" in done.stdout) == (1, True)
    (tmp_path / "lifetime-check.toml").write_text('targets = ["reference"]')
    assert "1 passed" in run_without_a_compiler(wheel_venv, "pytest", cwd=tmp_path).stdout


@pytest.mark.parametrize("options", [pytest.param((), marks=pytest.mark.slow), ("-n", "2")])
def test_the_wheel_finds_exactly_the_leaking_tests(wheel_venv, tmp_path, options):
    planted_suite.build_extension(wheel_venv / "bin/python", tmp_path)
    planted_suite.copy_to(tmp_path)
    command = ("pytest", *planted_suite.OPTIONS, *options)
    done = run_without_a_compiler(wheel_venv, *command, cwd=tmp_path)
    planted_suite.assert_exactly_the_faults_fail(done.stdout, tmp_path)


def test_the_action_takes_the_wheel(wheel, tmp_path):
    inputs = dict.fromkeys(("INPUT_OPTIONS", "INPUT_PYTHON", "INPUT_BASELINE"), "")
    inputs |= {"INPUT_TARGETS": "reference", "INPUT_REPORTS": ".", "INPUT_WHEEL": wheel}
    files = {"GITHUB_STEP_SUMMARY": "summary", "GITHUB_OUTPUT": "output", "RUNNER_TEMP": tmp_path}
    output = call(cli.ROOT / "ci/action/run", cwd=tmp_path, env=cli.environment(inputs | files))
    assert "passed: 0 errors" in output
    assert list(tmp_path.glob("tmp.*/bin/lifetime-check"))


@pytest.mark.slow
def test_the_conda_recipe_builds_and_passes_its_tests(tmp_path):
    call(cli.ROOT / "tools/build-conda-package", tmp_path)
    assert list(tmp_path.glob("linux-*/lifetime-check-*.conda"))


@pytest.mark.slow
def test_pip_installs_from_a_git_url(tmp_path, checkout, numpy_venv):
    venv = make_venv(tmp_path / "venv", f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    assert_stands_alone(venv, numpy_venv)


def test_the_build_needs_no_newer_glibc_than_the_manual_says():
    if "conda" not in call("g++", "--version"):
        pytest.skip("a system compiler builds for that system's glibc")
    stated = re.search(
        r"toolchain needs glibc 2\.(\d+)", (cli.ROOT / "docs/reference.md").read_text()
    )[1]
    assert newest_glibc_in(cli.BUILD) == int(stated)
