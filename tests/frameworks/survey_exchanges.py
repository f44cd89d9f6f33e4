"""Keeps the figures of the runs that test_survey.py saves, in survey/exchange_runs.json."""

import json
import re

from survey_table import HERE, LIBRARIES, SAVED, explained_keys, has_adapter, key_of

KEPT = HERE / "survey/exchange_runs.json"


def _saved(name):
    file = SAVED / f"{name}.json"
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else None


def _release_of(name, run):
    if has_adapter(name):
        return run["targets"][0]["version"]
    library = LIBRARIES[name]
    pins = (HERE.parents[1] / f"ci/environments/{library['environment']}.txt").read_text()
    return re.search(rf"^pip:{library.get('package', name)}==(.*)", pins, re.MULTILINE)[1]


def _figures_of(name, run):
    findings = run["findings"] + (_saved(f"{name}.explored") or {}).get("findings", [])
    if unsettled := set(map(key_of, findings)) - explained_keys(name):
        raise SystemExit(f"{name} has findings without a fault: {', '.join(unsettled)}")
    paths = {case["path"] for case in run["cases"] if case["status"] in ("passed", "failed")}
    return {
        "release": _release_of(name, run),
        "through": f"{len(paths)} {'paths' if has_adapter(name) else 'checks'}",
        "cases": run["summary"]["cases"],
        "open": run["summary"]["not_checked"],
    }


def kept_runs():
    return json.loads(KEPT.read_bytes())


def keep_saved_runs():
    """Each whole run replaces the figures of its library."""
    runs = kept_runs()
    for name in LIBRARIES:
        if (run := _saved(name)) and not run["interrupted"]:
            runs[name] = _figures_of(name, run)
    KEPT.write_text(json.dumps(runs, indent=1, sort_keys=True) + "\n")
