"""The script at a fixed path that agents start. An upgrade rewrites it, and no agent's configuration changes."""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from hivemind_helper import process
from hivemind_helper.agents.wiring import Commands, Json
from hivemind_helper.install import user_files
from hivemind_helper.install.user_files import Change, shown
from hivemind_helper.local import helper

# Under HOME itself: the path must not depend on which variables one shell happens to have.
_PLACE = ".local/share/hivemind/launcher"
_SCRIPT = """\
#!/bin/sh
# Written by `hivemind install`, and removed by `hivemind uninstall`.
if [ -x {python} ] && [ -r {main} ]; then
    [ "$1" = hook ] && exec {python} -I -S {main} hook "${{2:-claude}}"
    exec {command} "$@"
elif [ "$1" = hook ]; then
    while read -r _; do :; done
    echo '{{}}'
else
    echo 'The hivemind package is gone. Install it again, then run `hivemind install`.' >&2
    exit 1
fi
"""


def path() -> Path:
    return Path.home() / _PLACE


def link() -> Path:
    return Path.home() / ".local/bin/hivemind"


def _hook_command(agent: str) -> str:
    # Valid in fish too. Exit 2, which sh gives for a missing script, would block the agent.
    return f"{shlex.join(['/bin/sh', str(path()), 'hook', *filter(None, [agent])])} || echo '{{}}'"


def _server_entry(*arguments: str) -> Json:
    return {"command": "/bin/sh", "args": [str(path()), "mcp", *arguments]}


COMMANDS = Commands(_hook_command, _server_entry)


def is_started_by(entry: object) -> bool:
    """Whether a hook or a server is ours, also one that came from another home with the user's dotfiles."""
    return isinstance(entry, dict) and _PLACE in f"{entry.get('command')} {entry.get('args')}"


def change() -> Change:
    quoted = {"python": shlex.quote(sys.executable), "main": shlex.quote(helper.ENTRY_FILE)}
    script = _SCRIPT.format(**quoted, command=shlex.join(helper.command()))
    return Change(path(), user_files.read(path()), os.fsencode(script), mode=0o755)


def compile_package() -> None:
    """uv installs no bytecode, and a hook that cannot save its own would compile at every step."""
    argv = [sys.executable, "-I", "-S", "-m", "compileall", "-qq", os.path.dirname(helper.ENTRY_FILE)]
    with suppress(subprocess.TimeoutExpired):
        process.run(argv, cwd="/", env=os.environ, timeout=120)


def is_linked() -> bool:
    return link().is_symlink() and link().readlink() == path()


def needs_link() -> bool:
    return _found_on_path() is None and not os.path.lexists(link())


def _found_on_path() -> str | None:
    """An activated virtual environment does not count: the next terminal will not have it."""
    passing = os.path.dirname(sys.executable) if sys.prefix != sys.base_prefix else None
    return shutil.which("hivemind", path=os.pathsep.join(folder for folder in os.get_exec_path() if folder != passing))


def advice() -> list[str]:
    """What is left to do about the command itself, once any link is in place."""
    steps = []
    if _found_on_path() is None and str(link().parent) not in os.get_exec_path():
        steps.append('Put hivemind on PATH: add export PATH="$HOME/.local/bin:$PATH" to your shell\'s profile.')
    if os.environ.get("HIVEMIND_COMMAND"):
        steps.append(f"{shown(path())} starts the plugin's copy: run `hivemind install` again after a plugin update.")
    elif any(part.startswith("archive-v") or part == ".cache" for part in Path(sys.prefix).parts):
        steps.append(
            "This copy lies in a cache (uvx, pipx run). Install it for good, and run `hivemind install` again."
        )
    return steps
