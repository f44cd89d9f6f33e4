"""Shows the meters the types and functions of the extensions that are checked."""

from __future__ import annotations

import gc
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

_WRAPPERS = ("staticmethod", "classmethod", "instancemethod", "property")
# Most members are of these types. Their code is Python's, or is in a table of their class.
_PLAIN_KINDS = frozenset(
    map(
        id,
        (
            types.FunctionType,
            types.MethodDescriptorType,
            types.WrapperDescriptorType,
            types.GetSetDescriptorType,
            types.MemberDescriptorType,
            type(None),
            str,
            int,
            tuple,
            dict,
        ),
    )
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


def _is_wrapper(kind: type) -> bool:
    bases = _field(kind, "__mro__")
    assert isinstance(bases, tuple)
    return any(_field(base, "__name__") in _WRAPPERS for base in bases)


class Extensions:
    def __init__(self, meters: Meters, wants: Callable[[str, Path], bool]) -> None:
        self._meters = meters
        self._wants = wants
        self._seen_files: set[Path] = set()
        self._seen_modules: set[int] = set()
        self._exported_types: set[int] = set()
        # By the id of a type, and so only for one import.
        self._is_wrapper: dict[int, bool] = {}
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
        kind = type(member)
        if id(kind) not in self._is_wrapper:
            self._is_wrapper[id(kind)] = _is_wrapper(kind)
        for function in gc.get_referents(member) if self._is_wrapper[id(kind)] else [member]:
            self._meters.check_callable(function, encoded(name))

    def _wrap_types(self) -> None:
        for kind in _all_types() if self.checked else ():
            name = _name_of(kind)
            # Its slots may all be of another library that the same tool has bound.
            if self._meters.check_type(kind, encoded(name)) or id(kind) in self._exported_types:
                members = _field(kind, "__dict__")
                assert isinstance(members, types.MappingProxyType)
                for key, member in list(members.items()):
                    if id(type(member)) not in _PLAIN_KINDS:
                        self._wrap_member(member, f"{name}.{key}")
        self._is_wrapper.clear()
