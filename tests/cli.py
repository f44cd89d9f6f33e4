"""Runs the built command as a user would. $LIFETIME_CHECK names another build or installation."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("LIFETIME_CHECK", ROOT / "build/release/bin/lifetime-check"))
BUILD = PROGRAM.parent.parent


@dataclass
class Result:
    status: int
    out: str
    err: str
    report: dict | None = None

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def keys(self):
        """Each finding as "SEVERITY RULE ROLE FUNCTION"."""
        parts = ("severity", "rule", "role", "function")
        return {" ".join(finding[part] for part in parts) for finding in self.findings}

    @property
    def rules(self):
        return {finding["rule"] for finding in self.findings}

    @property
    def not_checked(self):
        """The count in the last lines, which every report shares."""
        count = self.report["summary"]["not_checked"]
        assert f"; {count:,} not checked in full;" in self.out
        return count

    def only(self, **fields):
        """The one finding that has these fields."""
        found = [finding for finding in self.findings if fields.items() <= finding.items()]
        assert len(found) == 1, self.out + self.err
        return found[0]


def environment(extra=None):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GITHUB_") and name != "NO_COLOR"
    }
    # ONNX Runtime would report each run, and Rust spend a tenth of a second on each refusal.
    inherited |= {"ORT_DISABLE_TELEMETRY": "1", "RUST_BACKTRACE": "0"}
    return inherited | {name: str(value) for name, value in (extra or {}).items()}


def command(*arguments, env=None, cwd=None, timeout=900, **options):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        env=environment(env),
        cwd=cwd or BUILD,
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
        check=False,
        **options,
    )
    return Result(done.returncode, done.stdout, done.stderr)


def run(*arguments, only=(), **options):
    """`lifetime-check run`, with its JSON report. `only` holds globs for --filter."""
    filters = [word for glob in only for word in ("--filter", glob)]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        result = command("run", *arguments, *filters, "--json", report, **options)
        if report.exists():
            result.report = json.loads(report.read_text(encoding="utf-8"))
    return result


def run_printed(line, **options):
    """Runs a command line that the tool has printed."""
    program, *arguments = shlex.split(line)
    assert program == "lifetime-check"
    return command(*arguments, **options)


def pytest_environment(path=(), **variables):
    """It has the plugin of the build tree. `path` holds more folders for PYTHONPATH."""
    folders = os.pathsep.join(map(str, (BUILD / "lib/lifetime-check/pytest", *path)))
    return environment({"PYTHONPATH": folders, "PYTEST_ADDOPTS": "", "COLUMNS": 200} | variables)


def run_pytest(folder, *options, python=sys.executable, path=(), **variables):
    env = pytest_environment(path, **variables)
    words = [python, "-m", "pytest", "-p", "pytest_lifetime_check", *map(str, options)]
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True, check=False)
    return Result(done.returncode, done.stdout, done.stderr)


def essence(report):
    """What two runs of one target must agree on."""
    fields = ("rule", "severity", "role", "function", "trigger", "case", "failing_cases")
    findings = [[finding[field] for field in fields] for finding in report["findings"]]
    return findings, [(case["id"], case["status"]) for case in report["cases"]]


def save(report, file):
    file.write_text(json.dumps(report), encoding="utf-8")
    return file
