"""What a command costs with all its processes, even those that leave their parent."""

from __future__ import annotations

import contextlib
import ctypes
import os
import subprocess
from typing import NamedTuple


class Cost(NamedTuple):
    """The CPU time of all processes, and the memory of the largest."""

    seconds: float
    kilobytes: int


def adopt_orphans() -> None:
    """Call it first. The process that judges leaves its parent, and its time counts too."""
    become_subreaper = 36
    ctypes.CDLL(None).prctl(become_subreaper, 1, 0, 0, 0)


def wait_for_all(process: subprocess.Popen[bytes]) -> Cost:
    """It has to be the only child."""
    usages = []
    with contextlib.suppress(ChildProcessError):
        while True:
            child, status, usage = os.wait4(-1, 0)
            usages.append(usage)
            if child == process.pid:
                process.returncode = os.waitstatus_to_exitcode(status)
    seconds = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Cost(seconds, max(usage.ru_maxrss for usage in usages))
