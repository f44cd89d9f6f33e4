"""Scripts from `replay --emit` fail on the faulty release, and pass on one without the fault."""

import subprocess

import pytest
from environments import framework_of, python_of, variables_of

import cli

# The release, the rule, the case, and a release without the fault.
FINDINGS = [
    ("torch-2.1.2", "missed-release", "dlpack-legacy/drop/empty-null", "torch-2.14.1"),
    ("torch-2.1.2", "wrong-data", "dlpack-legacy/read/offset", "torch-2.14.1"),
    ("torch-2.1.2", "crash", "dlpack-legacy/drop/reversed", "torch-2.14.1"),
    ("torch-2.1.2", "owner-leak", "dlpack-legacy/own-export-outlives/opaque8", "torch-2.14.1"),
    ("numpy-2.5.4", "early-release", "buffer.ndarray/drop/vector", None),
    ("numpy-2.5.4", "dangling-export", "buffer/own-export-mutated.resize/vector", None),
    # The rest are outside the default environments.
    ("torch-2.9.1", "double-release", "dlpack-legacy/drop/opencl", None),
    ("torch-2.9.1", "dangling-export", "dlpack-legacy/export-mutated.set_/vector", "torch-2.1.2"),
    (
        "torch-1.12.1",
        "exception-lost",
        "dlpack-legacy/used-capsule-with-exception/vector",
        "torch-1.13.1",
    ),
    ("torch-1.13.1", "crash", "buffer.frombuffer/export-after-exit/vector", "torch-2.14.1"),
    ("numpy-1.19.5", "early-release", "buffer.frombuffer/drop/vector", "numpy-2.5.4"),
    ("numpy-1.22.3", "crash", "dlpack-object-legacy/own-export-on-thread/vector", "numpy-2.5.4"),
    ("jax-0.9.0", "protocol", "dlpack-object-legacy/import-copy/vector", None),
    ("nanobind-1.9.2", "heap-growth", "buffer/drop/vector", "nanobind-2.12.0"),
]


def comparison_by(script, environment):
    """The script's exit status, and the two sides of its last line."""
    variables = variables_of(environment)
    done = subprocess.run(
        [python_of(environment), *([] if variables else ["-I"]), script],
        cwd=script.parent,
        env=cli.environment(variables),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    expected, observed = done.stdout.splitlines()[-1].split(": expected ")[1].split(", observed ")
    return done.returncode, expected, observed


@pytest.mark.parametrize(("environment", "rule", "case", "mended"), FINDINGS)
def test_the_script_fails_until_the_fault_is_mended(environment, rule, case, mended, tmp_path):
    target, script = framework_of(environment), tmp_path / "script.py"
    if target == "nanobind":
        target = "python:tensor_extension:rank"
    options = ("--python", python_of(environment), "--emit", script)
    result = cli.command("replay", f"{target}/{case}", *options, env=variables_of(environment))
    assert script.exists(), result.err
    assert script.read_text(encoding="utf-8").startswith(f'"""{rule} in ')

    status, expected, observed = comparison_by(script, environment)
    assert status == 1
    assert observed != expected
    if mended is None:
        return
    if not python_of(mended).exists():
        pytest.skip(f"it fails as it should; to see it pass, install {mended} with ci/frameworks")
    assert comparison_by(script, mended) == (0, expected, expected)
