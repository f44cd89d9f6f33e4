"""What `pytest --lifetimes` must say of tests/planted/suite."""

import shutil
import subprocess
from xml.etree import ElementTree

import cli

# Parts of each failure's text.
LEAKS = {
    "test_error_path": ["heap-growth", "nothing in Python refers to the lost ndarray"],
    "test_small_block[0]": ["made at   loses_block_when_empty (extension.so, extension.c:"],
    "test_in_a_fixture": ["heap-growth", "careless (test_leaking.py:"],
    "test_global_list": ["test_leaking.HISTORY (list) → [", "made at   test_global_list"],
    "test_global_object": ["owner-leak", "`SETTINGS` gains 1 reference", "Py_DECREF"],
    "test_lasting_fixture": ["owner-leak", "`table` gains 1 reference"],
    "test_descriptor": ["handle-growth", "1 file descriptor", "test_leaking.py"],
    "test_thread": ["handle-growth", "1 thread", "forgotten"],
    "test_mapping": ["handle-growth", "1 mapping"],
    "test_method": ["stolen-reference", "loses 1 reference"],
    "test_case": ["heap-growth", "extension.c:"],
}
SUMMARY = "22 checked: 11 clean, 11 leaking, 0 known; 3 not checked"


def build_extension(python, folder):
    ask = (
        "import numpy, sysconfig; print(sysconfig.get_path('include')); print(numpy.get_include())"
    )
    headers = subprocess.check_output([python, "-c", ask], text=True).splitlines()
    options = ("-shared", "-fPIC", "-g", "-O1", *(f"-I{header}" for header in headers))
    source = cli.ROOT / "tests/planted/extension.c"
    subprocess.run(["gcc", *options, source, "-o", folder / "extension.so"], check=True)


def copy_to(folder):
    shutil.copytree(cli.ROOT / "tests/planted/suite", folder, dirs_exist_ok=True)


def failures_in(junit_file):
    cases = ElementTree.parse(junit_file).iter("testcase")
    found = ((case.get("name"), case.find("failure")) for case in cases)
    return {name: failure.text for name, failure in found if failure is not None}


def assert_exactly_the_leaks_fail(output, junit_file):
    failures = failures_in(junit_file)
    assert failures.keys() == LEAKS.keys(), output
    for name, parts in LEAKS.items():
        assert all(part in failures[name] for part in parts), failures[name]
    assert SUMMARY in output
