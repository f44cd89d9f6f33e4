"""Starts and asks the process that makes the findings; tools/cli/suite.cpp is the other side."""

from __future__ import annotations

import ctypes
import fcntl
import importlib
import json
import os
import platform
import resource
import socket
import subprocess
import sys
from typing import Any

import pytest

from pytest_lifetime_check.program import REPORT_FORMATS, ProgramError, run_program

_JOURNAL_NAME = "lifetime-check-journal"


def _out_of_the_way(descriptor: int) -> int:
    """Tests get the numbers that they would get in a plain run."""
    lowest = min(resource.getrlimit(resource.RLIMIT_NOFILE)[0], 1024) * 3 // 4
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, lowest)
    os.close(descriptor)
    return moved


def _open_journal(path: str) -> int:
    return _out_of_the_way(os.open(path, os.O_RDWR | os.O_APPEND))


def new_journal() -> int:
    """A file in memory, which is gone with the last process that has it open."""
    # Not every build of Python has os.memfd_create.
    made = ctypes.CDLL(None).memfd_create(_JOURNAL_NAME.encode(), 1)
    try:
        return _open_journal(f"/proc/self/fd/{made}")
    finally:
        os.close(made)


def address_of(journal: int) -> str:
    return f"/proc/{os.getpid()}/fd/{journal}"


def join_journal(address: str) -> int:
    if not (os.path.islink(address) and _JOURNAL_NAME in os.readlink(address)):
        raise ProgramError("xdist's workers have to run on the same machine as its controller")
    return _open_journal(address)


def _refuse_failure(done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode:
        raise ProgramError(done.stderr.strip().removeprefix("error: "))
    return done.stdout


def import_host_package(meters: str) -> None:
    """`lifetime_check` lies beside the meters, whose Python half it has, and is not installed."""
    folder = os.path.join(os.path.dirname(meters), "python")
    sys.path.insert(0, folder)
    try:
        importlib.import_module("lifetime_check")
    finally:
        sys.path.remove(folder)


def find_meters(config: pytest.Config) -> str:
    return _refuse_failure(run_program(config, "pytest-plugin")).removesuffix("\n")


def _options(config: pytest.Config) -> list[str]:
    options = [
        f"--python={sys.executable}",
        f"--python-version=CPython {platform.python_version()}",
    ]
    options += ["--update-baseline"] * config.option.lifetimes_update_baseline
    options += ["--verbose"] * (config.option.verbose > 0)
    for name in ("baseline", *REPORT_FORMATS):
        if file := getattr(config.option, f"lifetimes_{name}"):
            options.append(f"--{name}={config.invocation_params.dir / file}")
    return options


class Judge:
    def __init__(self, config: pytest.Config, journal: int) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            # The command goes on in the background, and prints only if pytest dies.
            streams = {"stdin": theirs, "stdout": None, "pass_fds": [journal]}
            arguments = ("pytest-plugin", f"--journal={journal}", *_options(config))
            _refuse_failure(run_program(config, *arguments, **streams))
            # Tests may patch the socket module, or give all sockets a time-out.
            ours.setblocking(True)
            self.descriptor = _out_of_the_way(ours.detach())
        self._channel = open(self.descriptor, "r+b", buffering=0)  # noqa: SIM115
        # It learns of pytest's death when the last copy is closed.
        os.register_at_fork(after_in_child=self._channel.close)

    def _ask(self, question: dict[str, Any]) -> Any:
        unsent, answer = json.dumps(question).encode() + b"\n", bytearray()
        try:
            while unsent:
                unsent = unsent[self._channel.write(unsent) :]
            while not answer.endswith(b"\n") and (part := self._channel.read(1 << 16)):
                answer += part
            return json.loads(answer)
        except (OSError, ValueError):
            raise ProgramError("the process that judges the tests has gone") from None

    def verdicts(self) -> dict[int, str]:
        """For each test that can be reported now, why it fails; that is empty if it does not."""
        return dict(self._ask({}))

    def finish(self, **facts: object) -> tuple[str, int]:
        """The summary, and the exit status that `lifetime-check run` would have."""
        answer = self._ask(facts)
        self.close()
        return answer["summary"], answer["status"]

    def close(self) -> None:
        """Waits until the process has ended."""
        if not self._channel.closed:
            with socket.socket(fileno=os.dup(self.descriptor)) as ours:
                ours.setblocking(True)
                ours.shutdown(socket.SHUT_WR)
                ours.recv(1)
            self._channel.close()
