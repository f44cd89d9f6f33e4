"""Starts and asks the second pytest process, in which tests are repeated."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

# It runs alone, takes every test, stops for nothing, measures no coverage and writes no report.
_OPTIONS: dict[str, object] = {
    **dict.fromkeys(("lf", "failedfirst", "stepwise", "stepwise_skip", "cacheclear"), False),
    **dict.fromkeys(("usepdb", "trace", "distload", "looponfail"), False),
    **dict.fromkeys(("xmlpath", "debug", "pastebin", "allure_report_dir"), None),
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "maxfail": 0,
    "reruns": 0,
    "cov_source": [],
    "no_cov": True,
    "log_file": os.devnull,
}
_LAST_LINES = 15


class RepeaterEnded(Exception):
    pass


def key_of(item: pytest.Item | None) -> str | None:
    """Unlike the node id, it is the same with xdist and without."""
    return f"{item.parent.nodeid}::{item.name}" if item and item.parent else None


def _options_with_open_files(config: pytest.Config) -> list[str]:
    """A plugin that has opened its report would empty it if it were started again."""
    opened = {os.path.realpath(entry) for entry in Path("/proc/self/fd").iterdir()}
    return [
        name
        for name, value in vars(config.option).items()
        if isinstance(value, (str, Path))
        and os.path.isfile(file := config.invocation_params.dir / value)
        and os.path.realpath(file) in opened
    ]


class Start:
    """How this process was started, before any test could change that."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.environment = dict(os.environ)
        self.path = list(map(str, sys.path))
        self.argv = list(sys.argv)

    def settings(self, folder: str) -> dict[str, object]:
        given = self.config.invocation_params
        # tmp_path is then the same in each run, and is emptied in between.
        ini = {"cache_dir": f"{folder}/cache", "tmp_path_retention_policy": "failed"}
        arguments = list(map(str, given.args))
        end = arguments.index("--") if "--" in arguments else len(arguments)
        arguments[end:end] = [f"--override-ini={name}={value}" for name, value in ini.items()]
        reports = {name: f"{folder}/{name}" for name in _options_with_open_files(self.config)}
        return {
            "environment": self.environment,
            "path": self.path,
            "argv": self.argv,
            "arguments": arguments,
            "plugins": [name for name in given.plugins or () if isinstance(name, str)],
            "options": reports | _OPTIONS | {"basetemp": f"{folder}/tests"},
        }


class Repeater:
    def __init__(self, start: Start, parts: Path, seconds: float) -> None:
        self._folder = tempfile.mkdtemp(prefix="lifetime-check-")
        self._socket, theirs = socket.socketpair()
        self._channel = self._socket.makefile("rw", encoding="utf-8")
        # The loader splits its list at spaces and colons, which this name is unlikely to have.
        counter = Path(self._folder, "liblifetime_check_heap.so")
        counter.symlink_to(parts / counter.name)
        preloads = filter(None, (str(counter), start.environment.get("LD_PRELOAD")))
        environment = start.environment | {"LD_PRELOAD": ":".join(preloads)}
        if "t" not in sys.abiflags:
            environment["PYTHONMALLOC"] = "malloc"
        script, engine = parts / "python/repeater.py", parts / "liblifetime_check_engine.so"
        with theirs, open(Path(self._folder, "output"), "wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, script, engine, str(theirs.fileno())],
                env=environment,
                cwd=start.config.invocation_params.dir,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
            )
        if not self._ask(start.settings(self._folder), seconds, with_output=True)["is_ready"]:
            self.close()
            raise RepeaterEnded("its heap meter missed a planted leak")

    def examine(self, item: pytest.Item, next_item: pytest.Item | None, seconds: float) -> Any:
        return self._ask({"test": key_of(item), "next": key_of(next_item)}, seconds)

    def _ask(self, request: dict[str, Any], seconds: float, with_output: bool = False) -> Any:
        self._socket.settimeout(seconds)
        try:
            self._channel.write(json.dumps(request) + "\n")
            self._channel.flush()
            if line := self._channel.readline():
                return json.loads(line)
            status = self._process.wait()
            ending = f"died of {signal.strsignal(-status)}" if status < 0 else "ended"
        except OSError:
            ending = "stopped answering"
        except BaseException:
            self.close(patience=0)
            raise
        if with_output:
            output = Path(self._folder, "output").read_text(errors="replace")
            ending = "\n".join([ending, *output.splitlines()[-_LAST_LINES:]])
        self.close(patience=0)
        raise RepeaterEnded(f"the process that repeats it {ending}")

    def close(self, patience: float = 60) -> None:
        """It tears its fixtures down first."""
        with contextlib.suppress(OSError):
            self._channel.close()
        self._socket.close()
        try:
            self._process.wait(patience)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
