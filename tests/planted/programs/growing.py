"""growing.py NAME runs one of these steps again and again."""

import collections
import functools
import mmap
import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
import types

STEPS = 160
HISTORY = []
STATE = types.SimpleNamespace(settings={"log": []})
RECENT = collections.deque(maxlen=10_000)
RING = {}
LETTERS = b""


def item(size=20_000):
    return b"x" * size


def in_a_global(step, variable):
    HISTORY.append(item())


def in_a_variable(step, variable):
    variable.append(item())


def in_an_attribute(step, variable):
    STATE.settings["log"].append([item()])


def in_one_block(step, variable):
    global LETTERS
    LETTERS += item()


def beside_a_deque(step, variable):
    RECENT.append(made := item(40_000))
    if step % 2:
        HISTORY.append(made)


@functools.lru_cache(maxsize=1)
def registry():
    return []


def in_a_cached_singleton(step, variable):
    registry().append(item())


def after_a_long_start(step, variable):
    if step > STEPS * 0.6:
        HISTORY.append(item(50_000))


def open_files(step, variable):
    os.open(os.devnull, os.O_RDONLY)


def start_threads(step, variable):
    threading.Thread(target=time.sleep, args=(100,), daemon=True).start()


def map_a_file(step, variable):
    with tempfile.TemporaryFile() as file:
        if not HISTORY:
            file.truncate(STEPS << 18)
            HISTORY.append(mmap.mmap(file.fileno(), 0))
    HISTORY[0].write(item(1 << 18))


def fill_a_pool(step, variable):
    if not HISTORY:
        HISTORY.append(mmap.mmap(-1, STEPS << 18, mmap.MAP_PRIVATE))
    HISTORY[0].write(item(1 << 18))


def lose_blocks(step, variable):
    __import__("faults").lose_block(40)


def take_references(step, variable):
    __import__("faults").keep_argument(bytearray(1000))


def hold_natively(step, variable):
    __import__("faults").hold_block(20_000)


@functools.lru_cache(maxsize=4096)
def label(step):
    return item()


def nothing_wrong(step, variable):
    """Bounded containers that are still filling, a ring, a warm-up and a number for each step."""
    RECENT.append(label(step) + b"y")
    RING[step % 20] = item(100_000)
    variable.append(step / 3)
    if step < STEPS / 3:
        HISTORY.append(item())
    if step % 10 == 0:
        STATE.batch = []
    STATE.batch.append(item(100_000))


def run(name):
    variable = []
    for step in range(STEPS):
        globals()[name](step, variable)
        time.sleep(0.003)


if __name__ == "__main__":
    name, *how = sys.argv[1:]
    if how == ["program"]:
        subprocess.run([sys.executable, "-I", __file__, name], check=True)
    elif how:
        worker = multiprocessing.get_context(how[0]).Process(target=run, args=(name,))
        worker.start()
        worker.join()
    else:
        run(name)
