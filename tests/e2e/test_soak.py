"""10,000 blobs of 10 MiB."""

import subprocess
import sys

import cli

MIB = 1 << 20


def soak(target, *arguments):
    result = cli.run(target, "--iterations", 10_000, *arguments, only=["*legacy/soak/*"])
    (case,) = result.report["cases"]
    return result, case["loop"]["samples"]


def growth(samples, gauge):
    return samples[-1][gauge] - samples[0][gauge]


def test_freed_blobs_leave_the_process_flat():
    result, samples = soak("reference")
    assert (result.status, result.findings) == (0, [])
    assert growth(samples, "iterations") == 10_000
    assert growth(samples, "heap_bytes") == 0
    assert growth(samples, "resident_bytes") < MIB


def test_kept_blobs_are_a_missed_release_that_shows_its_rss():
    result, samples = soak("reference:missed-release")
    (finding,) = result.findings
    assert finding["rule"] == "missed-release"
    assert finding["costs"][0]["bytes_per_exchange"] >= 10 * MIB
    assert finding["costs"][0]["resident_growth"] == growth(samples, "resident_bytes") > 20 * MIB
    assert "RSS +" in result.out


def test_a_leaking_soak_stays_within_the_memory_cap():
    result, samples = soak("reference:missed-release", "--max-memory", "64M")
    assert result.rules == {"missed-release"}
    assert max(sample["resident_bytes"] for sample in samples) < 64 * MIB


def test_only_rss_sees_a_lost_mapping():
    result, samples = soak("reference:rss-growth")
    assert result.rules == {"rss-growth"}
    assert growth(samples, "heap_bytes") == 0


def test_large_losses_stop_near_the_limit_on_memory(write):
    source = """
        KEPT = []
        def check_keeps():
            KEPT.append(bytearray(b"x") * 40_000_000)
    """
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = (
        cli.PROGRAM,
        "run",
        write("mine.py", source),
        "--python",
        sys.executable,
        "--max-memory",
        "400M",
    )
    output = subprocess.check_output([sys.executable, "-c", script, *command], text=True)
    assert "stopped near --max-memory" in output
    assert int(output.split()[-1]) < 600 << 10
