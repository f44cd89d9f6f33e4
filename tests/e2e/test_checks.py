"""Checks files, on the planted extension and the real NumPy."""

import sys

import cli

PLANTED = cli.ROOT / "tests/planted"
PYTHON = ("--python", sys.executable)

# The one finding of each faulty check, and a part of its trigger.
FAULTS = {}
CORRECT = [
    "copy",
    "proper_view",
    "identity",
    "static_table",
    "owned_by_capsule",
    "view_of_its_object",
    "add_cleanly",
    "writes_in_place",
]
