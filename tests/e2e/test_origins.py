"""What a finding of `run` says about a loss: who holds it, where it was made, what was opened."""

import subprocess
import sys

import pytest

import cli

CHECKS = """
    import collections, concurrent.futures, contextlib, ctypes, functools, itertools
    import mmap, os, threading, time
    import extension, numpy as np

    HISTORY, NEVER = [], threading.Event()
    COUNT, RECENT = itertools.count(), collections.deque(maxlen=200)
    label = functools.lru_cache(1_000_000)(str)
    libc = ctypes.CDLL(None)
    pool = concurrent.futures.ThreadPoolExecutor(16)

    def check_list():
        HISTORY.append({"frame": np.ones(4)})

    def check_argument(a=np.ones(4)):
        HISTORY.append(a)

    def lose(view):
        with contextlib.suppress(ValueError):
            extension.loses_block_when_empty(np.ones(0))

    def check_block():
        extension.calls_back(lose)

    def check_rare_block():
        if next(COUNT) % 10 == 9:
            extension.calls_back(lose)

    def check_rare_reference():
        if next(COUNT) % 10 == 9:
            extension.keeps(np.ones(4))

    def check_beside_caches():
        number = next(COUNT)
        RECENT.append((label(number), np.ones(4000)))
        if number % 10 == 9:
            HISTORY.append(bytearray(10))

    def check_descriptor():
        os.open(os.devnull, os.O_RDONLY)

    def check_thread():
        threading.Thread(target=NEVER.wait, daemon=True).start()

    def check_mapping():
        with open(__file__) as file:
            libc.mmap(None, 1, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)

    def check_pool():
        pool.submit(time.sleep, 0.0001).result()

    def check_brief_thread():
        threading.Thread(target=time.sleep, args=[0.2]).start()
"""


@pytest.fixture
def check(write, extension):
    def run(name, folder=extension):
        options = ("--python", sys.executable, "--iterations", 1000)
        only = [f"*/call.check_{name}/result-outlives/example"]
        return cli.run(write("mine.py", CHECKS), *options, only=only, env={"PYTHONPATH": folder})

    return run


@pytest.mark.parametrize("name", ["list", "argument"])
def test_the_chain_to_a_kept_object_is_shown(check, name):
    result = check(name)
    assert result.only()["held_by"].startswith("mine.HISTORY (list) → [")
    assert "held by   mine.HISTORY" in result.out


def test_what_grows_is_named_and_not_the_caches_beside_it(check):
    finding = check("beside_caches").only()
    assert finding["held_by"].startswith("mine.HISTORY (list) → [")
    assert finding["stacks"][0]["location"] == "check_beside_caches (mine.py:36)"


def test_an_object_that_nothing_holds_is_a_lost_reference(check):
    finding = check("rare_reference").only()
    assert "nothing in Python refers to the lost ndarray" in finding["held_by"]
    assert finding["stacks"][0]["location"] == "check_rare_reference (mine.py:30)"


@pytest.mark.parametrize("name", ["block", "rare_block"])
def test_python_and_native_frames_are_interleaved(check, name):
    (stack,) = check(name).only()["stacks"]
    functions = [frame.split()[0] for frame in stack["frames"]]
    assert functions == ["loses_block_when_empty", "lose", "calls_back", f"check_{name}"]
    assert stack["location"].startswith("loses_block_when_empty (extension.so, extension.c:")


def test_without_debug_information_there_is_a_hint(check, extension, tmp_path):
    stripped = tmp_path / "extension.so"
    subprocess.run(
        ["strip", "--strip-debug", extension / stripped.name, "-o", stripped], check=True
    )
    place = "loses_block_when_empty (extension.so)"
    out = check("block", tmp_path).out
    assert place in out
    assert "for source lines, build extension.so with -g" in out


@pytest.mark.parametrize(
    ("name", "words"),
    [("descriptor", "such as /dev/null"), ("thread", "threads rose"), ("mapping", "mine.py")],
)
def test_a_lost_handle_is_named_and_its_loop_is_short(check, name, words):
    result = check(name)
    finding = result.only()
    assert (result.status, finding["rule"]) == (1, "handle-growth")
    assert words in finding["detail"]
    assert finding["costs"][0]["iterations"] < 2000


@pytest.mark.parametrize("name", ["pool", "brief_thread"])
def test_threads_that_are_bounded_or_end_are_no_finding(check, name):
    result = check(name)
    assert (result.status, result.findings) == (0, [])
