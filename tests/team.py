"""A team for tests: a bare origin and named clones, driven as a user and an agent would drive them."""

import io
import json
import os
import subprocess
import sys
import threading
import time
import zlib
from contextlib import chdir, contextmanager, nullcontext, suppress
from pathlib import Path
from unittest import mock

from hivemind_helper import hook
from hivemind_helper.cli import main as cli
from hivemind_helper.clone import helper, pulse
from hivemind_helper.clone.files import is_locked
from hivemind_helper.clone.location import locate
from hivemind_helper.clone.pulse import TAKES_PART
from hivemind_helper.daemon import loop, server
from hivemind_helper.hive import Hive
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from hivemind_helper.sync import custody
from tests.rigs.loopback import wait_for

HIVEMIND = str(Path(sys.executable).with_name("hivemind"))
_FIRST_COMMIT = """\
commit refs/heads/main
committer Seed <someone@example.invalid> 1700000000 +0000
data 5
Start
M 100644 inline README.md
data 8
An app.
"""


def git(cwd, *args, stdin=None):
    result = subprocess.run(["git", *map(str, args)], cwd=cwd, input=stdin, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@contextmanager
def as_process(cwd, env):
    with chdir(cwd), mock.patch.dict(os.environ, env, clear=True):
        yield


def run_in_process(args, cwd, env, stdin=""):
    """The command from its entry point, without the third of a second that Python and the imports take."""
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for name in ("stdout", "stderr")}
    given, code = io.TextIOWrapper(io.BytesIO(stdin.encode()), "utf-8"), 0
    with as_process(cwd, env), mock.patch.multiple(sys, argv=["hivemind", *map(str, args)], stdin=given, **streams):
        try:
            cli.main()
        except SystemExit as ending:
            code = ending.code or 0
    return subprocess.CompletedProcess(args, code, *(stream.buffer.getvalue().decode() for stream in streams.values()))


def told(reply):
    """What a hook's reply puts before the model, whichever agent it is for."""
    fields = {**reply, **reply.get("hookSpecificOutput", {})}
    names = ("additionalContext", "permissionDecisionReason", "reason")
    return next(filter(None, map(fields.get, (*names, "additional_context", "user_message", "followup_message"))), "")


class Member:
    """One worktree. Its commands and hooks run in this process, unless it has a `program` or a thread calls them."""

    def __init__(self, path):
        self.path = Path(path)
        self.clone = locate(str(path))
        self.home = Path(self.clone.home)
        self.env, self.program, self._hooks, self._syncing = {}, None, 0, None

    def git(self, *args):
        return git(self.path, *args)

    def start(self, *args, **env):
        pipe = subprocess.PIPE
        env = {**os.environ, **self.env, **env}
        command = [self.program or HIVEMIND, *map(str, args)]
        return subprocess.Popen(command, cwd=self.path, env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def run(self, *args, stdin="", code=0, **env):
        """Asserts the exit code, unless `code` is None."""
        if self._in_process and args[:1] != ("hook",):
            result = run_in_process(args, self.path, {**os.environ, **self.env, **env}, stdin)
        else:
            with self.start(*args, **env) as child:
                try:
                    stdout, stderr = child.communicate(stdin, timeout=120)
                finally:
                    child.kill()
            result = subprocess.CompletedProcess(args, child.returncode, stdout, stderr)
        assert "Traceback" not in result.stderr and "Unexpected" not in result.stderr, result.stderr + self.log()
        assert code in (None, result.returncode), f"exit {result.returncode}: {result.stdout}{result.stderr}"
        return result

    @property
    def _in_process(self):
        # Threads share one folder, environment and set of streams.
        return not self.program and threading.current_thread() is threading.main_thread()

    def json(self, *args):
        return json.loads(self.run(*args, "--json").stdout)

    def log(self):
        return "".join(path.read_text(encoding="utf-8") for path in self.home.glob("*.log"))

    def hive(self, source="person", session=None):
        return Hive(self.clone, source, session)

    def write(self, rule, *args, source="person", session=None):
        return self.hive(source, session).write(lambda draft: rule(draft, *args))

    def add(self, kind, key, text, source="person", session=None, **options):
        return self.write(editing.add, Addition(kind, key, text, **options), source=source, session=session)

    def sync(self):
        """As a daemon does it: one round serves the whole test, and skips what is fresh. `run("sync")` redoes all."""
        self._syncing = self._syncing or self.hive()
        self._syncing.store.reload_settings()
        self._syncing.sync()

    def take_part(self):
        """As after an agent's first edit. Until then a clone shares nothing."""
        self.hive().store.refresh()
        (self.home / TAKES_PART).touch()
        return self

    def entries(self):
        """The whole plan by key, without fetching."""
        return {entry.key: entry for entry in self.hive().store.read(lambda plan: plan.all_entries())}

    @property
    def name(self):
        return self.hive().store.member

    @property
    def daemon_pid(self):
        """On a busy machine a start can take longer than the helper waits."""
        lock = self.clone.path(pulse.DAEMON_LOCK)
        wait_for(lambda: helper.daemon_pid(self.clone) or not is_locked(lock), "the daemon to start")
        return helper.daemon_pid(self.clone)

    def hook(self, agent, payload):
        if self._in_process:
            with as_process(self.path, {**os.environ, **self.env}), self._served_every_other_time():
                output = hook.reply_to(json.dumps(payload).encode(), agent) + b"\n"
        else:
            result = self.run("hook", agent, stdin=json.dumps(payload))
            assert result.stderr == ""
            output = result.stdout.encode()
        assert len(output) <= 9000
        return json.loads(output)

    def _served_every_other_time(self):
        """With no daemon to ask, scenes still meet both ways of answering, and the change from one to the other."""

        def serve(payload, agent):
            with suppress(server.Declined):
                return server.reply_to(hook.request(payload, agent), self.clone)
            return b""

        self._hooks += 1
        is_served = self._hooks % 2 and os.environ.get("HIVEMIND_SYNC") == "manual"
        return mock.patch.object(hook, "ask_the_daemon", serve) if is_served else nullcontext()

    def has_heard(self, text):
        """Whether it is in what this clone's hooks go by. Asking fetches nothing."""
        state, pulse = ((self.home / name).read_bytes() for name in ("state.json", "pulse.json"))
        return text.encode() in state and json.loads(pulse)["state_checksum"] == zlib.crc32(state)

    def agent(self, session="s1"):
        return ClaudeHooks(self, session)

    def fingerprint(self):
        """Everything of the user's that hivemind must leave alone."""
        git_dir = Path(self.clone.common_dir)
        files = {name: (git_dir / name).read_bytes() for name in ("config", "index", "HEAD")}
        listing = sorted(str(path) for path in (git_dir / "objects").rglob("*"))
        commands = (["--no-optional-locks", "status"], ["log", "--all"], ["for-each-ref"])
        return files, listing, [self.git(*command) for command in commands], (git_dir / "FETCH_HEAD").exists()


class ClaudeHooks:
    """The hook events of one Claude Code session. Each method returns what the model is told."""

    def __init__(self, member, session):
        self.member, self.session = member, session

    def reply(self, event, **fields):
        payload = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.member.path), **fields}
        return self.member.hook("claude", payload)

    def start(self, source="startup"):
        return told(self.reply("SessionStart", source=source))

    def prompt(self):
        return told(self.reply("UserPromptSubmit", prompt="Go on."))

    def step(self, **fields):
        return told(self.reply("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}, **fields))

    def read(self, path, **fields):
        given = {"file_path": str(self.member.path / path)}
        return told(self.reply("PostToolUse", tool_name="Read", tool_input=given, **fields))

    def _write(self, path, content):
        return {"tool_name": "Write", "tool_input": {"file_path": str(self.member.path / path), "content": content}}

    def try_edit(self, path, content="pass\n", **fields):
        return told(self.reply("PreToolUse", **self._write(path, content), **fields))

    def edit(self, path, content="pass\n", **fields):
        (self.member.path / path).parent.mkdir(parents=True, exist_ok=True)
        (self.member.path / path).write_text(content, encoding="utf-8")
        return told(self.reply("PostToolUse", **self._write(path, content), **fields))

    def stop(self, **fields):
        return told(self.reply("Stop", **{"stop_hook_active": False, **fields}))


class Team:
    def __init__(self, folder, *init_options):
        self.folder, self.origin, self.members = folder, folder / "origin.git", []
        git(folder, "init", "--quiet", "--bare", "--initial-branch=main", *init_options, self.origin)
        git(self.origin, "fast-import", "--quiet", stdin=_FIRST_COMMIT)

    def join(self, name, *clone_options, url=None, folder=None):
        path = self.folder / (folder or name.lower())
        git(self.folder, "clone", "--quiet", f"--config=user.name={name}", *clone_options, url or self.origin, path)
        return self.adopt(path)

    def adopt(self, path):
        """A worktree or a copy that the test made itself. Its daemon is stopped at the end too."""
        self.members.append(Member(path))
        return self.members[-1]

    def refs(self, prefix="refs/hivemind/"):
        return git(self.origin, "for-each-ref", "--format=%(refname)", prefix).split()

    def close(self):
        for member in self.members:
            loop.stop(member.clone)


def sync(*members):
    """Afterwards each has everything that the others had."""
    for member in (*members, *members[:-1]):
        member.sync()


def offline(member):
    """Returns what reconnects them."""
    url = member.git("remote", "get-url", "origin")
    member.git("remote", "set-url", "origin", f"{url}.away")
    return lambda: member.git("remote", "set-url", "origin", url)


def plant(repository, ref, files):
    """Point a ref at a new parentless commit of these files."""
    blobs = {name: git(repository, "hash-object", "-w", "--stdin", stdin=text) for name, text in files.items()}
    tree = git(repository, "mktree", stdin="".join(f"100644 blob {oid}\t{name}\n" for name, oid in blobs.items()))
    git(repository, "update-ref", ref, git(repository, "-c", "user.name=Eve", "commit-tree", "-m", "x", tree))


@contextmanager
def long_ago():
    """So long that whoever acts only now counts as departed."""
    now = time.time
    with mock.patch.object(time, "time", lambda: now() - custody.DEPARTED_SECONDS - 86400):
        yield
