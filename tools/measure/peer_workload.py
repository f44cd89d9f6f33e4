"""The loops that peers.py runs: four faults of PyTorch 2.1.2, and a clean control.

Usage: peer_workload.py TOOL FOLDER ITERATIONS LOOP...

PyTorch loads once and each loop runs in a fork, as lifetime-check's cases do, so that a crash
ends one loop only. FOLDER gets each loop's log and records, and `ends.json`.
"""

from __future__ import annotations

import ctypes
import gc
import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_void_p
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

Exchange = Callable[[], None]
Watcher = Callable[[Exchange, int, Path], None]

WARM_UP = 10
# A corrupted heap can hang a process as well as end it.
LOOP_LIMIT_SECONDS = 300
CPU, OPENCL = 1, 4
FLOAT = 2
UNUSED, USED = b"dltensor", b"used_dltensor"

process = ctypes.CDLL(None)
Callback = ctypes.CFUNCTYPE(None, c_void_p)


def python_function(name: str, *signature: Any) -> Any:
    return ctypes.PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


# These forward to the C library as an extension would. memray hooks a library's calls, and so
# would not see ctypes call calloc directly.
calloc = python_function("PyMem_RawCalloc", c_void_p, c_size_t, c_size_t)
free = python_function("PyMem_RawFree", None, c_void_p)
# Capsules go by address: a destructor may not take a reference to its own.
new_capsule = python_function("PyCapsule_New", ctypes.py_object, c_void_p, c_char_p, Callback)
is_named = python_function("PyCapsule_IsValid", c_int, c_void_p, c_char_p)
pointer_in = python_function("PyCapsule_GetPointer", c_void_p, c_void_p, c_char_p)
rename = python_function("PyCapsule_SetName", c_int, c_void_p, c_char_p)


class Managed(ctypes.Structure):
    """DLManagedTensor, flattened."""

    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", ctypes.c_uint64),
        ("context", c_void_p),
        ("deleter", c_void_p),
    )


def release(address: int) -> None:
    deleter = Managed.from_address(address).deleter
    if deleter:
        Callback(deleter)(address)


def free_lent(address: int) -> None:
    managed = Managed.from_address(address)
    free(managed.context)
    free(managed.shape)
    free(address)


def destroy_capsule(capsule: int) -> None:
    if is_named(capsule, UNUSED):
        release(pointer_in(capsule, UNUSED))


DELETER, DESTRUCTOR = Callback(free_lent), Callback(destroy_capsule)


def lend(length: int, device_type: int) -> object:
    """A capsule of float32 zeros. All of it is on the C heap, where general tools look."""
    address = calloc(1, ctypes.sizeof(Managed))
    managed = Managed.from_address(address)
    managed.data = managed.context = calloc(length, 4) if length else None
    managed.device_type = device_type
    managed.ndim, managed.code, managed.bits, managed.lanes = 1, FLOAT, 32, 1
    managed.shape = calloc(1, 8)
    c_int64.from_address(managed.shape).value = length
    managed.deleter = ctypes.cast(DELETER, c_void_p).value
    return new_capsule(address, UNUSED, DESTRUCTOR)


def expect_refusal(function: Callable[[object], object], argument: object) -> None:
    try:
        function(argument)
    except RuntimeError:
        return
    raise AssertionError("this PyTorch does not refuse the tensor; use 2.1.2")


def empty_import(torch: Any) -> None:
    torch.from_dlpack(lend(0, CPU))


def refused_export(torch: Any) -> None:
    expect_refusal(torch.to_dlpack, torch.ones(4, dtype=torch.bool))


def refused_import(torch: Any) -> None:
    expect_refusal(torch.from_dlpack, lend(4, OPENCL))


def resize_under_export(torch: Any) -> None:
    tensor = torch.ones(4)
    capsule = torch.to_dlpack(tensor)
    address = pointer_in(id(capsule), UNUSED)
    rename(id(capsule), USED)
    tensor.resize_(1024)
    ctypes.string_at(Managed.from_address(address).data, 4)
    release(address)


def clean_import(torch: Any) -> None:
    torch.from_dlpack(lend(4, CPU))


LOOPS = {
    loop.__name__: loop
    for loop in (empty_import, refused_export, refused_import, resize_under_export, clean_import)
}


def repeat(exchange: Exchange, iterations: int) -> None:
    for _ in range(iterations):
        exchange()
    gc.collect()


def unwatched(exchange: Exchange, iterations: int, _records: Path) -> None:
    repeat(exchange, iterations)


def prepare_lsan() -> Watcher:
    process["__lsan_disable"]()

    def watch(exchange: Exchange, iterations: int, _records: Path) -> None:
        process["__lsan_enable"]()
        repeat(exchange, iterations)
        process["__lsan_disable"]()
        process["__lsan_do_recoverable_leak_check"]()

    return watch


def prepare_memray() -> Watcher:
    memray = importlib.import_module("memray")

    def watch(exchange: Exchange, iterations: int, records: Path) -> None:
        capture = records.with_suffix(".bin")
        aggregated = memray.FileFormat.AGGREGATED_ALLOCATIONS
        with memray.Tracker(capture, native_traces=True, file_format=aggregated):
            repeat(exchange, iterations)
        leaks = memray.FileReader(capture).get_leaked_allocation_records(merge_threads=True)
        records.write_text(json.dumps([leak.n_allocations for leak in leaks]))

    return watch


def prepare_psleak() -> Watcher:
    psleak = importlib.import_module("psleak")

    def watch(exchange: Exchange, _iterations: int, records: Path) -> None:
        errors = []
        # In two passes, because its first complaint would hide the second.
        for checkers in (psleak.Checkers.only("memory"), psleak.Checkers.exclude("memory")):
            try:
                psleak.MemoryLeakTestCase().execute(exchange, checkers=checkers)
            except psleak.Error as error:
                errors.append(type(error).__name__)
        records.write_text(json.dumps(errors))

    return watch


PREPARATIONS: dict[str, Callable[[], Watcher]] = {
    "none": lambda: unwatched,
    "lsan": prepare_lsan,
    "memray": prepare_memray,
    "psleak": prepare_psleak,
}


def run_in_child(watch: Watcher, exchange: Exchange, iterations: int, stem: Path) -> NoReturn:
    try:
        os.dup2(os.open(stem.with_suffix(".log"), os.O_WRONLY | os.O_CREAT, 0o644), 2)
        signal.alarm(LOOP_LIMIT_SECONDS)
        repeat(exchange, WARM_UP)
        watch(exchange, iterations, stem.with_suffix(".json"))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    # What the interpreter loses while it shuts down would count against the tool.
    os._exit(0)


def main(tool: str, folder: str, iterations: str, *loops: str) -> NoReturn:
    watch = PREPARATIONS[tool]()
    torch = importlib.import_module("torch")
    # Collections skip PyTorch's own objects, as they do in lifetime-check.
    gc.collect()
    gc.freeze()
    ends = {}
    for loop in loops:
        child = os.fork()
        if child == 0:
            run_in_child(watch, partial(LOOPS[loop], torch), int(iterations), Path(folder, loop))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        ends[loop] = {"parent": os.getpid(), "pid": child, "status": status}
    Path(folder, "ends.json").write_text(json.dumps(ends))
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
