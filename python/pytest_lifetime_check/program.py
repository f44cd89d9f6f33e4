"""Finds and runs the lifetime-check command."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

import pytest

CONFIG_NAME = "lifetime-check.toml"
REPORT_FORMATS = ("json", "sarif", "markdown", "html")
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
    options = config.option
    is_idle = any(config.getoption(name, False) for name in ("collectonly", "setuponly", "help"))
    is_on = options.lifetimes or options.lifetimes_deep or options.lifetimes_update_baseline
    return bool(is_on) and not is_idle


def wants_report(config: pytest.Config) -> bool:
    return any(getattr(config.option, f"lifetimes_{name}") for name in REPORT_FORMATS)


def is_wanted(item: pytest.Item) -> bool:
    if marker := item.get_closest_marker("lifetimes"):
        is_on = marker.args[0] if marker.args else marker.kwargs.get("enabled", True)
        return bool(is_on) and not item.config.getoption("setuponly", False)
    return wants_all_tests(item.config)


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
    config: pytest.Config, *arguments: object, **streams: Any
) -> subprocess.CompletedProcess[str]:
    program = config.option.lifetime_check or _default_program()
    if os.sep in program:
        program = config.invocation_params.dir / program
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE} | streams
    try:
        return subprocess.run(
            [program, *map(str, arguments)],
            cwd=home_of(config),
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            check=False,
            **streams,
        )
    except OSError as error:
        raise ProgramError(
            f"cannot run {program}: {error.strerror}; name it with --lifetime-check"
        ) from None
