"""Installs a release with its own tests under build/recall, and runs them."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import shutil
import signal
import subprocess
import tarfile
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from running import PROGRAM, ROOT

HOME = ROOT / "build/recall"
PLUGIN = Path(PROGRAM).parents[1] / "lib/lifetime-check/pytest"
INTERPRETERS = {"3.12": "python=3.12", "3.10": "python=3.10", "3.13t": "python=3.13=*_cp313t"}
# The first release of each project with a wheel for Python 3.12. Older ones get 3.10.
FIRST_FOR_312 = {"pillow": (10, 1)}
# What the tests import, other than pytest.
NEEDS = {
    "multidict": ["pytest-cov==6.2.1", "typing-extensions"],
    "msgspec": ["attrs==23.2.0", "msgpack==1.1.0", "typing-extensions==4.12.2"],
    "pillow": ["numpy==1.26.4", "packaging", "pytest-timeout==2.4.0"],
    "lxml": [],
    "numpy": ["hypothesis==6.135.0", "meson==1.8.2", "ninja"],
    "nanobind": ["numpy==2.3.2"],
}
PACKAGES = {"pillow": "PIL"}
MOST_SECONDS = 900
MOST_BYTES = 8 << 30


class Outcome(NamedTuple):
    status: int
    # The CPU time of all processes.
    seconds: float
    output: str


def call(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def interpreter(version: str) -> Path:
    prefix = HOME / f"python-{version}"
    if not (prefix / "bin/pytest").exists():
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), "micromamba")
        channel = ("--override-channels", "--channel", "conda-forge")
        call(conda, "create", "--yes", "--prefix", prefix, *channel, INTERPRETERS[version], "pip")
        call(prefix / "bin/python", "-m", "pip", "install", "pytest==8.3.5")
    return prefix / "bin/python"


def default_python(project: str, version: str) -> str:
    numbers = tuple(map(int, version.split(".")[:2]))
    return "3.12" if numbers >= FIRST_FOR_312.get(project, ()) else "3.10"


def install_into(folder: Path, python: str, *requirements: str) -> Path:
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        if requirements:
            options = ("--no-compile", "--prefer-binary", "--target", partial)
            call(interpreter(python), "-m", "pip", "install", *options, *requirements)
        partial.rename(folder)
    return folder


class Release(NamedTuple):
    project: str
    version: str
    python: str

    @property
    def home(self) -> Path:
        return HOME / "-".join(self)

    @property
    def source(self) -> Path:
        folder = self.home / "source"
        if not folder.exists():
            self.home.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.home) as temporary:
                options = ("--no-deps", "--no-binary", self.project, "--dest", temporary)
                requirement = f"{self.project}=={self.version}"
                call(interpreter(self.python), "-m", "pip", "download", *options, requirement)
                with tarfile.open(next(Path(temporary).glob("*.tar.gz"))) as archive:
                    archive.extractall(temporary, filter="data")
                next(path for path in Path(temporary).iterdir() if path.is_dir()).rename(folder)
        return folder

    @property
    def site(self) -> Path:
        if self.project == "nanobind":
            return self.home / "compiled/tests"
        return install_into(self.home / "site", self.python, f"{self.project}=={self.version}")

    def prepare(self, tests: Sequence[str]) -> tuple[Path, Path]:
        """The folder to run in, and that of the tests."""
        if self.project == "nanobind":
            self.compile_modules_for(tests)
            return self.site, self.site
        if self.project == "numpy":
            return self.site, self.site / "numpy/_core/tests"
        if self.project == "lxml":
            folder = self.site / "lxml/tests"
            if not (folder / "__init__.py").exists():
                shutil.copytree(self.source / "src/lxml/tests", folder, dirs_exist_ok=True)
            return self.site, folder
        # A package beside the tests would hide the wheel's.
        shutil.rmtree(self.source / self.project, ignore_errors=True)
        folders = (self.source / name for name in ("tests/unit", "tests", "Tests"))
        return self.source, next(filter(Path.exists, folders))

    def compile_modules_for(self, tests: Sequence[str]) -> None:
        build = self.site.parent
        if not (build / "build.ninja").exists():
            options = (
                f"-DPython_EXECUTABLE={interpreter(self.python)}",
                f"-DNB_TEST_FREE_THREADED={self.python.endswith('t')}",
                "-DNB_TEST=ON",
                # Quick to compile, with lines, and without the checks of a debug build.
                "-DCMAKE_BUILD_TYPE=RelWithDebInfo",
                "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-g1 -DNDEBUG",
            )
            call("cmake", "-S", self.source, "-B", build, "-G", "Ninja", *options)
        files = {Path(test.partition("::")[0]) for test in tests}
        modules = [f"{file.stem}_ext" for file in files]
        call("cmake", "--build", build, "--parallel", 1, "--target", *modules)
        for file in (self.source / "tests").glob("*.py"):
            shutil.copy(file, self.site)

    def checking(self, tests: Sequence[str]) -> list[str]:
        """The options of a run of lifetime-check."""
        modules = [PACKAGES.get(self.project, self.project)]
        if self.project == "nanobind":
            modules = sorted({f"{Path(test.partition('::')[0]).stem}_ext" for test in tests})
        options = [f"--lifetimes-module={name}" for name in modules]
        return ["-p", "pytest_lifetime_check", *options]

    def run(
        self,
        tests: Sequence[str],
        options: Sequence[str] = (),
        *,
        under: Sequence[str] = (),
        paths: Sequence[Path] = (PLUGIN,),
        variables: Mapping[str, str] | None = None,
        most_bytes: int = MOST_BYTES,
    ) -> Outcome:
        """Runs pytest on tests that are named from the release's folder of tests."""
        start, folder = self.prepare(tests)
        needs = install_into(
            HOME / f"needs-{self.project}-{self.python}", self.python, *NEEDS[self.project]
        )
        python = interpreter(self.python)
        environment = {
            **os.environ,
            "PATH": os.pathsep.join((str(needs / "bin"), str(python.parent), os.environ["PATH"])),
            "PYTHONPATH": os.pathsep.join(map(str, (self.site, needs, *paths))),
            "PYTHONDONTWRITEBYTECODE": "",
            "OMP_NUM_THREADS": "1",
            **(variables or {}),
        }
        # Without an ini file of its own, a suite would get that of this repository.
        if not any((start / name).exists() for name in ("setup.cfg", "pyproject.toml")):
            (start / "pytest.ini").touch()
        command = [*under, str(python), "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        command += ["-o", "addopts=", f"--rootdir={start}", f"--confcutdir={start}", *options]
        command += [os.path.normpath(folder.relative_to(start) / test) for test in tests]
        return run_to_the_end(command, start, environment, most_bytes)


def run_to_the_end(
    command: list[str], folder: Path, environment: dict[str, str], most_bytes: int
) -> Outcome:
    # The process that judges leaves its parent, and its time counts too.
    become_subreaper = 36
    ctypes.CDLL(None).prctl(become_subreaper, 1, 0, 0, 0)
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=output,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes)),
        )
        timer = threading.Timer(MOST_SECONDS, os.kill, (process.pid, signal.SIGKILL))
        timer.daemon = True
        timer.start()
        seconds = 0.0
        with contextlib.suppress(ChildProcessError):
            while True:
                child, status, usage = os.wait4(-1, 0)
                seconds += usage.ru_utime + usage.ru_stime
                if child == process.pid:
                    process.returncode = os.waitstatus_to_exitcode(status)
        timer.cancel()
        output.seek(0)
        return Outcome(process.returncode, seconds, output.read().decode(errors="replace"))
