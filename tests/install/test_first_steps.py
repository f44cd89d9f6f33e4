"""Follows the manual's three tutorials, with the wheel."""

import os
import re
import shutil
import subprocess

import pytest

import cli


def blocks_of(page, language):
    text = (cli.ROOT / f"docs/start-{page}.md").read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", ["extension", "framework", "growth"])
def test_the_commands_print_what_the_page_shows(wheel_venv, tmp_path, page):
    shutil.copytree(cli.ROOT / "examples", tmp_path / "examples")
    path = f"{wheel_venv / 'bin'}:{os.environ['PATH']}"
    env = cli.environment({"PATH": path, "CMAKE_GENERATOR": "Ninja"})
    # A finding is exit 1, and anything more is a command that went wrong.
    script = "trap '(($? == 1)) || exit 9' ERR\n" + blocks_of(page, "sh")
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False
    )
    # `watch` reports on stderr.
    printed = done.stdout + done.stderr
    assert done.returncode in (0, 1), printed
    shown = blocks_of(page, "text").splitlines()
    assert shown
    assert [line for line in shown if line not in printed] == [], printed
