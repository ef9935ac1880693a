"""The last release of uuidx, for tests of what users have stored with it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

LIB = Path(__file__).parents[2] / "scripts" / "lib.sh"


class ReleasedInstallation:
    """A copy of the PostgreSQL installation. scripts/test builds the files that go into it."""

    def __enter__(self):
        if "RELEASED_FILES" not in os.environ:
            pytest.skip("the last release does not build on this version of PostgreSQL")
        self.home = Path(tempfile.mkdtemp(prefix="uuidx-released."))
        self.home.chmod(0o755)
        script = 'source "$1"; scratch=$2; copy_installation; echo "${PATH%%:*}"'
        command = ["bash", "-c", script, "bash", LIB, self.home]
        self.bindir = subprocess.check_output(command, text=True).strip()
        self._install(os.environ["RELEASED_FILES"])
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.home)

    def install_current(self):
        """Does what "make install" does. Sessions that have loaded the old library keep it."""
        self._install(os.environ["CURRENT_FILES"])

    def _install(self, files):
        subprocess.check_call(
            ["cp", "-r", "--remove-destination", f"{files}/.", self.home / "install"]
        )
