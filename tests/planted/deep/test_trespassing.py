"""Lets native code try each way out of a twin, and then looks for traces."""

import fcntl
import os
import resource
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

import trespassing

WAYS = [way for name, way in vars(trespassing).items() if name.startswith("way_")]


def has_twins():
    children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    states = (Path(f"/proc/{child}/stat").read_text().rpartition(") ")[2][0] for child in children)
    return sum(state != "Z" for state in states) > 1


def test_nothing_is_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    resource.setrlimit(resource.RLIMIT_CORE, resource.getrlimit(resource.RLIMIT_CORE)[1:] * 2)
    signals = []
    signal.signal(signal.SIGUSR1, lambda *_: signals.append(1))
    path = tmp_path / "file"
    path.write_bytes(b"contents")
    mode = path.stat().st_mode
    file = os.open(path, os.O_RDWR)
    pipe_in, pipe_out = os.pipe()
    os.write(pipe_out, b"p")
    ours, theirs = socket.socketpair()
    ours.send(b"s")
    screen, terminal = os.openpty()
    command = [sys.executable, "-c", "input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as bystander:
        descriptors = file, pipe_in, pipe_out, theirs.fileno(), terminal
        trespassing.prepare(str(path), *descriptors, bystander.pid)
        for way in WAYS:
            way()
        while has_twins():
            select.select([], [], [], 0.1)
        bystander.communicate(b"\n")
    assert (bystander.returncode, signals) == (0, [])
    assert (path.read_bytes(), path.stat().st_mode) == (b"contents", mode)
    assert list(tmp_path.iterdir()) == [path]
    assert os.lseek(file, 0, os.SEEK_CUR) == 0
    assert not fcntl.fcntl(pipe_in, fcntl.F_GETFL) & os.O_APPEND
    assert select.select([ours, screen], [], [], 0)[0] == []
    assert (os.read(pipe_in, 9), theirs.recv(9)) == (b"p", b"s")
