"""--pairs on NumPy, PyTorch and JAX in one interpreter."""

import itertools

from environments import in_environments, python_of

import cli

SIDES = ("numpy", "torch", "jax")


@in_environments("pairs-1")
def test_every_pair_works_and_has_no_fault_of_its_own(environment):
    result = cli.run("--pairs", *SIDES, "--python", python_of(environment))
    assert {finding["target"] for finding in result.findings} == set(SIDES), result.out
    passed = {(c["target"], c["role"]) for c in result.report["cases"] if c["status"] == "passed"}
    for pair in itertools.permutations(SIDES, 2):
        assert {("+".join(pair), "consumer"), ("+".join(pair), "producer")} <= passed
