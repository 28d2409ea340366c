"""A team in a temporary folder: the real commands, daemons and hooks, with a script in place of the agents."""

import json
import os
import site
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hivemind_helper.clone import helper
from hivemind_helper.clone.location import locate
from hivemind_helper.daemon import loop
from hivemind_helper.errors import Refusal

_PATIENCE_SECONDS = 60
MODELS = "class User:\n    id: int\n    email: str\n"


class Teammate:
    """One person's clone, and their Claude Code as far as hooks can tell."""

    def __init__(self, folder: Path, name: str, env: dict[str, str]) -> None:
        self.name, self.root, self._env = name, folder / name.lower(), env
        _run(["git", "clone", "--quiet", "origin.git", self.root.name], folder, env)
        self.git("config", "user.name", name)
        self.git("config", "user.email", f"{name.lower()}@example.invalid")

    def git(self, *arguments: str) -> None:
        _run(["git", *arguments], self.root, self._env)

    def tries(self, command: str) -> bool:
        """Whether that shell command succeeds."""
        return not subprocess.run(command, shell=True, cwd=self.root, env=self._env, capture_output=True).returncode

    def commit(self, files: dict[str, str]) -> None:
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(content, encoding="utf-8")
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "--message", f"Change {', '.join(files)}")

    def push(self, files: dict[str, str]) -> None:
        """Commit these files, and push the branch."""
        self.commit(files)
        self.git("push", "--quiet", "origin", "HEAD")

    def merge_on_the_host(self, branch: str) -> None:
        """As a pull request's button does, in no clone."""
        origin = self.root.parent / "origin.git"
        _run(["git", "update-ref", "refs/heads/main", branch], origin, self._env)
        _run(["git", "branch", "--delete", branch], origin, self._env)

    def squash_on_the_host(self, branch: str) -> None:
        """The same for a branch that has all of main, as one new commit."""
        origin, host = self.root.parent / "origin.git", ("-c", "user.name=Host", "-c", "user.email=h@example.invalid")
        as_one_commit = "commit-tree", f"{branch}^{{tree}}", "-p", "main", "-m", branch
        squash = _run(["git", *host, *as_one_commit], origin, self._env)
        _run(["git", "update-ref", "refs/heads/main", squash], origin, self._env)
        _run(["git", "branch", "-D", branch], origin, self._env)

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        command = [*helper.command(), *arguments]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.root, env=self._env, stdout=pipe, stderr=subprocess.STDOUT, text=True)

    def hivemind(self, *arguments: str, stdin: str = "") -> str:
        return _run([*helper.command(), *arguments], self.root, self._env, stdin)

    def hook(self, event: str, **fields: Any) -> str:
        """What the agent is told: context, or the reason why its tool or its turn's end was stopped."""
        payload = {"hook_event_name": event, "session_id": self.name, "cwd": str(self.root), **fields}
        reply = json.loads(self.hivemind("hook", "claude", stdin=json.dumps(payload)))
        output = reply.get("hookSpecificOutput", {})
        return str(output.get("additionalContext") or output.get("permissionDecisionReason") or reply.get("reason", ""))

    def edit(self, path: str, content: str) -> str:
        """Write a file as an agent would. Returns the reason if a hook stopped it."""
        file = self.root / path
        call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": content}}
        if reason := self.hook("PreToolUse", **call):
            return reason
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
        self.hook("PostToolUse", **call)
        return ""

    def step_until_told(self, words: str, **fields: Any) -> str:
        for _ in _until_timeout(f"{self.name}'s agent to hear of {words}"):
            if words in (told := self.hook("PostToolUse", tool_name="Read", **fields)):
                break
        return told

    def wait_for_arrival(self, words: str) -> None:
        """Wait for a change to reach the clone, with the agent taking no step."""
        for _ in _until_timeout(f"{words} to reach {self.name}"):
            if words in (self.root / ".git/hivemind/state.json").read_text(encoding="utf-8"):
                break
        self.hivemind("status")  # Returns once the daemon has finished with that change.


def _until_timeout(what: str) -> Iterator[None]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
    raise Refusal(f"The demo gave up waiting for {what}.", "Check that background processes can run here.")


def _run(command: list[str], cwd: Path, env: dict[str, str], stdin: str = "") -> str:
    try:
        result = subprocess.run(command, cwd=cwd, env=env, input=stdin, capture_output=True, encoding="utf-8")
    except FileNotFoundError:
        raise Refusal("git is not on PATH.", "Install git 2.32 or later.") from None
    if result.returncode:
        raise Refusal(f"The demo failed: {result.stderr.strip()}")
    return result.stdout.strip()


@contextmanager
def team(*names: str) -> Iterator[list[Teammate]]:
    """Clones of a new origin, sealed off from the user's settings. Daemons and files are gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="hivemind-demo-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        env = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": temporary,
            "GIT_CONFIG_NOSYSTEM": "1",
            "HIVEMIND_EXTRACTOR_BACKEND": "none",
            "PYTHONUSERBASE": site.getuserbase(),  # for an install with --user
        }
        _run(["git", "init", "--quiet", "--bare", "--initial-branch=main", "origin.git"], folder, env)
        try:
            yield [Teammate(folder, name, env) for name in names]
        finally:
            for clone in filter(None, (locate(str(folder / name.lower())) for name in names)):
                if clone.root.startswith(str(folder)):
                    loop.stop(clone)
