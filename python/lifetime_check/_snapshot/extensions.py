"""Shows the meters the types and functions of the extensions that are checked."""

from __future__ import annotations

import os
import types
from collections.abc import Callable, Iterator
from pathlib import Path

from lifetime_check._snapshot.meters import Meters, encoded
from lifetime_check._snapshot.modules import (
    Extension,
    attributes_of,
    extension_in,
    is_in_standard_library,
    loaded_modules,
)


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
    """Its `__module__` may be missing, or be a member of its instances."""
    name = str(_field(kind, "__qualname__"))
    try:
        module = _field(kind, "__module__")
    except AttributeError:
        return name
    return f"{module}.{name}" if type(module) is str else name


class Extensions:
    def __init__(self, meters: Meters, wants: Callable[[str, Path], bool]) -> None:
        self._meters = meters
        self._wants = wants
        self._seen_files: set[Path] = set()
        self._seen_modules: set[int] = set()
        self._exported_types: set[int] = set()
        self.checked: list[Extension] = []
        for module in loaded_modules():
            self._consider(module)
        self._wrap_types()

    def on_import(self, module: object) -> None:
        if self._consider(module):
            self._wrap_types()

    def _consider(self, module: object) -> bool:
        """Whether it is checked from now on."""
        if not (extension := extension_in(module)):
            return False
        name, file = extension
        if not self._wants(name, file):
            if not is_in_standard_library(file):
                self._meters.note_other_extension()
            return False
        if file not in self._seen_files:
            if not self._meters.check_extension(os.fsencode(file), encoded(name), module):
                return False
            self._seen_files.add(file)
        self.checked.append(extension)
        self._wrap_module(module, name, file)
        return True

    def _wrap_module(self, module: object, name: str, file: Path) -> None:
        self._seen_modules.add(id(module))
        # One by one, since a function that a submodule has too is named after its first place.
        for key, member in attributes_of(module).items():
            if issubclass(type(member), type):
                self._exported_types.add(id(member))
            elif not issubclass(type(member), types.ModuleType):
                self._meters.check_members({key: member}, encoded(name))
            elif id(member) not in self._seen_modules:
                # A binding tool makes submodules that have no file of their own.
                attributes = attributes_of(member)
                if attributes.get("__file__", str(file)) == str(file):
                    self._wrap_module(member, str(attributes.get("__name__")), file)

    def _wrap_types(self) -> None:
        for kind in _all_types() if self.checked else ():
            # Its slots may all be of another library that the same tool has bound.
            if self._meters.has_checked_code(kind) or id(kind) in self._exported_types:
                name, members = encoded(_name_of(kind)), _field(kind, "__dict__")
                assert isinstance(members, types.MappingProxyType)
                self._meters.check_type(kind, name)
                self._meters.check_members(members.copy(), name)
