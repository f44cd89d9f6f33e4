"""Decides which extensions are checked."""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest

from lifetime_check._snapshot.modules import (
    extension_in,
    is_in_standard_library,
    is_installed,
    loaded_modules,
    module_files,
)

# Also an import inside a function, which has not run yet.
_IMPORT = re.compile(
    r"""^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))"""
    r"""|(?:importorskip|import_module)\(\s*["'](\w+)""",
    re.MULTILINE,
)
_PROJECT_NAME = re.compile(r"""^name\s*=\s*["']?([\w.-]+)""", re.MULTILINE)


def _top_level(name: str) -> str:
    return name.partition(".")[0]


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def _packages_in(record: str) -> set[str]:
    return {_top_level(line.partition(",")[0].partition("/")[0]) for line in record.splitlines()}


def _project_distributions(root: Path) -> Iterator[importlib.metadata.Distribution]:
    """Those that the project's files name, and those that pip has installed from its folder."""
    for file in ("pyproject.toml", "setup.cfg"):
        if named := _PROJECT_NAME.search(_read(root / file)):
            with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                yield importlib.metadata.distribution(named[1])
    for folder in map(Path, sys.path):
        if is_installed(folder):
            for origin in folder.glob("*.dist-info/direct_url.json"):
                if f'"{root.as_uri()}"' in _read(origin):
                    yield importlib.metadata.PathDistribution(origin.parent)


@functools.cache
def _records_in(folder: Path) -> list[str]:
    return [_read(record) for record in folder.glob("*.dist-info/RECORD")]


def _packages_beside(name: str, file: Path) -> set[str]:
    """An extension outside any package belongs to those that were installed with it."""
    packages = {_top_level(name)}
    if "." not in name and is_installed(file):
        for record in _records_in(file.parent):
            if f"\n{file.name}," in f"\n{record}":
                packages |= _packages_in(record)
    return packages


class Project:
    def __init__(self, config: pytest.Config, items: Iterable[pytest.Item]) -> None:
        self.named: list[str] = config.option.lifetimes_module
        self._root = config.rootpath.resolve()
        self._test_files = {item.path for item in items}
        # Tests may be a part of the package that they test.
        self._own_packages = {
            _top_level(name) for name, file in module_files() if file in self._test_files
        }
        for distribution in _project_distributions(self._root):
            self._own_packages |= _packages_in(distribution.read_text("RECORD") or "")
        loaded = filter(None, map(extension_in, loaded_modules()))
        self.has_own_extension = any(self.is_own(*extension) for extension in loaded)
        self.wants_ctypes = "ctypes" in self.named or not (self.named or self.has_own_extension)

    def names_for(self, name: str, file: Path) -> list[str]:
        """Those given with --lifetimes-module that mean this extension."""
        return [
            named
            for named in self.named
            if f"{name}.".startswith(f"{named}.") or named in _packages_beside(name, file)
        ]

    def is_own(self, name: str, file: Path) -> bool:
        if is_in_standard_library(file):
            return False
        is_in_tree = file.resolve().is_relative_to(self._root) and not is_installed(file)
        return is_in_tree or not self._own_packages.isdisjoint(_packages_beside(name, file))

    def wants(self, name: str, file: Path) -> bool:
        if self.named:
            return bool(self.names_for(name, file))
        if self.is_own(name, file):
            return True
        if self.has_own_extension or is_in_standard_library(file):
            return False
        return not self._imported_by_tests.isdisjoint(_packages_beside(name, file))

    @functools.cached_property
    def _imported_by_tests(self) -> set[str]:
        """With what the helpers and conftest.py files in their folders import."""
        folders = {file.parent for file in self._test_files}
        helpers = {
            file
            for _, file in module_files()
            if file.suffix == ".py" and (file.parent in folders or file.name == "conftest.py")
        }
        return {
            _top_level(part.split()[0])
            for file in self._test_files | helpers
            for names in _IMPORT.findall(_read(file))
            for part in "".join(names).split(",")
            if part.strip()
        }
