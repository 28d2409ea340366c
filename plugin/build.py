"""Build the plugin's Python environment from the lock file. Usage: python build.py ENVIRONMENT

Only the dependencies are installed; hivemind itself runs from the plugin's directory. The file `ready` is written
last, so whatever a killed build leaves behind is never used.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

LOCK_FILE = Path(__file__).resolve().parents[1] / "requirements" / "runtime.txt"
COMMAND_TIMEOUT = 30 * 60
KEEP_UNUSED = 24 * 60 * 60
NOTES = (".attempt", ".problem", ".told", ".log", ".lock")
# Index, proxy and certificate settings are honoured. These would send the packages somewhere else.
REDIRECTING_SETTINGS = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")
CHECK_NETWORK = "Check the network, or the index and proxy settings of pip or uv"


class BuildError(Exception):
    """The message is the cause and the fix, for the user."""


class Build:
    def __init__(self, environment: Path, lock: BinaryIO, log: BinaryIO) -> None:
        self.environment = environment
        self.python = environment / "bin" / "python"
        self.lock = lock
        self.log = log

    def install(self) -> None:
        # A machine may be set up for pip alone (a mirror in pip.conf, say), so pip follows a uv that failed.
        if shutil.which("uv"):
            with suppress(BuildError):
                return self._install_with(self._uv)
        return self._install_with(self._pip)

    def _install_with(self, installer: Callable[[], None]) -> None:
        remove(self.environment)
        installer()
        self._run("its packages do not load. See the log", self.python, "-I", "-c", "import click, mcp, pydantic")
        (self.environment / "sessions").mkdir()
        (self.environment / "ready").touch()

    def _uv(self) -> None:
        self._run("uv failed", "uv", "venv", "--no-project", "--python", sys.executable, self.environment)
        install = ("uv", "pip", "install", "--python", self.python, "--compile-bytecode")
        self._run("uv failed", *install, "--require-hashes", "--no-deps", "--requirement", LOCK_FILE)

    def _pip(self) -> None:
        no_venv = "this Python cannot create a virtual environment. Install uv, or on Debian and Ubuntu python3-venv"
        self._run(no_venv, sys.executable, "-I", "-m", "venv", self.environment)
        install = (self.python, "-I", "-m", "pip", "install", "--no-input", "--no-user", "--disable-pip-version-check")
        no_packages = f"its packages could not be installed. {CHECK_NETWORK}"
        self._run(no_packages, *install, "--require-hashes", "--no-deps", "--requirement", LOCK_FILE)

    def _run(self, failure: str, *command: str | Path) -> None:
        self.log.write(os.fsencode(f"$ {' '.join(map(str, command))}\n"))
        try:
            subprocess.run(
                command,
                env={name: value for name, value in os.environ.items() if name not in REDIRECTING_SETTINGS},
                stdout=self.log,
                stderr=self.log,
                # An installer that outlives a killed build keeps the lock, so that no second one joins it.
                pass_fds=[self.lock.fileno()],
                timeout=COMMAND_TIMEOUT,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            self.log.write(os.fsencode(f"{error}\n"))
            raise BuildError(failure) from error


def remove(environment: Path) -> None:
    (environment / "ready").unlink(missing_ok=True)
    shutil.rmtree(environment, ignore_errors=True)


def is_in_use(environment: Path) -> bool:
    """The MCP launcher leaves a file named after its process id in `sessions`, and lives as long as its session."""
    sessions = environment / "sessions"
    if not sessions.is_dir():
        return False
    return time.time() - sessions.stat().st_mtime < KEEP_UNUSED or any(map(is_running, os.listdir(sessions)))


def is_running(pid: str) -> bool:
    try:
        os.kill(int(pid), 0)
    except (OSError, ValueError):
        return False
    return True


def prune(current: Path) -> None:
    for environment in {path.with_suffix("") for path in current.parent.glob("env-*")} - {current}:
        if not is_in_use(environment):
            remove(environment)
            for suffix in NOTES:
                environment.with_suffix(suffix).unlink(missing_ok=True)


def report(environment: Path, failure: str) -> None:
    draft = environment.with_suffix(".draft")
    log = environment.with_suffix(".log")
    draft.write_bytes(os.fsencode(f"hivemind is off: {failure}, then run /hivemind:status. The log is {log}\n"))
    draft.replace(environment.with_suffix(".problem"))


def main(environment: Path) -> None:
    with suppress(PermissionError):  # already a leader, when started by hand
        os.setsid()  # outlive the session that started us
    with environment.with_suffix(".lock").open("wb") as ours, (environment.parent / "build.lock").open("wb") as lock:
        try:
            fcntl.flock(ours, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return  # this environment is being built already
        fcntl.flock(lock, fcntl.LOCK_EX)  # wait for a build by another version of the plugin
        if (environment / "ready").exists() and (environment / "bin" / "python").exists():
            return
        with environment.with_suffix(".log").open("wb", buffering=0) as log:
            try:
                Build(environment, lock, log).install()
            except BuildError as error:
                report(environment, str(error))
                return
        for suffix in (".attempt", ".problem", ".told"):
            environment.with_suffix(suffix).unlink(missing_ok=True)
        prune(environment)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
