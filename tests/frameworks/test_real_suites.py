"""pytest --lifetimes on public test suites, and in other interpreters and releases of pytest."""

import json

import pytest
from environments import REPRODUCTIONS, in_environments, python_of, reproduce

import cli
import planted_suite

# The functions that are blamed, and what shows each one's fault without the harness.
SUITES = {
    "simplejson.tests": {},
    "erfa.tests": {},
    "bitarray.test_bitarray": {},
    "numpy._core.tests.test_dlpack": {},
    "shapely.tests.test_io": {
        "from_wkt_func": "shapely_keeps_a_refused_curve",
        "from_wkb_func": "shapely_keeps_a_refused_curve",
    },
    "h5py.tests.test_attrs": {
        "h5py.h5a.AttrID.read": "h5py_keeps_the_dtype_of_a_ragged_attribute",
        "h5py.h5t.string_dtype": "h5py_loses_the_dtype_of_a_ragged_text_attribute",
        "tp_dealloc in h5py._objects": "cython_keeps_the_type_of_a_generator",
    },
}

# For libraries whose wheels have no tests: the package, and the end of the blamed function's name.
FAULTS = {
    "kiwisolver_keeps_the_type_of_an_instance": ("kiwisolver", "tp_dealloc in kiwisolver._cext"),
    "cbor2_loses_a_tag_that_holds_itself": ("cbor2", ".loads"),
    "contourpy_loses_the_cache_of_a_refused_grid": ("contourpy", "Generator.__init__"),
    "contourpy_mpl2005_loses_the_site_of_a_refused_grid": (
        "contourpy",
        "2005ContourGenerator.__init__",
    ),
    "contourpy_mpl2014_loses_the_cache_of_a_refused_grid": (
        "contourpy",
        "2014ContourGenerator.__init__",
    ),
    "numpy_keeps_the_default_dtype_of_a_dtype_class": ("numpy", ".zeros"),
    "pybind11_keeps_the_metaclass_of_a_subclass": ("boost_histogram", "in boost_histogram._core"),
    "orjson_keeps_the_dict_of_a_class": ("orjson", ".dumps"),
    "zstandard_keeps_the_type_of_an_instance": ("zstandard", "tp_dealloc in zstandard.backend_c"),
    # The deallocator drops another reference to it, so the call that stored it is named.
    "zstandard_keeps_the_unread_input_of_a_reader": ("zstandard", "Reader.read"),
    "zstandard_keeps_what_is_written_to_a_closed_writer": ("zstandard", "CompressionWriter.write"),
    "zstandard_loses_the_result_of_the_flush_in_close": ("zstandard", "CompressionWriter.close"),
    "zstandard_loses_its_buffer_when_the_destination_raises": (
        "zstandard",
        "DecompressionWriter.write",
    ),
}


def errors_of(environment, folder, *options, path=()):
    options = ("--lifetimes", "--lifetimes-json=run.json", *options)
    result = cli.run_pytest(folder, *options, python=python_of(environment), path=path)
    report = json.loads((folder / "run.json").read_text())
    assert any("accepted" in case.get("facts", ()) for case in report["cases"]), result.out
    return {found["function"] for found in report["findings"] if found["severity"] == "error"}


@in_environments("suites-1")
@pytest.mark.parametrize("suite", SUITES)
def test_every_error_is_a_confirmed_fault(environment, suite, tmp_path):
    assert errors_of(environment, tmp_path, "--pyargs", suite) == set(SUITES[suite])
    for function in set(SUITES[suite].values()):
        assert reproduce(environment, f"suite_faults.{function}()") is True


@in_environments("suites-2")
@pytest.mark.parametrize("fault", FAULTS)
def test_a_confirmed_fault_is_blamed_on_its_function(environment, fault, tmp_path):
    assert reproduce(environment, f"suite_faults.{fault}()") is True
    package, ending = FAULTS[fault]
    source = f"import {package}, suite_faults\ndef test_it(): suite_faults.{fault}()"
    (tmp_path / "test_fault.py").write_text(source)
    blamed = errors_of(environment, tmp_path, f"--lifetimes-module={package}", path=[REPRODUCTIONS])
    assert any(function.endswith(ending) for function in blamed), blamed


@in_environments("suites-1")
def test_what_numpy_miscounts_by_itself_is_blamed_on_no_check(environment, tmp_path):
    assert reproduce(environment, "suite_faults.numpy_keeps_the_default_dtype()") is True
    checks = tmp_path / "zeros.py"
    checks.write_text("import numpy as np\ndef check_zeros():\n    return np.zeros(3)\n")
    result = cli.run(checks, "--python", python_of(environment))
    assert (result.status, result.findings) == (0, [])


@in_environments("suites-2")
def test_greenlets_may_switch_inside_native_calls(environment, tmp_path):
    options = (
        "--lifetimes",
        "--lifetimes-module=gevent",
        "--lifetimes-module=greenlet",
        "--pyargs",
    )
    result = cli.run_pytest(
        tmp_path, *options, "gevent.tests.test__event", python=python_of(environment)
    )
    assert (result.status in (0, 1), "error[crash]" in result.out) == (True, False), result.out


def run_planted_suite(environment, folder, *options):
    planted_suite.build_extension(python_of(environment), folder)
    planted_suite.copy_to(folder)
    return cli.run_pytest(
        folder, *planted_suite.OPTIONS, *options, python=python_of(environment)
    ).out


@in_environments("pytest-7.0.1", "suites-1")
def test_the_planted_suite_fails_alike(environment, tmp_path):
    planted_suite.assert_exactly_the_faults_fail(run_planted_suite(environment, tmp_path), tmp_path)
