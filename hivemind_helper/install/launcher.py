"""The script at a fixed path that agents start. An upgrade rewrites it, and no agent's configuration changes."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from hivemind_helper.agents.wiring import LAUNCHER, hook_command
from hivemind_helper.clone import helper, process
from hivemind_helper.install import user_files
from hivemind_helper.install.user_files import FileRewrite, shown

_SCRIPT = """\
#!/bin/sh
# Written by `hivemind install`, and removed by `hivemind uninstall`.
if [ -x {python} ] && [ -r {main} ]; then
    [ "$1" = hook ] && exec {python} -I -S {main} hook "${{2:-claude}}"
    [ "$1" = sleep ] && exec {python} -I -S {main} sleep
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
    return Path.home() / LAUNCHER


def link() -> Path:
    return Path.home() / ".local/bin/hivemind"


def is_started_by(entry: object) -> bool:
    """Whether a hook or a server is ours, also one that came from another home with the user's dotfiles."""
    return isinstance(entry, dict) and LAUNCHER in f"{entry.get('command')} {entry.get('args')}"


def names_a_home(entry: object) -> bool:
    """Whether one of our entries works under one home only, as the first release wrote them."""
    return is_started_by(entry) and not re.search(rf"""(\$HOME|\$\{{HOME\}}|~)"?/{LAUNCHER}""", str(entry))


def works_here(command: object, agent: str) -> bool:
    """Given the payload on standard input: today's command, or the first release's if it leads to this launcher."""
    earlier = re.fullmatch(rf"(?:\w+=\S* )*(?:/bin/)?sh (.+) hook {agent} \|\| echo '{{}}'", str(command))
    if earlier is None:
        return command == hook_command(agent)
    # A shell reads the path, which its user may have rewritten with ~ or $HOME.
    argv = ["/bin/sh", "-c", f"printf %s {earlier[1]}"]
    named = os.fsdecode(process.run(argv, cwd="/", env=os.environ, timeout=20).stdout)
    return os.path.realpath(named) == os.path.realpath(path())


def rewrite() -> FileRewrite:
    quoted = {"python": shlex.quote(sys.executable), "main": shlex.quote(helper.ENTRY_FILE)}
    script = _SCRIPT.format(**quoted, command=shlex.join(helper.command()))
    return FileRewrite(path(), user_files.read(path()), os.fsencode(script), mode=0o755)


def compile_package() -> None:
    """uv installs no bytecode, and a hook that cannot save its own would compile at every step."""
    argv = [sys.executable, "-I", "-S", "-m", "compileall", "-qq", os.path.dirname(helper.ENTRY_FILE)]
    with suppress(subprocess.TimeoutExpired):
        process.run(argv, cwd="/", env=os.environ, timeout=120)


def is_linked() -> bool:
    """Also true of a link that came from another home, and leads nowhere."""
    return link().is_symlink() and str(link().readlink()).endswith("hivemind/launcher")


def make_link() -> None:
    """Relative, because ~/.local/bin is often among the dotfiles."""
    link().parent.mkdir(parents=True, exist_ok=True)
    link().unlink(missing_ok=True)
    link().symlink_to(os.path.relpath(path().parent.parent.resolve() / "hivemind/launcher", link().parent.resolve()))


def needs_link() -> bool:
    return _found_on_path() is None and not link().exists() and (is_linked() or not link().is_symlink())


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
