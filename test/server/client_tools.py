"""Running the drivers and frameworks that scripts/test installs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parent / "clients"


def run(*command, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def conda_program(name):
    """The path of "python" or "node" from clients/conda-packages.txt."""
    if "CONDA_PACKAGES" not in os.environ:
        pytest.skip("its packages come from conda-forge, and micromamba is not on PATH")
    return Path(os.environ["CONDA_PACKAGES"]) / "bin" / name


def make_node_project(directory):
    """Gives the directory the Node.js programs of clients/ and the packages that they import."""
    for program in CLIENTS.glob("*.mjs"):
        shutil.copy(program, directory)
    (directory / "node_modules").symlink_to(Path(os.environ["NODE_PACKAGES"]) / "node_modules")
    return directory
