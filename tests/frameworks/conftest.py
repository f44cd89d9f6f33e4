"""Keeps the tests whose `environment` parameter was chosen, and deselects the rest."""

import pytest
from environments import framework_of


def pytest_addoption(parser):
    parser.addoption(
        "--environment",
        action="append",
        default=[],
        metavar="NAME",
        help="run the tests of this environment, which ci/frameworks has installed",
    )


def environment_of(test):
    return test.callspec.params["environment"]


# First, so that -k cannot make an environment look untested.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    chosen = set(config.getoption("environment"))
    if not chosen:
        raise pytest.UsageError("run ci/frameworks, or give --environment=NAME")
    if untested := chosen - set(map(environment_of, items)):
        raise pytest.UsageError(f"no test runs in {', '.join(sorted(untested))}")
    config.hook.pytest_deselected(items=[t for t in items if environment_of(t) not in chosen])
    items[:] = [test for test in items if environment_of(test) in chosen]
    # One process has all releases of a framework, since their tests share default runs.
    for test in items:
        test.add_marker(pytest.mark.xdist_group(framework_of(environment_of(test))))
