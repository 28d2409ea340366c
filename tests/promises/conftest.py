import os
import subprocess
import sys

import pytest

from tests.rigs.tools import ROOT, once_for_the_run, require, wheels_env


def installed(tmp_path_factory, commit):
    """The `bin` folder of an environment where a release is installed, from this repository's history."""

    def install(folder):
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "UV_NO_CONFIG": "1", **wheels_env()}
        for command in (
            ["git", "-C", ROOT, "archive", "--prefix=source/", f"--output={folder}/source.tar.gz", commit],
            [require("uv"), "venv", "--python", sys.executable, "venv"],
            [require("uv"), "pip", "install", "--no-index", "--python", "venv", "hivemind-helper @ ./source.tar.gz"],
        ):
            result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=240)
            assert result.returncode == 0, f"{result.stderr}\nA shallow clone needs `git fetch --unshallow`."

    return once_for_the_run(tmp_path_factory, f"release-{commit}", install) / "venv" / "bin"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return installed(tmp_path_factory, "1e175b8")


@pytest.fixture(scope="session")
def last_release(tmp_path_factory):
    return installed(tmp_path_factory, "3c9f56d")


@pytest.fixture
def old(team, release):
    """A member who has not upgraded."""
    member = team.join("Olga")
    member.program = release / "hivemind"
    return member
