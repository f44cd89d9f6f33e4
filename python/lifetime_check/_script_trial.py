"""Completes the script that a twin has begun, so that it shows its fault in a plain interpreter."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from lifetime_check._confinement import run_confined

# A twin writes `Type(...)` for an instance that does not show what it was made of.
_GUESSES = ("()", "('text')", "(2000)", "([2000])", "(b'bytes')", "({'key': 2000})")
_ARGUMENTS = re.compile(r"^    (arguments|keywords) = ([\[{].*)$", re.MULTILINE)
_REPEATED = "\nfor _ in range(1000):\n    trigger()\n"
_SHOWN, _RETURNED = 1, 0


class _Gauge(NamedTuple):
    reading: str
    calls: int
    rounds: int
    rise: int
    words: str

    def ending(self) -> str:
        return f"""
def level():
    {self.reading}

for _ in range({self.calls}):
    trigger()
before = level()
for _ in range({self.rounds}):
    for _ in range({self.calls}):
        trigger()
    if level() > before + {self.rise}:
        raise SystemExit("{self.words}")
"""


def _listed(folder: str, words: str) -> _Gauge:
    return _Gauge(f'return len(os.listdir("/proc/self/{folder}"))', 10, 4, 20, words)


_OBJECTS = _Gauge(
    "gc.collect()\n    return sys.getallocatedblocks()", 1000, 3, 1500, "the calls leave objects"
)
_COUNTS = _Gauge(
    "gc.collect()\n    return sum(map(sys.getrefcount, gc.get_objects()))",
    1000,
    3,
    1500,
    "the calls leave references",
)
_SIZE = _Gauge(
    'with open("/proc/self/statm") as file:\n        return int(file.read().split()[1])',
    1000,
    500,
    1250,
    "the process has grown by 5 MB",
)
# By the name of what the twin has seen.
_GAUGES = {
    "lost-blocks": (_OBJECTS, _SIZE),
    "lost-cycle": (_OBJECTS,),
    "lost-mapping": (_SIZE,),
    "surplus": (_OBJECTS, _COUNTS),
    "type-kept": (_COUNTS,),
    "memory-piles-up": (_SIZE,),
    "size-piles-up": (_SIZE,),
    "descriptors-pile-up": (_listed("fd", "the calls leave files open"),),
    "threads-pile-up": (_listed("task", "the calls leave threads"),),
}
# These need no gauge, and a crash would be another fault.
_RAISING = (
    "member-not-traversed",
    "no-collector-support",
    "type-not-traversed",
    "exception-missing",
    "exception-ignored",
)


def _importing(text: str, *modules: str) -> str:
    imports, _, rest = text.partition("\n\n") if text.startswith("import") else ("", "", text)
    lines = {*imports.splitlines(), *(f"import {module}" for module in modules)}
    return "\n".join(sorted(lines)) + "\n\n" + rest.lstrip("\n")


def _status_of(script: str) -> int:
    def run() -> int:
        try:
            exec(script, {"__name__": "__main__"})
        except (SystemError, SystemExit):
            return _SHOWN
        return _RETURNED

    return run_confined(run)


def _can_be_set_up(start: str) -> bool:
    """A wrong guess may crash, and that is another fault."""
    setup = start.partition("\n    try:\n")[0]
    return _status_of(f"{setup}\ntrigger()") == _RETURNED


def _starts(start: str) -> Iterator[str]:
    """With instances that can be made, and then with arguments that are no constants."""
    if "(...)" in start:
        guessed = (start.replace("(...)", guess) for guess in _GUESSES)
        start = next(filter(_can_be_set_up, guessed), "")
    if start:
        yield start
    if (copied := _ARGUMENTS.sub(r"    \1 = pickle.loads(pickle.dumps(\2))", start)) != start:
        yield _importing(copied, "pickle")


def _candidates(start: str, sight: str) -> Iterator[str]:
    starts = list(_starts(start))
    for gauge in _GAUGES.get(sight, ()):
        modules = re.findall(r"\b(gc|os|sys)\.", gauge.reading)
        yield from (_importing(one, *modules) + gauge.ending() for one in starts)
    if sight not in _GAUGES:
        yield from (f"# Run it with PYTHONMALLOC=debug.\n{one}{_REPEATED}" for one in starts)


def script_that_shows(sight: str, folder: str, start: str) -> str:
    """Empty if there is none. `folder` has the package."""
    sys.path.insert(0, folder)
    may_crash = sight not in (*_GAUGES, *_RAISING)
    for script in _candidates(start, sight):
        if (status := _status_of(script)) == _SHOWN or (may_crash and status < 0):
            return script
    return ""
