"""What reports say of the functions that findings blame."""

from __future__ import annotations

import os
import types
from typing import NamedTuple

from lifetime_check._adapter import Adapter
from lifetime_check._checks.check import Check
from lifetime_check._errors import encodable

_OWN_FOLDER = os.path.dirname(__file__) + os.sep


class FunctionNote(NamedTuple):
    name: str
    written: str
    source: str


def _source_of(call: object) -> str:
    function = call.function if type(call) is Check else call
    if type(function) is not types.FunctionType:
        return ""
    code = function.__code__
    if code.co_filename.startswith((_OWN_FOLDER, "<")):
        return ""
    return encodable(f"{os.path.abspath(code.co_filename)}:{code.co_firstlineno}")


def function_notes(adapter: Adapter) -> list[FunctionNote]:
    notes = [FunctionNote(entry.function, "", _source_of(entry.call)) for entry in adapter.entries]
    notes += [FunctionNote(c.name, c.written, _source_of(c.call)) for c in adapter.calls]
    return list({note.name: note for note in notes if note.written or note.source}.values())
