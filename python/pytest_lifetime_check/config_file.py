"""Collects lifetime-check.toml as one test, which runs the check."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pytest_lifetime_check.program import (
    CONFIG_NAME,
    ProgramError,
    home_of,
    options_for_run,
    run_program,
)


class Verdict(pytest.Item):
    def runtest(self) -> None:
        try:
            options = options_for_run(self.config)
            done = run_program(self.config, "run", "--config", self.path, *options)
        except (ProgramError, ValueError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if done.returncode:
            pytest.fail(f"exit status {done.returncode}\n{done.stdout}{done.stderr}", pytrace=False)
        self.add_report_section("call", "lifetime-check", done.stdout)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class ConfigFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        verdict = Verdict.from_parent(self, name="verdict")
        verdict.add_marker(pytest.mark.lifetimes(False))
        yield verdict


class ConfigCollection:
    """A run of whole folders also takes the config beside the ini file."""

    def __init__(self, config: pytest.Config) -> None:
        self._is_left_out = False
        file = home_of(config) / CONFIG_NAME
        if not file.is_file():
            return

        def places(words: list[str]) -> list[Path]:
            start = config.invocation_params.dir
            return [(start / word.partition("::")[0]).resolve() for word in words]

        def covers(paths: list[Path]) -> bool:
            return any(file.resolve().is_relative_to(path) for path in paths)

        chosen = places(config.args)
        if covers(chosen) or covers(places(config.getoption("ignore", None) or [])):
            return
        is_named = bool(config.getoption("file_or_dir", None))
        if is_named and not all(path.is_dir() for path in chosen):
            self._is_left_out = True
        else:
            config.args.append(str(file))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> ConfigFile | None:
        if file_path.name != CONFIG_NAME:
            return None
        return ConfigFile.from_parent(parent, path=file_path)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._is_left_out:
            terminalreporter.line(f"{CONFIG_NAME} was not checked; name it too, or name a folder")
