"""Wraps the functions of a watched program's extensions, so that a finding can name a native call.

harness/subjects/program/python_part.cpp runs it when the first extension is imported, and gives it
the globals FILE and METERS.
"""

import os
import sys

_folder = os.path.dirname(os.fsdecode(globals()["FILE"]))
_before = set(sys.modules)
sys.path.insert(0, _folder)
try:
    from lifetime_check._snapshot.extensions import Extensions
    from lifetime_check._snapshot.modules import is_in_standard_library
finally:
    sys.path.remove(_folder)
    for _name in set(sys.modules) - _before:
        if _name.partition(".")[0] == "lifetime_check":
            del sys.modules[_name]

on_import = Extensions(
    globals()["METERS"], lambda _, file: not is_in_standard_library(file)
).on_import
