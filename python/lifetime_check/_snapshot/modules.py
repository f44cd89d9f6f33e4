"""What can be told of a loaded module without running any of its code."""

from __future__ import annotations

import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Extension(NamedTuple):
    name: str
    file: Path


def is_installed(file: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def is_in_standard_library(file: Path) -> bool:
    return not is_installed(file) and (
        file.parent.name == "lib-dynload" or file.is_relative_to(sysconfig.get_path("stdlib"))
    )


def attributes_of(module: object) -> dict[str, object]:
    """Asking a lazy module for an attribute would load it."""
    try:
        return dict(object.__getattribute__(module, "__dict__"))
    except AttributeError:
        return {}


def module_files() -> Iterator[tuple[str, Path]]:
    for name, module in list(sys.modules.items()):
        if isinstance(file := attributes_of(module).get("__file__"), str):
            yield name, Path(file)


def loaded_modules() -> list[object]:
    """A submodule may have the file of its parent, which comes first. A package may also have taken
    its extension's place in `sys.modules`, and keep that as an attribute."""
    by_depth = sorted(sys.modules.items(), key=lambda one: len(one[0]))
    modules: list[object] = [module for _, module in by_depth]
    known = set(map(id, modules))
    packages = (names for names in map(attributes_of, list(modules)) if "__path__" in names)
    for names in packages:
        for value in names.values():
            if type(value) is types.ModuleType and id(value) not in known:
                known.add(id(value))
                modules.append(value)
    return modules


def extension_in(module: object) -> Extension | None:
    attributes = attributes_of(module)
    spec, file = attributes.get("__spec__"), attributes.get("__file__")
    name = getattr(spec, "name", attributes.get("__name__"))
    is_extension = isinstance(file, str) and file.endswith(".so") and isinstance(name, str)
    return Extension(str(name), Path(str(file))) if is_extension else None
