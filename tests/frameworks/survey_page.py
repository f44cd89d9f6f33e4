#!/usr/bin/env python3
"""Writes docs/survey.md from the runs that test_survey.py has saved."""

import json
import re
from collections import Counter

from survey_table import HERE, LIBRARIES, SAVED, explained_keys, faults_of, has_adapter, key_of

ROOT = HERE.parents[1]
SCRIPTS = "../tests/frameworks/reproductions"
INTRODUCTION = """\
# The survey

<!-- tests/frameworks/survey_page.py writes this page. -->

This page shows what `lifetime-check` finds in {libraries} libraries: {faults} faults, counted by
cause. {errors} of them are errors, and {warnings} are warnings. Each has a script that shows it
without `lifetime-check`. [More libraries](libraries.md#the-survey) says how the survey is run, and
what it leaves out.

A stored copy of each tracker was searched. A *known* fault was reported there ({known}), an
*intended* one is documented ({intended}), and for a *new* one the search found nothing ({new}).

✅ is no finding, ⚠️ is warnings alone, and ❌ is at least one error. A case is *open* if a part of
it could not be checked.

| | library | release | through | cases | open | errors | warnings |
|---|---|---|---|---|---|---|---|
"""


def saved(name):
    file = SAVED / f"{name}.json"
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else None


def is_error(fault):
    return any(key.startswith("error") for key in fault["findings"])


def release_of(name, run):
    if has_adapter(name):
        return run["targets"][0]["version"]
    library = LIBRARIES[name]
    pins = (ROOT / f"ci/environments/{library['environment']}.txt").read_text()
    return re.search(rf"^pip:{library.get('package', name)}==(.*)", pins, re.MULTILINE)[1]


def paths_of(run):
    """Those on which some case went through."""
    used = (case["path"] for case in run["cases"] if case["status"] in ("passed", "failed"))
    return list(dict.fromkeys(path.removeprefix("call.") for path in used))


def partners_of(name):
    run = saved(f"{LIBRARIES[name]['environment']}.pairs") or {"cases": []}
    pairs = {case["target"] for case in run["cases"] if case["status"] == "passed"}
    sides = (pair.split("+") for pair in pairs if "+" in pair)
    return sorted({side for both in sides if name in both for side in both} - {name})


def row_of(name, run):
    errors = sum(map(is_error, faults_of(name)))
    warnings = len(faults_of(name)) - errors
    mark = "❌" if errors else "⚠️" if warnings else "✅"
    through = f"{len(paths_of(run))} {'paths' if has_adapter(name) else 'checks'}"
    counts = (f"{run['summary'][count]:,}" for count in ("cases", "not_checked"))
    cells = (mark, f"[{name}](#{name})", release_of(name, run), through, *counts, errors, warnings)
    return f"| {' | '.join(map(str, cells))} |\n"


def line_of(fault):
    module, _, call = fault["script"].partition(".")
    script = f"[`{call.partition('(')[0]}`]({SCRIPTS}/{module}.py)"
    status = f"[{fault['status']}]({fault['link']})" if "link" in fault else fault["status"]
    return (
        f"| {'error' if is_error(fault) else 'warning'} | {fault['what']} | {status} | {script} |\n"
    )


def left_open(run):
    target = run["targets"][0]
    reasons = Counter(reason for case in run["cases"] for reason in case.get("unchecked", ()))
    reasons.update(case["reason"] for case in run["cases"] if case["status"] == "skipped")
    lines = [f"the {meter['name']} meter is off" for meter in target["meters"] if not meter["on"]]
    lines += target.get("blind_spots", [])
    lines += [f"{reason} ({count:,})" for reason, count in reasons.most_common(3)]
    lines = [f"`{line.replace('`', '')}`" for line in lines]
    others = len(reasons) - 3
    return lines + [f"{others} rarer reason{'s' * (others > 1)}"] * (others > 0)


def section_of(name, run):
    text = f"\n## {name}\n\nChecked: {', '.join(f'`{path}`' for path in paths_of(run))}."
    if explored := saved(f"{name}.explored"):
        text += f" Explored: {explored['summary']['cases']:,} generated cases."
    if partners := partners_of(name):
        text += f" Paired with: {', '.join(partners)}."
    text += "\n"
    if faults_of(name):
        text += "\n| | fault | status | script |\n|---|---|---|---|\n"
        text += "".join(map(line_of, faults_of(name)))
    if lines := left_open(run):
        text += "\nNot checked:\n\n" + "".join(f"- {line}\n" for line in lines)
    return text


def finished_run(name):
    run = saved(name)
    if not run or run["interrupted"]:
        raise SystemExit(
            f"{name} has no whole run; run ci/frameworks {LIBRARIES[name]['environment']}"
        )
    findings = run["findings"] + (saved(f"{name}.explored") or {}).get("findings", [])
    if unsettled := set(map(key_of, findings)) - explained_keys(name):
        raise SystemExit(f"{name} has findings without a fault: {', '.join(unsettled)}")
    return run


def main():
    runs = {name: finished_run(name) for name in sorted(LIBRARIES)}
    faults = [fault for name in runs for fault in faults_of(name)]
    errors = sum(map(is_error, faults))
    statuses = {
        status: sum(f["status"] == status for f in faults)
        for status in ("known", "intended", "new")
    }
    page = INTRODUCTION.format(
        libraries=len(runs),
        faults=len(faults),
        errors=errors,
        warnings=len(faults) - errors,
        **statuses,
    )
    for part in (row_of, section_of):
        page += "".join(part(name, run) for name, run in runs.items())
    (ROOT / "docs/survey.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
