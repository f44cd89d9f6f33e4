"""pytest --lifetimes on public test suites, and in other interpreters and releases of pytest."""

import re

import pytest
from environments import in_environments, python_of, reproduce

import cli
import planted_suite

# The test functions that fail, and what shows each one's fault without the harness.
SUITES = {
    "simplejson.tests": {},
    "erfa.tests": {},
    "bitarray.test_bitarray": {},
    "numpy._core.tests.test_dlpack": {},
    "shapely.tests.test_io": {
        "test_from_wkt_nonlinear_unsupported": "shapely_keeps_a_refused_curve",
        "test_from_wkb_nonlinear_unsupported": "shapely_keeps_a_refused_curve",
    },
    "h5py.tests.test_attrs": {
        "test_vlen": "h5py_keeps_the_dtype_of_a_ragged_attribute",
        "test_vlen_s1": "h5py_keeps_the_dtype_of_a_ragged_attribute",
    },
}


@in_environments("suites-1")
@pytest.mark.parametrize("suite", SUITES)
def test_only_tests_with_a_confirmed_fault_fail(environment, suite, tmp_path):
    options = ("--lifetimes", "--junitxml=j.xml", "--pyargs", suite)
    result = cli.run_pytest(tmp_path, *options, python=python_of(environment))
    failed = {name.partition("[")[0] for name in planted_suite.failures_in(tmp_path / "j.xml")}
    assert failed == set(SUITES[suite]), result.out
    assert int(re.search(r"(\d+) clean", result.out)[1]) > 20
    for function in set(SUITES[suite].values()):
        assert reproduce(environment, f"suite_faults.{function}()") is True


@in_environments("suites-1")
def test_what_numpy_miscounts_by_itself_is_blamed_on_no_check(environment, tmp_path):
    assert reproduce(environment, "suite_faults.numpy_keeps_the_default_dtype()") is True
    checks = tmp_path / "zeros.py"
    checks.write_text("import numpy as np\ndef check_zeros():\n    return np.zeros(3)\n")
    result = cli.run(checks, "--python", python_of(environment))
    assert (result.status, "which its library miscounts" in result.out) == (0, True)


@in_environments("pytest-7.0.1", "suites-1")
def test_the_planted_suite_fails_alike(environment, tmp_path):
    planted_suite.build_extension(python_of(environment), tmp_path)
    planted_suite.copy_to(tmp_path)
    options = ("--lifetimes", "--junitxml=j.xml")
    result = cli.run_pytest(tmp_path, *options, python=python_of(environment))
    planted_suite.assert_exactly_the_leaks_fail(result.out, tmp_path / "j.xml")


@in_environments("pytest-6.2.5")
def test_an_older_pytest_goes_on_and_says_what_is_not_checked(environment, tmp_path):
    (tmp_path / "test_own.py").write_text("def test_own(): pass")
    (tmp_path / "lifetime-check.toml").write_text('targets = ["reference"]')
    result = cli.run_pytest(tmp_path, python=python_of(environment))
    assert (result.status, "lifetimes were not checked" in result.out) == (0, True)
    refused = cli.run_pytest(tmp_path, "--lifetimes", python=python_of(environment))
    assert (refused.status, "needs pytest 7" in refused.err) == (4, True)
