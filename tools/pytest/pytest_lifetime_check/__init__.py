"""The pytest plugin of lifetime-check. See docs/pytest.md.

Every pytest of an environment loads this file, so it must do no harm in an old one.
"""

from __future__ import annotations

import pytest

from pytest_lifetime_check.program import add_program_options

_LEAST_PYTEST = 7
_IS_SUPPORTED = int(pytest.__version__.partition(".")[0]) >= _LEAST_PYTEST


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lifetime-check")
    group.addoption(
        "--lifetimes",
        action="store_true",
        help="also repeat each test under the meters, and fail those that lose something",
    )
    group.addoption(
        "--lifetimes-baseline",
        metavar="FILE",
        help="accept the losses in this file [the config's, or lifetime-check-baseline.toml]",
    )
    group.addoption(
        "--lifetimes-update-baseline",
        action="store_true",
        help="as --lifetimes, but write the losses into the baseline",
    )
    add_program_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "lifetimes(enabled=True): check this test for leaks, or with False never do"
    )
    plugins = config.pluginmanager
    if plugins.has_plugin("lifetime-check-repeater"):
        return
    if not _IS_SUPPORTED:
        from pytest_lifetime_check.old_pytest import OldPytest

        plugins.register(OldPytest(config, _LEAST_PYTEST))
        return
    from pytest_lifetime_check.config_file import ConfigCollection
    from pytest_lifetime_check.suite import Suite
    from pytest_lifetime_check.summary import Summary

    plugins.register(ConfigCollection(config))
    plugins.register(Suite(config))
    if not hasattr(config, "workerinput"):
        plugins.register(Summary(config))
