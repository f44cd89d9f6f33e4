"""The faults of both surveys, as one ranking of causes."""

import json
import re
import tomllib
from dataclasses import dataclass

from survey_table import HERE, LIBRARIES, faults_of

HARMS = ("crash", "wrong values", "memory per call", "only a count", "only a contract")
DEEP_RUNS = json.loads((HERE / "survey/deep_runs.json").read_bytes())
VERDICTS = tomllib.loads((HERE / "survey/deep_verdicts.toml").read_text(encoding="utf-8"))


@dataclass
class Cause:
    fault: dict
    releases: list[str]
    # Relative to the folder of the reproductions.
    file: str
    function: str
    is_from_suite: bool

    @property
    def rank(self):
        return HARMS.index(self.fault["harm"]), self.releases[0]


def verdicts_of(suite, kind):
    return VERDICTS.get(suite, {}).get(kind, [])


def keys_of(suite, *kinds):
    return {key for kind in kinds for one in verdicts_of(suite, kind) for key in one["findings"]}


def is_error(fault):
    return any(key.startswith("error") for key in fault["findings"])


def check_verdicts():
    for suite, run in DEEP_RUNS.items():
        if rest := set(run["errors"]) - keys_of(suite, "faults", "false_alarms"):
            raise SystemExit(f"{suite} has errors without a verdict: {', '.join(rest)}")
        found = {*run["errors"], *run["warnings"], *run["failed_allocations"]}
        for kind in ("faults", "false_alarms", "failed_allocations"):
            for verdict in verdicts_of(suite, kind):
                if found.isdisjoint(verdict["findings"]):
                    raise SystemExit(f"{suite} no longer has a finding for: {verdict['what']}")


def _each_fault(exchange_runs):
    for suite, run in DEEP_RUNS.items():
        file = f"deep/{re.sub(r'[-.]', '_', suite)}_faults.py"
        for fault in verdicts_of(suite, "faults"):
            yield Cause(fault, [f"{suite} {run['release']}"], file, fault["script"], True)
    for name in LIBRARIES:
        for fault in faults_of(name):
            module, function = re.match(r"(\w+)\.(\w+)", fault["script"]).groups()
            release = f"{name} {exchange_runs[name]['release']}"
            yield Cause(fault, [release], f"{module}.py", function, False)


def ranked_causes(exchange_runs):
    """The first of the faults that share a `cause` stands for them all."""
    causes = {}
    for one in _each_fault(exchange_runs):
        first = causes.setdefault(one.fault.get("cause", id(one.fault)), one)
        first.releases += [release for release in one.releases if release not in first.releases]
    return sorted(causes.values(), key=lambda cause: cause.rank)
