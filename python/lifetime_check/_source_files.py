"""The files that a target is made of, which no output may replace."""

from __future__ import annotations

import os
import re
import sys
import types

from lifetime_check._errors import encodable

_IMPORT = re.compile(rb"\b(?:import|from) +(\w+)")


def _siblings_named_in(file: str) -> list[str]:
    """A function may import them only when it is called."""
    try:
        with open(file, "rb") as source:
            names = set(_IMPORT.findall(source.read()))
    except OSError:
        return []
    return [os.path.join(os.path.dirname(file), f"{name.decode()}.py") for name in names]


def source_files() -> list[str]:
    """Those of the loaded modules, and the folders of the loaded packages."""
    files = []
    installed = (sys.prefix, sys.base_prefix, os.path.dirname(__file__))
    for module in list(sys.modules.values()):
        if not issubclass(type(module), types.ModuleType):
            continue
        # Asking a lazy module for an attribute would load it.
        file = object.__getattribute__(module, "__dict__").get("__file__")
        if not isinstance(file, str):
            continue
        files.append(file)
        if os.path.basename(file) == "__init__.py":
            files.append(os.path.dirname(file))
        elif file.endswith(".py") and not file.startswith(installed):
            files += _siblings_named_in(file)
    return [encodable(file) for file in files]


def with_file_names(words: str) -> str:
    """A checks file or an adapter is loaded under a name of ours."""

    def stem_of(name: re.Match[str]) -> str:
        file = getattr(sys.modules.get(name[0]), "__file__", name[0])
        return os.path.splitext(os.path.basename(file))[0]

    return re.sub(r"lifetime_check_adapter_\d+", stem_of, words)
