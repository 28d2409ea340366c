"""The real agent CLIs behind one interface, each in a home that only `hivemind install` has wired."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import tomlkit

from hivemind_helper.agents import AGENTS
from hivemind_helper.install import entries, user_files
from hivemind_helper.install.config_file import open_file
from hivemind_helper.install.doctor.codex import list_hooks
from tests.rigs import chat, claude, codex, copilot, gemini, opencode
from tests.team import as_process, run_in_process


class RealAgent:
    sign_of_tools = "shared, live plan: other coding"

    def __init__(self, rig, member):
        self.rig, self.member = rig, member

    def hivemind(self, *args, program=None):
        if not program:
            return run_in_process(args, self.member.path, self.rig.env)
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

    def remove_server(self):
        """For a test of the hooks alone. Starting the server is a third of a short run."""
        with as_process(self.member.path, self.rig.env):
            wiring = AGENTS[self.name].wiring()
            entries.remove_server(file := open_file(wiring.server_file), wiring)
            user_files.apply(file.rewrite())

    def approve_hooks(self):
        """Only Codex asks for that."""

    def once_tools_are_there(self, *steps):
        """A script that marks time until the server has started."""
        for _ in range(200):
            if self.sign_of_tools in self.rig.api.lane(None)[-1].text:
                break
            yield self.shell("sleep 0.2")
        yield from steps


class RealClaude(RealAgent):
    name, rig_class = "claude", claude.Claude

    def run(self, script, *flags):
        return self.rig.run("Go on.", script, *flags, "--allowedTools", "Bash,Write,Edit")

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
        (listing,) = list_hooks(str(self.rig.program), str(self.member.path), self.rig.env)
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listing["hooks"]}
        with (self.rig.config / "config.toml").open("a", encoding="utf-8") as file:
            file.write("\n" + tomlkit.dumps({"hooks": {"state": state}}))


class RealCopilot(RealAgent):
    name, rig_class = "copilot", copilot.Copilot
    sign_of_tools = "hivemind-contract_publish"  # It leaves out a server's instructions.

    def run(self, script, prompt="Go on.", lanes=None):
        """Only its hook approves hivemind's tools."""
        return self.rig.run(
            prompt, script, "--allow-tool=write", "--allow-tool=shell", "--allow-all-paths", lanes=lanes
        )

    def shell(self, command):
        return chat.tool("bash", command=command, description="A command")

    def write(self, path, line):
        return chat.tool("create", path=str(self.member.path / path), file_text=f"{line}\n")

    def read(self, path):
        return chat.tool("view", path=str(self.member.path / path))

    def replace(self, path, old, new):
        return chat.tool("edit", path=str(self.member.path / path), old_str=old, new_str=new)

    def call(self, tool, **arguments):
        return chat.tool(f"hivemind-{tool}", **arguments)

    def delegate(self, prompt):
        return chat.tool("task", name="side", agent_type="general-purpose", description="A job", prompt=prompt)

    report = "Done."


class RealGemini(RealAgent):
    name, rig_class = "gemini", gemini.Gemini

    def run(self, script, prompt="Go on.", lanes=None):
        return self.rig.run(prompt, script, "--yolo", lanes=lanes)

    def shell(self, command):
        return gemini.tool("run_shell_command", command=command)

    def write(self, path, line):
        return gemini.tool("write_file", file_path=path, content=f"{line}\n")

    def read(self, path):
        return gemini.tool("read_file", file_path=path)

    def replace(self, path, old, new):
        return gemini.tool("replace", file_path=path, old_string=old, new_string=new, instruction="Replace it")

    def call(self, tool, **arguments):
        return gemini.tool(f"mcp_hivemind_{tool}", **arguments)

    def delegate(self, prompt):
        return gemini.tool("invoke_agent", agent_name="generalist", prompt=prompt)

    report = gemini.tool("complete_task", result={"response": "Done."})


class RealOpenCode1(RealAgent):
    name, rig_class = "opencode", opencode.OpenCode1

    def run(self, script, prompt="Go on.", lanes=None):
        return self.rig.run(prompt, script, lanes=lanes)

    def shell(self, command):
        return chat.tool("bash", command=command, description="A command")

    def write(self, path, line):
        return chat.tool("write", filePath=str(self.member.path / path), content=f"{line}\n")

    def read(self, path):
        return chat.tool("read", filePath=path)

    def replace(self, path, old, new):
        return chat.tool("edit", filePath=path, oldString=old, newString=new)

    def call(self, tool, **arguments):
        return chat.tool(f"hivemind_{tool}", **arguments)

    def delegate(self, prompt):
        return chat.tool("task", subagent_type="general", description="A job", prompt=prompt)

    report = "Done."


class RealOpenCode2(RealOpenCode1):
    sign_of_tools = "hivemind_contract_publish"  # A server's instructions can come before its tools.
    rig_class = opencode.OpenCode2

    def shell(self, command):
        return chat.tool("shell", command=command)

    def write(self, path, line):
        return chat.tool("write", path=path, content=f"{line}\n")

    def read(self, path):
        return chat.tool("read", path=path)

    def replace(self, path, old, new):
        return chat.tool("edit", path=path, oldString=old, newString=new)

    def delegate(self, prompt):
        return chat.tool("subagent", agent="general", description="A job", prompt=prompt)


@contextmanager
def unwired(kind, member, folder):
    home = folder / f"{member.path.name}'s home"
    home.mkdir()
    shutil.copy(os.path.expanduser("~/.gitconfig"), home)
    with kind.rig_class(home, member.path, os.environ) as rig:
        yield kind(rig, member)


@contextmanager
def wired(kind, member, folder, tools=True):
    with unwired(kind, member, folder) as agent:
        agent.install()
        agent.approve_hooks()
        if not tools:
            agent.remove_server()
        yield agent
