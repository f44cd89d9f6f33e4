"""survey/libraries.toml, and where the survey's runs are saved."""

import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARIES = tomllib.loads((HERE / "survey/libraries.toml").read_text(encoding="utf-8"))
SAVED = HERE.parents[1] / "build/survey"


def faults_of(name):
    return LIBRARIES[name].get("faults", [])


def explained_keys(name):
    return {key for fault in faults_of(name) for key in fault["findings"]}


def key_of(finding):
    return " ".join(finding[part] for part in ("severity", "rule", "role", "function"))


def has_adapter(name):
    return "checks" not in LIBRARIES[name]


def adapters_in(environment):
    here = (name for name, library in LIBRARIES.items() if library["environment"] == environment)
    return list(filter(has_adapter, here))
