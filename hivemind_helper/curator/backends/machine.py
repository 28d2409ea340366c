"""What the user has set up outside hivemind: where the agents' programs are, and which key is not to be billed."""

import glob
import os
import re
import shutil
from contextlib import suppress

from hivemind_helper.agents import claude
from hivemind_helper.agents.payloads import child
from hivemind_helper.clone import files

API_KEY = "ANTHROPIC_API_KEY"
# The extensions bring a program of their own, and put it on no PATH.
_EDITORS = (".vscode*", ".cursor*", ".windsurf*", ".local/share/code-server")
_IN_EXTENSION = {"claude": "anthropic.claude-code-*/resources/native-binary", "codex": "openai.chatgpt-*/bin/*"}
_INSTALL_FOLDERS = (".local/bin", ".claude/local")
_CLAUDE_PROGRAM = re.compile(r"/claude(\.exe|/versions/[^/]+)?$")


def find_program(name: str) -> str | None:
    """On PATH, or else the one that runs this session, an installer's, or the latest that an editor has."""
    if found := shutil.which(name):
        return os.path.abspath(found)
    home = os.path.expanduser("~")
    patterns = [f"{glob.escape(home)}/{editor}/extensions/{_IN_EXTENSION.get(name)}/{name}" for editor in _EDITORS]
    bundled = sorted((path for pattern in patterns for path in glob.glob(pattern)), key=files.modified, reverse=True)
    installed = [f"{home}/{folder}/{name}" for folder in _INSTALL_FOLDERS]
    return next(filter(shutil.which, [*(_running_claude() if name == "claude" else ()), *installed, *bundled]), None)


def _running_claude() -> list[str]:
    """Its shell is told the path, and its hooks only the process. Either may turn out to be Node."""
    paths = [os.environ.get("CLAUDE_CODE_EXECPATH", "")]
    if process := os.environ.get("CLAUDE_PID"):
        with suppress(OSError):
            paths.append(os.readlink(f"/proc/{process}/exe"))
    return [path for path in paths if _CLAUDE_PROGRAM.search(path)]


def _claude_state() -> dict[str, object]:
    wiring = claude.wiring()
    return _read(f"{wiring.folder}/.config.json") or _read(wiring.server_file.path)


def _read(path: str) -> dict[str, object]:
    try:
        return files.read_json(os.path.expanduser(path))
    except OSError:  # Then Claude Code cannot read it either.
        return {}


def claude_setting(name: str) -> str | None:
    """A variable from the `env` of the user's Claude Code settings."""
    sources = child(_read(claude.wiring().hooks_file.path), "env"), child(_claude_state(), "env")
    return next((str(source[name]) for source in sources if name in source), None)


def claude_variable(name: str) -> str:
    """As Claude Code has it: its settings win over the environment."""
    return os.environ.get(name, "") if (setting := claude_setting(name)) is None else setting


def is_declined(key: str) -> bool:
    """Claude Code asks before it uses a key from the environment, but `claude -p` ignores a no."""
    if not key.strip():
        return False
    responses = child(_claude_state(), "customApiKeyResponses")
    endings = key[-20:], key.strip()[-20:]  # It keeps no more of a key.

    def answered(verdict: str) -> bool:
        listed = responses.get(verdict)
        return isinstance(listed, list) and any(ending in listed for ending in endings)

    return answered("rejected") and not answered("approved")
