"""The real Claude Code and Codex behind one interface, each in a home that only `hivemind install` has wired."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import tomlkit

from hivemind_helper.install import rpc
from tests.rigs import claude, codex
from tests.team import HIVEMIND


class RealAgent:
    def __init__(self, rig, member):
        self.rig, self.member = rig, member

    def hivemind(self, *args, program=(HIVEMIND,)):
        command, env = [*program, *args], self.rig.env
        return subprocess.run(command, cwd=self.member.path, env=env, capture_output=True, text=True, timeout=200)

    def install(self, **options):
        result = self.hivemind("install", f"--only={self.name}", **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def doctor(self, **options):
        result = self.hivemind("doctor", "--json", **options)
        assert result.stdout, result.stderr
        return {check["name"]: check for check in json.loads(result.stdout)["checks"]}

    def once_tools_are_there(self, *steps):
        """A script that marks time until the server has started."""
        for _ in range(200):
            if "shared, live plan: other people's" in self.rig.api.lane(None)[-1].text:
                break
            yield self.shell("sleep 0.2")
        yield from steps


class RealClaude(RealAgent):
    name, rig_class = "claude", claude.Claude

    def run(self, script):
        return self.rig.run("Go on.", script, "--allowedTools", "Bash,Write,Edit")

    def interactive(self, script):
        return self.rig.interactive("Go on.", script, "--allowedTools", "Bash,Write,Edit")

    def last_result(self):
        return claude.tool_results(self.rig.api.lane(None)[-1])[-1]["text"]

    def shell(self, command):
        return claude.tool("Bash", command=command)

    def write(self, path, line):
        return claude.tool("Write", file_path=str(self.member.path / path), content=f"{line}\n")

    def read(self, path):
        return claude.tool("Read", file_path=str(self.member.path / path))

    def replace(self, path, old, new):
        return claude.tool("Edit", file_path=str(self.member.path / path), old_string=old, new_string=new)

    def call(self, tool, **arguments):
        return claude.tool(f"mcp__hivemind__{tool}", **arguments)

    def approve_hooks(self):
        """Claude Code asks for no approval."""


class RealCodex(RealAgent):
    name, rig_class = "codex", codex.Codex

    def run(self, script):
        return self.rig.run("Go on.", script, trust_hooks=False)

    def interactive(self, script):
        return self.rig.interactive("Go on.", script)

    def last_result(self):
        return codex.tool_results(self.rig.api.lane(None)[-1])[-1]

    def shell(self, command):
        return codex.shell(command)

    def write(self, path, line):
        return codex.patch(f"*** Add File: {path}", f"+{line}")

    def read(self, path):
        return self.shell(f"cat {path}")

    def replace(self, path, old, new):
        """Whole lines."""
        lines = [sign + line for sign, text in (("-", old), ("+", new)) for line in text.split("\n")]
        return codex.patch(f"*** Update File: {path}", "@@", *lines)

    def call(self, tool, **arguments):
        return codex.mcp_tool("hivemind", tool, **arguments)

    def approve_hooks(self):
        """What /hooks does: store the hash that Codex itself gives for each hook."""
        folder, argv = str(self.member.path), [str(self.rig.program), "app-server"]
        (listing,) = rpc.ask(argv, folder, self.rig.env, "initialized", "hooks/list", {"cwds": [folder]})["data"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listing["hooks"]}
        with (self.rig.config / "config.toml").open("a", encoding="utf-8") as file:
            file.write("\n" + tomlkit.dumps({"hooks": {"state": state}}))


@contextmanager
def unwired(kind, member, folder):
    home = folder / f"{member.path.name}'s home"
    home.mkdir()
    shutil.copy(os.path.expanduser("~/.gitconfig"), home)
    with kind.rig_class(home, member.path, os.environ) as rig:
        yield kind(rig, member)


@contextmanager
def wired(kind, member, folder):
    with unwired(kind, member, folder) as agent:
        agent.install()
        agent.approve_hooks()
        yield agent
