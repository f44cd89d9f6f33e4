"""`watch` on real programs, and on each interpreter."""

import planted_programs
import pytest
from environments import in_environments, python_of
from planted_programs import watch

import cli
import planted_suite

PROGRAMS = cli.ROOT / "tests/frameworks/programs"


@in_environments("pillow-11.2.1")
def test_a_loader_loses_the_images_that_it_exports(environment, tmp_path):
    findings = watch(tmp_path, python_of(environment), PROGRAMS / "loading.py", 1500).findings
    assert findings[0]["function"].endswith("ImagingCore.__arrow_c_array__")
    assert findings[0]["stacks"][0]["location"].startswith("mean_of (loading.py")
    assert all("__arrow_c_" in one["function"] for one in findings)


@in_environments("pillow-11.3.0")
def test_the_mended_loader_is_quiet(environment, tmp_path):
    result = watch(tmp_path, python_of(environment), PROGRAMS / "loading.py", 1500)
    assert (result.status, result.findings) == (0, [])


@in_environments("torch-2.14.1")
@pytest.mark.parametrize(
    ("words", "holders"),
    [
        ((0, "keep"), ["losses in main"]),
        ((2,), []),
        pytest.param((0,), [], marks=pytest.mark.slow),
        pytest.param((2, "keep"), ["losses in main"], marks=pytest.mark.slow),
    ],
)
def test_a_training_loop(environment, words, holders, tmp_path):
    result = watch(tmp_path, python_of(environment), PROGRAMS / "training.py", 1500, *words)
    assert ([one["function"] for one in result.findings], result.status) == (holders, 0), result.err


@in_environments("cpython-3.9", "cpython-3.12", "cpython-3.13t", "cpython-3.14t", "cpython-3.15")
def test_each_interpreter(environment, tmp_path):
    python = python_of(environment)
    planted_suite.build_extension(python, tmp_path)
    for name in ("in_a_variable", "in_an_attribute", "beside_a_deque", "take_references"):
        result = planted_programs.run_step(python, tmp_path, tmp_path, name)
        planted_programs.assert_growth_is_explained(result, name)
    assert planted_programs.run_step(python, tmp_path, tmp_path, "nothing_wrong").findings == []
