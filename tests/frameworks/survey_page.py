#!/usr/bin/env python3
"""Writes docs/survey.md from the figures and verdicts in survey/.

With `--saved`, it first takes the figures of the runs that test_survey.py has saved.
"""

import statistics
import sys
import tomllib
from collections import Counter

from survey_causes import (
    DEEP_RUNS,
    HARMS,
    check_verdicts,
    is_error,
    keys_of,
    ranked_causes,
    verdicts_of,
)
from survey_exchanges import keep_saved_runs, kept_runs
from survey_table import HERE, faults_of

ROOT = HERE.parents[1]
SUITES = tomllib.loads((ROOT / "tools/measure/field.toml").read_text(encoding="utf-8"))["suites"]
SCRIPTS = "../tests/frameworks/reproductions"


def table(headings, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


def table_of_harms(causes):
    def row(harm):
        alike = [one for one in causes if one.fault["harm"] == harm]
        kinds = Counter((one.is_from_suite, "contrived" in one.fault) for one in alike)
        return harm, *(kinds[suite, odd] for suite in (True, False) for odd in (False, True))

    headings = ("harm", "suites: ordinary", "contrived", "exchanges: ordinary", "contrived")
    return table(headings, map(row, HARMS))


def table_of_causes(causes):
    def row(cause):
        fault = cause.fault
        status = f"[{fault['status']}]({fault['link']})" if "link" in fault else fault["status"]
        what = fault["what"] + " (a warning)" * (not is_error(fault))
        script = f"[{cause.function}]({SCRIPTS}/{cause.file})"
        return fault["harm"], ", ".join(cause.releases), what, fault.get("line", ""), script, status

    return table(("harm", "release", "fault", "line", "reproduction", "tracker"), map(row, causes))


def ratio_of(run):
    return run["deep_seconds"] / run["plain_seconds"]


def errors_in(suite, kind):
    return len(keys_of(suite, kind) & set(DEEP_RUNS[suite]["errors"]))


def row_of_suite(suite):
    run = DEEP_RUNS[suite]
    return (
        f"{suite} {run['release']}",
        SUITES[suite]["tool"],
        f"{run['tests']:,}",
        f"{run['deep_seconds']:.0f} s",
        f"{ratio_of(run):.0f}",
        len(run["errors"]),
        len(verdicts_of(suite, "faults")),
        errors_in(suite, "false_alarms"),
        len(run["failed_allocations"]),
    )


def row_of_library(name, run):
    counts = (f"{run[count]:,}" for count in ("cases", "open"))
    return f"{name} {run['release']}", run["through"], *counts, len(faults_of(name))


def listed(kind):
    lines = [
        f"- {suite}: {one['what']}." for suite in DEEP_RUNS for one in verdicts_of(suite, kind)
    ]
    return "\n".join(lines) or "There are none."


def figures_of_suites():
    runs = DEEP_RUNS.values()
    unfinished = sorted(SUITES.keys() - DEEP_RUNS.keys())
    return {
        "suites": len(runs),
        "unfinished": f" No run has finished for {' or '.join(unfinished)}." * bool(unfinished),
        "ratio": f"{statistics.median(map(ratio_of, runs)):.0f}",
        "seconds": f"{statistics.median(run['deep_seconds'] for run in runs):.0f}",
        "in_time": sum(run["deep_seconds"] <= max(60, 30 * run["plain_seconds"]) for run in runs),
        "errors": sum(len(run["errors"]) for run in runs),
        "true_errors": sum(errors_in(suite, "faults") for suite in DEEP_RUNS),
        "scripts": sum(run["errors_with_script"] for run in runs),
        "spoilt": sum(len(run["spoilt_tests"]) for run in runs),
        "failures": sum(len(run["failed_allocations"]) for run in runs),
        "failures_read": sum(
            len(keys_of(suite, "failed_allocations") & set(run["failed_allocations"]))
            for suite, run in DEEP_RUNS.items()
        ),
        "failure_causes": sum(len(verdicts_of(one, "failed_allocations")) for one in DEEP_RUNS),
    }


def main():
    check_verdicts()
    if sys.argv[1:] == ["--saved"]:
        keep_saved_runs()
    libraries = kept_runs()
    causes = ranked_causes(libraries)
    from_suites = [one for one in causes if one.is_from_suite]
    columns = ("suite", "made with", "tests", "CPU", "ratio", "errors", "causes", "false", "failed")
    page = (
        (HERE / "survey/page.md.in")
        .read_text(encoding="utf-8")
        .format(
            **figures_of_suites(),
            causes=len(causes),
            from_suites=len(from_suites),
            from_warnings=sum(not is_error(one.fault) for one in from_suites),
            libraries=len(libraries),
            harms=table_of_harms(causes),
            ordinary=table_of_causes(one for one in causes if "contrived" not in one.fault),
            contrived=table_of_causes(one for one in causes if "contrived" in one.fault),
            table_of_suites=table(columns, map(row_of_suite, DEEP_RUNS)),
            false_alarms=listed("false_alarms"),
            other_releases=(HERE / "survey/other_releases.md").read_text(encoding="utf-8"),
            table_of_libraries=table(
                ("library", "through", "cases", "open", "causes"),
                (row_of_library(*pair) for pair in libraries.items()),
            ),
        )
    )
    (ROOT / "docs/survey.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
