"""How an agent is connected to hivemind, as data for `install` and `doctor`."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Json = dict[str, Any]
Release = tuple[int, ...]

# Under HOME itself: the path must not depend on which variables one shell happens to have.
LAUNCHER = ".local/share/hivemind/launcher"
# The shell finds the home, so that settings in dotfiles serve every machine. Sourcing saves starting another shell.
_SOURCE_LAUNCHER = f'. "$HOME/{LAUNCHER}"'
# For an agent that fills in $HOME before the shell does, which breaks on a quote in the home's name.
SOURCE_WITH_TILDE = f". ~/{LAUNCHER}"
# Whatever became of the launcher, a hook prints one object and succeeds: other output or exit 2 would block the agent.
_PRINT_REPLY = r'case $reply in {*}) printf "%s\n" "$reply";; *) echo {};; esac'
# Only hivemind's own sentence may lead to exit 2, which starts a turn.
_WAKE_ON_REPLY = 'case $reply in "[hivemind]"*) echo "$reply" >&2; exit 2;; *) echo {};; esac'
SLEEPER_COMMAND = f"exec /bin/sh -c 'reply=$({_SOURCE_LAUNCHER}); {_WAKE_ON_REPLY}' hivemind sleep"


class ConfigFile(NamedTuple):
    """A JSON or TOML file, by its ending, and what the agent puts up with in it. Hooks and server may share one."""

    path: str
    allows_comments: bool = False  # in JSON, and trailing commas with them
    allows_bom: bool = True
    script: str = ""  # With this, the file is a JavaScript module of ours, which has the JSON as its `wiring`.


class Fault(NamedTuple):
    detail: str
    fix: str


class Wiring(NamedTuple):
    program: str  # The agent is present if this is on PATH or its folder exists.
    folder: str
    hooks_file: ConfigFile  # JSON, with a list for each event under "hooks"
    hooks: Mapping[str, Json]  # the item for each event's list
    server_file: ConfigFile
    servers_key: str
    server: Json
    next_step: str  # what the user must do after a change
    required: Mapping[str, Any] = {}  # top-level keys without which the hooks do not load
    oldest: tuple[Release, ...] = ()  # that was seen to run hivemind, of each major version
    newer_events: Mapping[str, Release] = {}  # that would harm a release before this
    lookalike: str = ""  # a program that keeps its files in `folder` too, and runs none of these hooks
    plugins_key: str = ""  # where the hooks file lists enabled plugins
    after_reordering: str = ""  # what the user must do when other hooks have moved up
    payload: Mapping[str, Any] = {}  # fields that mark a payload as this agent's
    other_programs: tuple[str, ...] = ()  # that also show the agent to be present
    sleeper: Json = {}  # noqa: RUF012  # a second handler for "Stop", which the agent leaves running
    timeout_unit: float = 1  # of a hook's `timeout`, in seconds
    switched_off: Callable[[Json], str] = lambda _: ""  # the setting in the hooks file that silences them, if any
    lists_servers: tuple[str, ...] = ()  # the program's arguments for that, by which `doctor` sees that it loads ours
    listing_faults: Mapping[str, Fault] = {}  # by a pattern for what that shows
    server_defaults: Mapping[str, Any] = {}  # more of the server's keys, where the user's own value stays

    @property
    def asks_approval(self) -> bool:
        """Whether a hook runs only as the user approved it."""
        return bool(self.after_reordering)


def hook_command(agent: str = "", source: str = _SOURCE_LAUNCHER) -> str:
    """Claude Code's names no agent. After any change to this, Codex asks every user for approval again."""
    # One simple command, because Cursor's CLI appends the payload as a here-document, and fish knows no `{ ...; }`.
    return f"exec /bin/sh -c 'reply=$({source}); {_PRINT_REPLY}' hivemind hook {agent}".rstrip()


def server_entry(*arguments: str, source: str = _SOURCE_LAUNCHER) -> Json:
    return {"command": "/bin/sh", "args": ["-c", source, "hivemind", "mcp", *arguments]}


def hook_timeout(event: str) -> int:
    """In seconds. A session's start may wait for a fetch."""
    return 10 if event.lower() == "sessionstart" else 5


def claude_style_hooks(command: str, events: tuple[str, ...], watched_tools: str) -> dict[str, Json]:
    """`watched_tools` is a pattern for the agent's edit tools and ours. No other call needs a hook before it."""
    return {
        event: {
            **({"matcher": watched_tools} if event == "PreToolUse" else {}),
            "hooks": [{"type": "command", "command": command, "timeout": hook_timeout(event)}],
        }
        for event in events
    }
