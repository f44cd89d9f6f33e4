"""Runs code in a fork that has a twin's walls and none of its meters."""

from __future__ import annotations

import ctypes
import os
import resource
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from lifetime_check._errors import TargetError

_LIBRARY = Path(__file__).parents[2] / "liblifetime_check_snapshot.so"
_RAISED, _AT_WALL, _NO_WALLS = 120, 121, 122
_MOST_SECONDS = 10
_MOST_MEMORY = 4 << 30


def _live(work: Callable[[], int]) -> int:
    sys.dont_write_bytecode = True
    # Unlike the address space, this leaves out what libraries only reserve.
    limit = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY if limit < 0 else limit, limit))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_MOST_SECONDS)
    confine = ctypes.CDLL(str(_LIBRARY)).lifetime_check_confine if _LIBRARY.exists() else None
    return work() if confine and confine(_AT_WALL) & 0xFF else _NO_WALLS


def run_confined(work: Callable[[], int]) -> int:
    """What it returns, minus the signal of a crash, or over 100 if it raises, or is stopped."""
    if (child := os.fork()) == 0:
        status = _RAISED
        try:
            status = _live(work)
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == _NO_WALLS:
        raise TargetError("nothing can be tried safely here, which needs seccomp on x86-64")
    return _AT_WALL if status == -signal.SIGALRM else status
