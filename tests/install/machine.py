"""A person's machine: a home, a PATH that has only git, and configuration files that have been lived in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.rigs.tools import require
from tests.team import run_in_process

ALL = "--only=claude,codex,cursor,copilot,gemini,opencode"
LAUNCHER = ".local/share/hivemind/launcher"
HOOK_FILES = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "cursor": ".cursor/hooks.json"}
HOOK_FILES |= {"copilot": ".copilot/hooks/hivemind.json", "gemini": ".gemini/settings.json"}
OPENCODE_PLUGIN = ".config/opencode/plugins/hivemind-helper.js"
LIVED_IN = {
    ".claude/settings.json": """\
{
    "permissions": {"allow": ["Bash(npm test:*)", "Read(~/notes/**)"], "deny": []},
    "env": {"GREETING": "caf\\u00e9 \\/ 登录", "URL": "https://example.invalid//x"},
    "hooks": {
        "PostToolUse": [
            {"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier --write . # ,]"}]}
        ],
        "Stop": [ ]
    },
    "cleanupPeriodDays": 3.0e1
}
""",
    ".claude.json": '{\n  "numStartups": 412,\n  "mcpServers": {},\n  "projects": {\n    "/app": {}\n  }\n}',
    ".codex/hooks.json": '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}',
    ".codex/config.toml": """\
# My Codex settings
model = 'gpt-5.5'   # the fast one
developer_instructions = \"\"\"
[mcp_servers.hivemind]
is only text here
\"\"\"

[mcp_servers.docs]
command = "docs-server"
args = [
  "--stdio",  # needed
]

[projects."/app"]
trust_level = "trusted"

[mcp_servers.docs.env]
LEVEL = "1"
# The end
""",
    ".cursor/hooks.json": """\
// Team hooks
{
\t"version": 1,
\t"hooks": {
\t\t"stop": [
\t\t\t{"command": "./notify.sh"} // loud
\t\t],
\t\t"preToolUse": [ /* none yet */ ],
\t},
}
""",
    ".cursor/mcp.json": '{\n  "mcpServers": {\n    "db": {"url": "http://localhost:1/mcp"} /* staging */\n  }\n}\n',
    ".copilot/mcp-config.json": '{\n  "mcpServers": {\n    "db": {"type": "http", "url": "http://localhost:1"}\n  }\n}',
    ".gemini/settings.json": """\
{
  // Chosen in /theme
  "ui": {"theme": "GitHub"},
  "mcpServers": {"docs": {"command": "docs-server", "env": {"KEY": "$DOCS_KEY"}}},
  "hooks": {
    "AfterTool": [{"matcher": "write_file", "hooks": [{"type": "command", "command": "fmt"}]}],
    "SessionStart": []
  }
}
""",
}


class Machine:
    def __init__(self, home, programs):
        self.home, self.bin = home, programs
        self.launcher = home / LAUNCHER
        programs.mkdir()
        (programs / "git").symlink_to(shutil.which("git"))

    def move_home(self, monkeypatch):
        """As when settings come to another machine with the user's dotfiles."""
        self.home = self.home.rename(self.home.with_name("another"))
        self.launcher = self.home / LAUNCHER
        monkeypatch.setenv("HOME", str(self.home))

    def add_program(self, name):
        (self.bin / name).symlink_to(require(name))

    def add_script(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n", encoding="utf-8")
        (self.bin / name).chmod(0o755)

    def write(self, files):
        for name, content in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def text(self, name):
        return (self.home / name).read_bytes().decode()

    def json(self, name):
        return json.loads((self.home / name).read_bytes())

    def edit(self, name, old, new):
        assert old in self.text(name)
        self.write({name: self.text(name).replace(old, new, 1)})

    def snapshot(self):
        """Every file, link and folder of the home, with its mode."""
        return {
            str(path.relative_to(self.home)): (
                path.lstat().st_mode,
                path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
            )
            for path in self.home.rglob("*")
        }

    def run(self, *args, code=0, cwd=None, program=None, **env):
        """In this process, unless a program is named."""
        cwd, env = cwd or self.home, {**os.environ, **env}
        if program:
            result = subprocess.run([*program, *args], cwd=cwd, env=env, capture_output=True, text=True, timeout=200)
        else:
            result = run_in_process(args, cwd, env)
        assert "Traceback" not in result.stderr and "Unexpected" not in result.stderr, result.stderr
        assert code in (None, result.returncode), result.stdout + result.stderr
        return result

    def doctor(self, cwd=None, **options):
        """The checks by name."""
        result = self.run("doctor", "--json", code=None, cwd=cwd, **options)
        report = json.loads(result.stdout)
        failed = [check for check in report["checks"] if check["status"] == "failed"]
        assert (result.returncode, report["ok"]) == ((1, False) if failed else (0, True))
        assert all(check["fix"] for check in failed)
        return {check["name"]: check for check in report["checks"]}

    def hook_command(self, agent):
        hooks = self.json(HOOK_FILES[agent])["hooks"]
        if agent == "cursor":
            return hooks["sessionStart"][-1]["command"]
        return hooks["SessionStart"][-1]["hooks"][0]["command"]


def failures(checks):
    return {name: check for name, check in checks.items() if check["status"] == "failed"}


def copy_package(folder, bytecode=False):
    """The package somewhere else. Returns its entry file."""
    source = Path(__file__).resolve().parents[2] / "hivemind_helper"
    shutil.copytree(
        source, folder / "hivemind_helper", ignore=None if bytecode else shutil.ignore_patterns("__pycache__")
    )
    return folder / "hivemind_helper" / "__main__.py"


def command_of(entry):
    """Runs that copy, ahead of the one in this environment."""
    start = f"import sys; sys.path.insert(0, {str(entry.parents[1])!r}); import hivemind_helper.__main__ as m; m.main()"
    return sys.executable, "-B", "-c", start
