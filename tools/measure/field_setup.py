"""Installs what field.toml pins, under build/field."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import tomllib
from running import ROOT

FOLDER = ROOT / "build/field"
_TABLE = tomllib.loads(Path(__file__).with_name("field.toml").read_text(encoding="utf-8"))
SUITES: dict[str, dict[str, Any]] = _TABLE["suites"]


def _environment_of(name: str) -> str:
    return str(SUITES[name].get("environment", "wheels"))


def _pin_of(name: str) -> str:
    return f"{name}=={SUITES[name]['release']}"


def _create(prefix: Path, *packages: str) -> None:
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not program:
        raise SystemExit("field.py needs micromamba, mamba or conda on PATH")
    options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([program, "create", "--prefix", prefix, *options, *packages], check=True)


def python_for(name: str) -> Path:
    environment = _environment_of(name)
    lists = _TABLE["environments"][environment]
    own = [_pin_of(one) for one in SUITES if _environment_of(one) == environment]
    conda, pip = (lists[one] + own * (lists["suites"] == one) for one in ("conda", "pip"))
    prefix = FOLDER / environment
    python, stamp, wanted = prefix / "bin/python", prefix / "made-from.txt", "\n".join(conda + pip)
    if stamp.exists() and stamp.read_text() == wanted:
        return python
    if not (prefix / "conda-meta").exists() or lists["suites"] == "conda":
        _create(prefix, *conda)
    options = ["--quiet", "--no-compile", "--only-binary=:all:"]
    subprocess.run([python, "-m", "pip", "install", *options, *pip], check=True)
    stamp.write_text(wanted)
    return python


def _unpack_sdist(name: str, target: Path) -> None:
    """Without a build backend, pip gives up after unpacking, and so compiles nothing."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        options = ["--no-deps", "--no-binary=:all:", "--no-build-isolation", "--no-clean"]
        done = subprocess.run(
            [python_for(name), "-m", "pip", "download", *options, "-d", folder, _pin_of(name)],
            env=os.environ | {"TMPDIR": folder},
            capture_output=True,
            text=True,
            check=False,
        )
        if not (found := list(Path(folder).glob("pip-download-*/*/PKG-INFO"))):
            raise SystemExit(f"pip has no source of {_pin_of(name)}:\n{done.stderr}")
        target.parent.mkdir(exist_ok=True)
        found[0].parent.rename(target)


def source_of(name: str) -> Path:
    """The sdist, or the files that a conda package has for its own test."""
    if package := SUITES[name].get("tests_from"):
        prefix = FOLDER / f"source/{name}-tests"
        if not (prefix / "conda-meta").exists():
            _create(prefix, "--no-deps", package)
        (record,) = prefix.glob("conda-meta/*.json")
        return Path(json.loads(record.read_bytes())["link"]["source"])
    source = FOLDER / f"source/{name}-{SUITES[name]['release']}"
    if not source.exists():
        _unpack_sdist(name, source)
    return source


def folder_for(name: str) -> Path:
    """A new folder with the tests alone, so that they import the installed package."""
    folder = FOLDER / "tests" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # Else pytest would find the settings of this repository.
    (folder / "pytest.ini").touch()
    for part in SUITES[name].get("copy", ()):
        original = source_of(name) / part
        copy = shutil.copytree if original.is_dir() else shutil.copy
        copy(original, folder / original.name)
    return folder
