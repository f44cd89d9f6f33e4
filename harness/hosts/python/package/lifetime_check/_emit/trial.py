"""Runs the scripts that a finding could have, until one fails as the finding says."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lifetime_check import _targets
from lifetime_check._emit.check import Check
from lifetime_check._emit.finding import Finding, Inexpressible
from lifetime_check._emit.rules import check_for
from lifetime_check._emit.script import script_of
from lifetime_check._emit.steps import Choices, Steps, Target

_TIME_LIMIT = 300
# The legacy struct makes the shortest script, and works on the most releases.
_LOOK_ORDER = ("dlpack-object-legacy", "dlpack-legacy", "dlpack-object-versioned", "buffer")


def _load(finding: Finding) -> Target:
    adapter = _targets.load(*finding.target)
    kind, subject, _, make = finding.target
    files = [m for name, m in sys.modules.items() if name.startswith("lifetime_check_adapter_")]
    namespace = next(vars(m) for m in files if m.__file__ == subject) if kind == "file" else {}
    if not make or not any(step.verb == "make" for step in finding.steps):
        return Target(adapter, namespace, None, False)
    maker = _targets.find_function(make)
    return Target(adapter, namespace, maker, type(maker()).__name__ == "PyCapsule")


def _choices(finding: Finding, target: Target) -> Iterator[Choices]:
    exports = [e for e in target.adapter.entries if not e.imports and e.path != "arrow"]
    looks = sorted(
        (entry for entry in exports if entry.path != "dlpack-exchange" or len(exports) == 1),
        key=lambda entry: (
            entry.function != finding.function,
            finding.tensor.read_only and entry.path.endswith("legacy"),
            (*_LOOK_ORDER, entry.path).index(entry.path),
        ),
    )
    first = Choices(looks[0] if looks else None)
    yield first
    yield from map(Choices, looks[1:])
    if not finding.tensor.read_only and finding.tensor.major_version == 1:
        yield first._replace(asks_for_legacy=True)
    yield first._replace(counts_references=True)
    yield first._replace(uses_counter=True)
    yield first._replace(outlasts_refusals=True)


def _environment(script: str, added_folders: list[str]) -> dict[str, str]:
    """The script finds a library that lies beside the adapter, or in the current folder."""
    folders = []
    for name in re.findall(r"^(?:import|from) (\w+)", script, re.MULTILINE):
        file = Path(getattr(sys.modules.get(name), "__file__", None) or "/")
        folder = file.parent.parent if file.stem == "__init__" else file.parent
        folders += [str(folder)] if folder in map(Path, added_folders) else []
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), *folders]))
    return {**os.environ, "PYTHONPATH": path}


def _why_not_shown(script: str, check: Check, environment: dict[str, str]) -> str:
    """Runs the script; empty if it fails as the finding says."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "reproduction.py")
        file.write_text(script, encoding="utf-8")
        with subprocess.Popen(
            [sys.executable, file],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as child:
            try:
                out, err = child.communicate(timeout=_TIME_LIMIT)
            except subprocess.TimeoutExpired:
                child.kill()
                raise Inexpressible(f"its script does not end within {_TIME_LIMIT} s") from None
    if child.returncode == 0:
        return "its script passes, so the fault needs something that only the harness does"
    if child.returncode < 0:
        name = f"signal {-child.returncode}"
        with contextlib.suppress(ValueError):
            name = signal.Signals(-child.returncode).name
        return f"its script dies of {name} before it can compare"
    pattern = rf"{re.escape(check.label)}: expected (.*), observed (.*)\n\Z"
    compared = re.search(pattern, out)
    if compared and compared[1] != compared[2] and check.shows_fault(compared[1], compared[2]):
        return ""
    last = (compared[0] if compared else err or out).strip().rpartition("\n")[2]
    return f"its script fails for another reason ({last[:200]})"


def failing_script(finding: Finding) -> str:
    # The scripts inherit this.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    searched = list(sys.path)
    target = _load(finding)
    added_folders = [folder for folder in sys.path if folder not in searched]
    reasons: dict[str, str] = {}
    for choices in _choices(finding, target):
        steps = Steps(finding, target, choices)
        check = check_for(steps)
        script = script_of(steps, check)
        if script not in reasons:
            reasons[script] = _why_not_shown(script, check, _environment(script, added_folders))
            if not reasons[script]:
                return script
    raise Inexpressible(next(iter(reasons.values())))
