"""How each program that runs an agent's hooks starts one."""

import os
import pwd
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from hivemind_helper.agents import AGENTS
from hivemind_helper.install.installer import is_present, wiring_of

_TAKE_HERE_DOCUMENTS = ("sh", "dash", "bash", "zsh", "ksh")


class Host(NamedTuple):
    agent: str  # whose payloads it sends
    title: str
    shell: str = "/bin/sh"
    here_document: str = ""  # the delimiter, if the payload is appended to the command rather than piped in

    def start(self, command: str, payload: str) -> tuple[list[str], bytes]:
        """The arguments and the standard input."""
        if end := self.here_document:
            return [self.shell, "-c", f"{command} <<'{end}'\n{payload}\n{end}"], b""
        return [self.shell, "-c", command], payload.encode()


def hosts_of(agent: str) -> list[Host]:
    """Those on this machine that run the agent's hooks, its own first."""
    own, shell = Host(agent, AGENTS[agent].TITLE), _usable(os.environ.get("SHELL", ""))
    posix_shell = shell if os.path.basename(shell) in _TAKE_HERE_DOCUMENTS else "/bin/sh"
    cursor = [Host("cursor", "Cursor", shell), Host("cursor", "Cursor's CLI", posix_shell, "CURSOR_HOOK_EOF")]
    if agent == "cursor":
        return cursor
    if agent == "codex":  # It goes by the account, whatever SHELL says.
        return [own._replace(shell=_usable(_login_shell()))]
    return [own, *cursor] if agent == "claude" and is_present(wiring_of("cursor")) else [own]


def with_plugin_root(text: str, env: Mapping[str, str]) -> str:
    """Hosts fill this in as plain text, before any shell sees it."""
    placeholder = "${CLAUDE_PLUGIN_ROOT}"
    return text.replace(placeholder, env.get("CLAUDE_PLUGIN_ROOT", placeholder))


def _login_shell() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_shell
    except KeyError:  # A container's user may have no account.
        return ""


def _usable(shell: str) -> str:
    """An account that nobody logs in to has `nologin` or `false` there."""
    return shell if shell.endswith("sh") and shutil.which(shell) else "/bin/sh"
