"""Finds and runs the lifetime-check command."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytest

CONFIG_NAME = "lifetime-check.toml"
_OPTIONS = ("lifetime_check_options", "more options for `lifetime-check run`")


class ProgramError(Exception):
    pass


def _default_program() -> str:
    """The one that came with this plugin, even if its environment is not active."""
    # In a build tree or an archive, the plugin is in lib/lifetime-check/pytest.
    beside = os.path.join(os.path.dirname(__file__), "../../../../bin")
    folders = [sysconfig.get_path("scripts")]
    if Path(__file__).parents[2].name == "lifetime-check":
        folders.insert(0, os.path.normpath(beside))
    return shutil.which("lifetime-check", path=os.pathsep.join(folders)) or "lifetime-check"


def add_program_options(parser: pytest.Parser) -> None:
    parser.getgroup("lifetime-check").addoption(
        "--lifetime-check", metavar="COMMAND", help="the lifetime-check program to run"
    )
    parser.addini(*_OPTIONS, type="args")


def wants_all_tests(config: pytest.Config) -> bool:
    return bool(config.option.lifetimes or config.option.lifetimes_update_baseline)


def options_for_run(config: pytest.Config) -> list[str]:
    try:
        return list(map(str, config.getini(_OPTIONS[0])))
    except TypeError:
        # pytest's own TOML tables take either a list or a string for an option, never both.
        config._parser.addini(*_OPTIONS)
        return shlex.split(config.getini(_OPTIONS[0]))


def home_of(config: pytest.Config) -> Path:
    """What relative paths in the ini file start from."""
    return config.inipath.parent if config.inipath else config.rootpath


def run_program(
    config: pytest.Config, *arguments: object, feed: str = ""
) -> subprocess.CompletedProcess[str]:
    program = config.option.lifetime_check or _default_program()
    if os.sep in program:
        program = config.invocation_params.dir / program
    try:
        return subprocess.run(
            [program, *map(str, arguments)],
            input=feed,
            cwd=home_of(config),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise ProgramError(
            f"cannot run {program}: {error.strerror}; name it with --lifetime-check"
        ) from None


def ask_about(
    config: pytest.Config,
    tests: list[dict[str, Any]],
    update: bool = False,
    present: Sequence[str] = (),
    scopes: Sequence[str] = (),
) -> Any:
    """Compares checked tests with the baseline; tools/cli/suite.cpp answers."""
    options = ["--update-baseline"] * update
    if named := config.option.lifetimes_baseline:
        options.append(f"--baseline={config.invocation_params.dir / named}")
    # Encoding then replaces a lone surrogate, which JSON cannot have.
    feed = json.dumps({"tests": tests, "present": present, "scopes": scopes}, ensure_ascii=False)
    done = run_program(config, "pytest-plugin", *options, feed=feed)
    if done.returncode:
        raise ProgramError(done.stderr.strip().removeprefix("error: "))
    return json.loads(done.stdout)
