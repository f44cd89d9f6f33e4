"""Helpers of the installation tests."""

import os
import subprocess
import sys


def call(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_venv(folder, *packages):
    call(sys.executable, "-m", "venv", folder)
    pip(folder, "install", *packages)
    return folder


def pip(venv, *arguments):
    # Optimising would double the time of a build that is tested only for where it puts its files.
    defines = {"SKBUILD_CMAKE_DEFINE": "CMAKE_CXX_FLAGS_RELEASE=-O0"}
    call(venv / "bin/python", "-m", "pip", *arguments, env=os.environ | defines)
