"""Shows the meters the types and functions of the extensions that are checked."""

from __future__ import annotations

import _ctypes
import gc
import os
import sys
import types
from collections.abc import Iterator
from pathlib import Path

from pytest_lifetime_check.meters import Meters, encoded
from pytest_lifetime_check.project import Project, attributes_of, is_in_standard_library

_WRAPPERS = ("staticmethod", "classmethod", "instancemethod", "property")


def _field(kind: type, name: str) -> object:
    """No code of a metaclass runs."""
    return type.__dict__[name].__get__(kind)


def _all_types() -> Iterator[type]:
    """A base comes first, and so gives its name to the slots that others inherit."""
    found, seen = [object], {id(object)}
    for kind in found:
        yield kind
        for subclass in type.__subclasses__(kind):
            if id(subclass) not in seen:
                seen.add(id(subclass))
                found.append(subclass)


def _name_of(kind: type) -> str:
    try:
        return f"{_field(kind, '__module__')}.{_field(kind, '__qualname__')}"
    except AttributeError:
        return str(_field(kind, "__qualname__"))


def _extension_in(module: object) -> tuple[str, Path] | None:
    attributes = attributes_of(module)
    spec, file = attributes.get("__spec__"), attributes.get("__file__")
    name = getattr(spec, "name", attributes.get("__name__"))
    is_extension = isinstance(file, str) and file.endswith(".so") and isinstance(name, str)
    return (str(name), Path(str(file))) if is_extension else None


class Extensions:
    def __init__(self, meters: Meters, project: Project) -> None:
        self._meters = meters
        self._project = project
        self._seen_files: set[Path] = set()
        self._seen_modules: set[int] = set()
        self._exported_types: set[int] = set()
        # The names given with --lifetimes-module that something has answered to.
        self.found: set[str] = set()
        self.checked = 0
        # A submodule may have the file of its parent, whose name the library is to have.
        modules = [module for _, module in sorted(sys.modules.items(), key=lambda one: len(one[0]))]
        loaded = filter(None, map(_extension_in, modules))
        project.has_own_extension = any(project.is_own(*extension) for extension in loaded)
        for module in modules:
            self._consider(module)
        self._wrap_types()
        if "ctypes" in project.named or not (project.named or project.has_own_extension):
            self.found.add("ctypes")
            meters.check_foreign_calls(_ctypes.CFuncPtr, b"a call through ctypes")

    def on_import(self, module: object) -> None:
        before = self.checked
        self._consider(module)
        if self.checked > before:
            self._wrap_types()

    def _consider(self, module: object) -> None:
        if not (extension := _extension_in(module)):
            return
        name, file = extension
        if not self._project.wants(name, file):
            if not is_in_standard_library(file):
                self._meters.note_other_extension()
            return
        if file not in self._seen_files:
            if not self._meters.check_extension(os.fsencode(file), encoded(name)):
                return
            self._seen_files.add(file)
        self.checked += 1
        self.found.update(self._project.names_for(name, file))
        self._wrap_module(module, name, file)

    def _wrap_module(self, module: object, name: str, file: Path) -> None:
        self._seen_modules.add(id(module))
        for key, member in attributes_of(module).items():
            if issubclass(type(member), type):
                self._exported_types.add(id(member))
            elif not issubclass(type(member), types.ModuleType):
                self._wrap_member(member, f"{name}.{key}")
            elif id(member) not in self._seen_modules:
                # A binding tool makes submodules that have no file of their own.
                attributes = attributes_of(member)
                if attributes.get("__file__", str(file)) == str(file):
                    self._wrap_module(member, str(attributes.get("__name__")), file)

    def _wrap_member(self, member: object, name: str) -> None:
        bases = _field(type(member), "__mro__")
        assert isinstance(bases, tuple)
        is_wrapper = any(_field(base, "__name__") in _WRAPPERS for base in bases)
        for function in gc.get_referents(member) if is_wrapper else [member]:
            self._meters.check_callable(function, encoded(name))

    def _wrap_types(self) -> None:
        for kind in _all_types() if self.checked else ():
            name = _name_of(kind)
            # Its slots may all be of another library that the same tool has bound.
            if self._meters.check_type(kind, encoded(name)) or id(kind) in self._exported_types:
                members = _field(kind, "__dict__")
                assert isinstance(members, types.MappingProxyType)
                for key, member in list(members.items()):
                    self._wrap_member(member, f"{name}.{key}")
