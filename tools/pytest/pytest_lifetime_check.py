"""Collects lifetime-check.toml: a test per finding, and one for the verdict. See docs/ci.md."""

from __future__ import annotations

import json
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def _default_program() -> str:
    """The one that pip has installed with this plugin, even if its environment is not active."""
    return shutil.which("lifetime-check", path=sysconfig.get_path("scripts")) or "lifetime-check"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--lifetime-check",
        default=_default_program(),
        metavar="COMMAND",
        help="the lifetime-check program to run",
    )
    parser.addini("lifetime_check_options", "more options for `lifetime-check run`", default="")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != "lifetime-check.toml":
        return None
    return ConfigFile.from_parent(parent, path=file_path)


class Verdict(pytest.Item):
    def __init__(self, *, failure: str = "", excuse: str = "", **keywords: Any) -> None:
        super().__init__(**keywords)
        self.failure = failure
        self.excuse = excuse

    def runtest(self) -> None:
        if self.failure:
            pytest.fail(self.failure, pytrace=False)
        if self.excuse:
            pytest.xfail(self.excuse)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class ConfigFile(pytest.File):
    """The findings name the tests, so the check runs during collection."""

    def collect(self) -> Iterator[pytest.Item]:
        done, report = self._run()
        for finding in report.get("findings", []):
            yield self._test_of(finding, report["strict"])
        failure = f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
        yield Verdict.from_parent(self, name="verdict", failure=failure if done.returncode else "")

    def _run(self) -> tuple[subprocess.CompletedProcess[str], dict[str, Any]]:
        program = self.config.getoption("lifetime_check")
        options = shlex.split(self.config.getini("lifetime_check_options"))
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            command = [program, "run", "--config", self.path, "--json", report, *options]
            try:
                done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
            except OSError as error:
                raise self.CollectError(
                    f"cannot run {program}: {error.strerror}; name it with --lifetime-check"
                ) from None
            return done, json.loads(report.read_bytes()) if report.exists() else {}

    def _test_of(self, finding: dict[str, Any], strict: bool) -> pytest.Item:
        name = "{target}-{severity}-{rule}-{role}-{function}".format_map(finding)
        words = "{detail}\nwhen: {trigger}\nreplay: {replay}".format_map(finding)
        if finding["known"]:
            outcome = {"excuse": f"known: {finding.get('reason', 'in the baseline')}"}
        elif strict or finding["severity"] == "error":
            outcome = {"failure": words}
        else:
            outcome = {"excuse": f"warning: {finding['detail']}"}
        return Verdict.from_parent(self, name=name, **outcome)
