"""The plugin as users get it: a git repository of the tracked files, and an index for its packages.

with GitHttp(published(tmp_path_factory)) as host:
    install(claude, host.url)
"""

import os
import re
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from tests.rigs.claude import Claude
from tests.rigs.loopback import HttpReply, HttpRequest, LoopbackServer
from tests.rigs.tools import ROOT, once_for_the_run, require


def copy_tracked_files(target: Path) -> Path:
    """The work tree as a commit of it would be, so that a file missing from git is missing here too.

    A third of the files are tests, benchmarks and docs, which the plugin must not need.
    """
    for name in _git(ROOT, "ls-files", "-z", "--", ":!tests", ":!benchmarks", ":!docs").split("\0"):
        if name and os.path.lexists(ROOT / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, target / name, follow_symlinks=False)
    return target


def published(tmp_path_factory: Any) -> Path:
    """A bare repository with one commit: the tracked files."""
    return once_for_the_run(tmp_path_factory, "published", _publish) / "hivemind.git"


def _publish(folder: Path) -> None:
    tree = copy_tracked_files(folder / "tree")
    _git(tree, "init", "--initial-branch=main")
    _git(tree, "add", "--all")
    _git(tree, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-m", "Release")
    _git(folder, "clone", "--bare", "tree", "hivemind.git")


def install(claude: Claude, url: str) -> None:
    """The two commands that a user runs."""
    for command in (("marketplace", "add", url), ("install", "hivemind@hivemind")):
        result = claude.cli("plugin", *command)
        if result.returncode:
            raise RuntimeError(f"claude plugin {' '.join(command)} failed:\n{result.stdout}{result.stderr}")


def _git(cwd: Path, *args: str) -> str:
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(["git", *args], cwd=cwd, env=env, check=True, capture_output=True, encoding="utf-8").stdout


class PackageIndex(LoopbackServer):
    """The wheels folder as an index. Clear `open` to hold every download; set `down` to refuse them."""

    def __init__(self) -> None:
        self.wheels = {path.name: path for path in require("wheels").glob("*.whl")}
        self.open = threading.Event()
        self.open.set()
        self.down = False
        self.requests: list[HttpRequest] = []
        super().__init__(self._respond)
        self.env = {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{self.origin}/simple",
            "PIP_TIMEOUT": "300",
            "PIP_RETRIES": "0",
            "UV_NO_CONFIG": "1",
            "UV_DEFAULT_INDEX": f"{self.origin}/simple",
            "UV_HTTP_TIMEOUT": "300",
            "UV_HTTP_RETRIES": "0",
        }

    def close(self) -> None:
        self.down = True
        self.open.set()
        super().close()

    def _respond(self, request: HttpRequest) -> HttpReply:
        self.requests.append(request)
        self.open.wait()
        if self.down:
            return HttpReply(503)
        name = request.path.strip("/").rpartition("/")[2]
        if name in self.wheels:
            return HttpReply(200, self.wheels[name].read_bytes())
        prefix = re.sub(r"[-.]", "_", name) + "-"
        links = [f'<a href="/{wheel}">{wheel}</a>' for wheel in self.wheels if wheel.lower().startswith(prefix)]
        return HttpReply(200, "\n".join(["<!DOCTYPE html>", *links]).encode(), {"Content-Type": "text/html"})
