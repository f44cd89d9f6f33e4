"""The workers' tables of fixed size, each past its limit. tests/unit has those of the runner."""

import json
import subprocess

import pytest

import cli

ONE = ["*object-legacy/drop/vector"]


def test_more_blobs_than_can_be_guarded(module):
    source = """
        def f(source):
            for _ in range(9000):
                source.__dlpack__()
    """
    result = module(source, function="f", only=ONE)
    (case,) = result.report["cases"]
    assert (result.status, case["status"]) == (3, "skipped")
    assert "more tensors than a process can guard" in case["reason"]


def test_more_events_than_the_journal_holds_spoil_only_their_case(module):
    source = """
        def f(source):
            for _ in range(1_100_000 if memoryview(source).ndim == 2 else 1):
                memoryview(source).release()
    """
    only = ["*/buffer/drop/matrix", "*/buffer/drop/cube"]
    result = module(source, "--timeout", 60, function="f", only=only)
    assert [case["status"] for case in result.report["cases"]] == ["skipped", "passed"]
    assert "more events than the journal holds" in result.out


def test_more_addresses_than_can_be_watched(unruly, write):
    def run(exports):
        steps = ["t = make", *(f"e{index} = export t" for index in range(exports))]
        file = write("many.toml", f'steps = {json.dumps(steps)}\nloop = "none"')
        return unruly("", "--lifecycle", file, only=["*/many/vector"])

    # Each export has three: its struct, its shape and its data.
    assert run(341).not_checked == 0
    assert "more than 1,024 addresses" in run(342).out


def test_more_frees_in_one_export_than_can_be_held_back(unruly):
    result = unruly("frees-a-lot", only=["*/own-export-first/vector"])
    assert "freed more than 1,048,576 blocks" in result.out
    assert (result.findings, result.not_checked) == ([], 1)


def test_a_second_release_after_the_ledger_has_freed_its_entry(unruly):
    result = unruly("releases-again", only=["*/drop/vector"])
    assert result.keys == {"error double-release consumer take"}


def test_an_export_with_more_axes_than_are_read(module):
    source = """
        import ctypes, numpy
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        def make():
            capsule = numpy.ones(4).__dlpack__()
            ctypes.c_int32.from_address(pointer_in(capsule, b"dltensor") + 16).value = 1025
            return capsule
    """
    result = module(source, "--make", "mine:make", only=["*legacy/own-export-outlives/*"])
    assert "the export's layout cannot be read" in result.out
    assert result.not_checked == 1


@pytest.mark.parametrize(
    ("framework", "status", "ending"),
    [
        ("numpy-2.5.4", 1, "NAME.log): numpy-2.5.4"),
        ("torchsharp", 0, "NOT RUN, since a registry cannot be reached: torchsharp-0.107.0"),
    ],
)
def test_a_framework_that_cannot_be_installed_is_named_last(framework, status, ending, tmp_path):
    (tmp_path / "ci").mkdir()
    for name in ("frameworks", "common.sh", "environments"):
        (tmp_path / "ci" / name).symlink_to(cli.ROOT / "ci" / name)
    offline = tmp_path / "micromamba"
    offline.write_text("#!/bin/sh\necho 'Could not resolve host'; exit 1\n")
    offline.chmod(0o755)
    env = cli.environment({"PATH": f"{tmp_path}:/usr/bin:/bin"})
    done = subprocess.run(
        [tmp_path / "ci/frameworks", framework], env=env, capture_output=True, text=True
    )
    assert done.returncode == status
    assert done.stderr.splitlines()[-1].endswith(ending)
