"""Runs the scripts that a finding could have, until one fails as the finding says."""

from __future__ import annotations

import os
import re
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from lifetime_check._emit.calls import CallScripts, is_about_a_call
from lifetime_check._emit.comparisons import comparison_for
from lifetime_check._emit.finding import Finding, Inexpressible
from lifetime_check._emit.library import PATHS, Choices, Library
from lifetime_check._emit.script import Script

_SECONDS = 300


class Candidate(NamedTuple):
    text: str
    # How the comparison's line starts, and whether its two sides show this very fault.
    label: str
    shows_fault: Callable[[str, str], bool] = lambda expected, observed: True


def _choices(library: Library) -> Iterator[Choices]:
    finding = library.finding
    read_only = any(tensor.read_only for tensor in finding.tensors)
    looks = sorted(
        (entry for entry in library.adapter.entries if not entry.imports and entry.path in PATHS),
        key=lambda entry: (
            entry.function != finding.function,
            read_only and PATHS[entry.path].form == "legacy",
            list(PATHS).index(entry.path),
        ),
    )
    first = Choices(looks[0] if looks else None)
    yield first
    yield from map(Choices, looks[1:])
    if not read_only and all(tensor.major_version == 1 for tensor in finding.tensors):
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


def _why_not_shown(candidate: Candidate, environment: dict[str, str]) -> str:
    """Runs the script; empty if it fails as the finding says."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "reproduction.py")
        file.write_text(candidate.text, encoding="utf-8")
        command = [sys.executable, str(file)]
        try:
            done = subprocess.run(command, env=environment, capture_output=True, timeout=_SECONDS)
        except subprocess.TimeoutExpired:
            raise Inexpressible(f"its script does not end within {_SECONDS} s") from None
    if done.returncode == 0:
        return "its script passes, so the fault needs something that only the harness does"
    if done.returncode < 0:
        name = {known.value: known.name for known in signal.Signals}.get(-done.returncode)
        return f"its script dies of {name or f'signal {-done.returncode}'} before it can compare"
    out, err = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
    compared = re.search(rf"{re.escape(candidate.label)}: expected (.*), observed (.*)\n\Z", out)
    if compared and compared[1] != compared[2] and candidate.shows_fault(compared[1], compared[2]):
        return ""
    last = (compared[0] if compared else err or out).strip().rpartition("\n")[2]
    return f"its script fails for another reason ({last[:200]})"


def _candidates(finding: Finding) -> Iterator[Candidate]:
    if is_about_a_call(finding):
        scripts = CallScripts(finding)
        yield from (Candidate(scripts.text_of(lines), label) for label, lines in scripts.drafts())
        return
    compare = comparison_for(finding.clause)
    library = Library(finding)
    for choices in _choices(library):
        library.choices = choices
        script = Script(library)
        compare(script)
        yield Candidate(script.text(), script.label, script.shows_fault)


def failing_script(finding: Finding) -> str:
    # The scripts inherit this.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    searched = list(sys.path)
    reasons: dict[str, str] = {}
    for candidate in _candidates(finding):
        text = candidate.text
        added_folders = [folder for folder in sys.path if folder not in searched]
        if text not in reasons:
            reasons[text] = _why_not_shown(candidate, _environment(text, added_folders))
            if not reasons[text]:
                return text
    raise Inexpressible(next(iter(reasons.values())))
