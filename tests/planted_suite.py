"""What `pytest --lifetimes` must say of tests/planted/suite."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import cli

LOST, SURPLUS, STOLEN = "heap-growth", "owner-leak", "stolen-reference"
KINDS = ("float", "int", "str", "list", "dict", "tuple")
# Each test's rule, the function to blame, and a part of what is seen.
IN_THE_HEAP = {
    "test_block[1]": (LOST, "faults.lose_block", "1 B"),
    "test_block[40]": (LOST, "faults.lose_block", "40 B"),
    "test_block[5000000]": (LOST, "faults.lose_block", "4.8 MiB"),
    "test_error_path": (LOST, "faults.lose_when_refusing", "100 B"),
    "test_chain": (LOST, "faults.lose_chain", "15.6 KiB lost: nothing points to 1 block"),
    "test_unread_global": (LOST, "faults.lose_in_unread_global", "90 B"),
    "test_mapping": (LOST, "faults.lose_mapping", "1 mapping of 64.0 KiB"),
    "test_on_a_thread": (LOST, "losing_thread", "256 B"),
    "test_slot": (LOST, "faults.Holder.__getitem__", "48 B"),
    "test_in_a_teardown": (LOST, "faults.lose_block", "70 B"),
    "test_in_a_modules_fixture": (LOST, "faults.lose_block", "390.6 KiB"),
    "test_freed_twice": ("double-release", "faults.free_twice", "3.9 KiB"),
    "test_written_after_free": ("use-after-release", "faults.write_after_free", "97.7 KiB"),
    "test_case": (LOST, "faults.lose_block", "33 B"),
}
IN_OBJECTS = {
    **{f"test_object[{kind}]": (LOST, "faults.lose_object", f"type {kind}") for kind in KINDS},
    "test_cycle": ("uncollectable-cycle", "faults.Holder", "faults.Holder, in a cycle"),
    "test_value_of_a_fixture": (SURPLUS, "faults.keep_argument", "gained 1 reference"),
    "test_global": (SURPLUS, "faults.keep_argument", "test_leaking.SETTINGS (dict) gained 1"),
    "test_local": (SURPLUS, "faults.keep_argument", "type list gained 1"),
    "test_item": (SURPLUS, "faults.keep_first_item", "type bytearray gained 1"),
    "test_attribute": (SURPLUS, "faults.keep_attribute", "type list gained 1"),
    "test_result_of_a_callback": (SURPLUS, "faults.keep_result_of", "test_leaking.RESULT"),
    "test_module": (SURPLUS, "faults.keep_module", "the module textwrap"),
    "test_error_class": (SURPLUS, "faults.keep_error_class", "the type Error"),
    "test_deallocator_forgets_item": (SURPLUS, "faults.Forgetful.tp_dealloc", "type bytearray"),
    "test_deallocator_frees_nothing": (LOST, "faults.Unfreed.tp_dealloc", "1 block"),
    "test_getter": (SURPLUS, "faults.Holder.careless", "type bytearray"),
    "test_setter": (SURPLUS, "faults.Holder.careless", "type bytearray"),
    "test_function": (SURPLUS, "faults.keep_argument", "type function"),
    "test_class": (SURPLUS, "faults.keep_argument", "the type Local"),
    "test_into_a_tuple": (STOLEN, "faults.wrap_borrowed", "type bytearray lost 1"),
    "test_exported_type": (SURPLUS, "tp_dealloc in faults", "the type faults.Table"),
    "test_unexported_type": (SURPLUS, "tp_dealloc in faults", "the type faults.Cursor"),
    "test_secret_robbed": (STOLEN, "faults.return_borrowed_secret", "type dict lost 1"),
    "test_secret_kept": (SURPLUS, "faults.keep_secret", "type dict gained 1"),
    "test_argument": (STOLEN, "faults.return_borrowed", "test_leaking.SETTINGS"),
    "test_item_robbed": (STOLEN, "faults.return_borrowed_item", "type list lost 1"),
    "test_freed_too_early": (
        STOLEN,
        "faults.return_borrowed_item",
        "freed while others still held it",
    ),
}
BEFORE_3_12 = {"test_none": (STOLEN, "faults.return_borrowed_none", "None lost 1")}
OPTIONS = ("--lifetimes", "--junitxml=j.xml", "--lifetimes-json=run.json")


def build_extension(python, folder, name="faults", optimisation="-O1", options=()):
    ask = "import sysconfig; print(sysconfig.get_path('include'))"
    if name == "extension":
        ask += "; import numpy; print(numpy.get_include())"
    headers = subprocess.check_output([python, "-c", ask], text=True).splitlines()
    options = (
        "-shared",
        "-fPIC",
        "-g",
        optimisation,
        *options,
        *(f"-I{header}" for header in headers),
    )
    source = cli.ROOT / f"tests/planted/{name}.c"
    subprocess.run(["gcc", *options, source, "-o", folder / f"{name}.so"], check=True)


def build_library(folder, name):
    library, source = (folder / name).with_suffix(".so"), cli.ROOT / "tests/planted" / name
    subprocess.run(["g++", "-shared", "-fPIC", "-g", "-O1", source, "-o", library], check=True)
    return library


def copy_to(folder):
    shutil.copytree(cli.ROOT / "tests/planted/suite", folder, dirs_exist_ok=True)


def failures_in(junit_file):
    cases = ElementTree.parse(junit_file).iter("testcase")
    found = ((case.get("name"), case.find("failure")) for case in cases)
    return {name: failure.text for name, failure in found if failure is not None}


def assert_exactly_the_faults_fail(output, folder, unseen=()):
    """After a run with OPTIONS."""
    report = json.loads((folder / "run.json").read_text())
    minor = int(report["targets"][0]["host_version"].split(".")[1])
    expected = IN_THE_HEAP | IN_OBJECTS | (BEFORE_3_12 if minor < 12 else {})
    expected = {name: fault for name, fault in expected.items() if name not in unseen}
    found = {
        case["id"].rpartition("::")[2]: case["violations"]
        for case in report["cases"]
        if "violations" in case
    }
    assert all(meter["on"] for meter in report["targets"][0]["meters"]), output
    assert found.keys() == expected.keys(), output
    for name, (rule, function, seen) in expected.items():
        (violation,) = found[name]
        blamed = (violation["severity"], violation["rule"], violation["function"])
        assert blamed == ("error", rule, function), name
        assert seen in violation["detail"], name
    assert failures_in(folder / "j.xml").keys() == expected.keys(), output
    assert len(report["findings"]) == len({fault[:2] for fault in expected.values()})
