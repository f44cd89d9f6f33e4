"""The pytest plugin of lifetime-check. See docs/reference.md#test-suites.

Every pytest of an environment loads this file, so it must do no harm in an old one.
"""

from __future__ import annotations

import pytest

from pytest_lifetime_check.program import REPORT_FORMATS, add_program_options, wants_all_tests

_LEAST_PYTEST = 7
_IS_SUPPORTED = int(pytest.__version__.partition(".")[0]) >= _LEAST_PYTEST


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("lifetime-check")
    group.addoption(
        "--lifetimes",
        action="store_true",
        help="fail the tests in which an extension loses memory or miscounts references",
    )
    group.addoption(
        "--lifetimes-deep",
        action="store_true",
        help="as --lifetimes, and also try the native calls with failures and other arguments",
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
    group.addoption(
        "--lifetimes-module",
        metavar="NAME",
        action="append",
        default=[],
        help="check this extension or package; repeatable [the project's, or what tests import]",
    )
    for name in REPORT_FORMATS:
        group.addoption(f"--lifetimes-{name}", metavar="FILE", help=f"write a report as {name}")
    add_program_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "lifetimes(enabled=True): check this test for leaks, or with False never do"
    )
    plugins = config.pluginmanager
    if not _IS_SUPPORTED:
        if wants_all_tests(config):
            raise pytest.UsageError(
                f"--lifetimes needs pytest {_LEAST_PYTEST} or later; upgrade it"
            )
        return
    from pytest_lifetime_check.config_file import ConfigCollection
    from pytest_lifetime_check.observer import Observer
    from pytest_lifetime_check.reporter import Reporter

    plugins.register(ConfigCollection(config))
    is_worker = hasattr(config, "workerinput")
    reporter = None if is_worker else Reporter(config)
    if reporter:
        plugins.register(reporter)
    plugins.register(Observer(config, reporter))
