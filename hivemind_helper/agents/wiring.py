"""How an agent is connected to hivemind, as data for `install` and `doctor`. Hooks never import this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
Release = tuple[int, ...]


@dataclass(frozen=True)
class Commands:
    """What an agent's configuration starts."""

    hook: Callable[[str], str]  # the shell command for an agent's name; the name may be empty for Claude Code
    server: Callable[..., Json]  # `command` and `args`, with any further arguments


@dataclass(frozen=True)
class ConfigFile:
    """A JSON or TOML file, by its ending, and what the agent puts up with in it."""

    path: str
    allows_comments: bool = False  # in JSON, and trailing commas with them
    allows_bom: bool = True


@dataclass(frozen=True)
class Wiring:
    program: str  # The agent is present if this is on PATH or its folder exists.
    folder: str
    hooks_file: ConfigFile  # JSON, with a list for each event under "hooks"
    hooks: Mapping[str, Json]  # the item for each event's list
    server_file: ConfigFile
    servers_key: str
    server: Json
    next_step: str  # what the user must do after a change
    required: Json = field(default_factory=dict)  # top-level keys without which the hooks do not load
    oldest_release: Mapping[str, Release] = field(default_factory=dict)  # for events that would harm an older one
    assumed_release: Release = ()  # when the program cannot be asked
    plugins_key: str = ""  # where the hooks file lists enabled plugins
    after_reordering: str = ""  # what the user must do when other hooks have moved up
    payload: Json = field(default_factory=dict)  # fields that mark a payload as this agent's


def hook_timeout(event: str) -> int:
    """In seconds. A session's start may wait for a fetch."""
    return 10 if event.lower() == "sessionstart" else 5


def claude_style_hooks(command: str, events: tuple[str, ...], before_tools: str) -> dict[str, Json]:
    return {
        event: {
            **({"matcher": before_tools} if event == "PreToolUse" else {}),
            "hooks": [{"type": "command", "command": command, "timeout": hook_timeout(event)}],
        }
        for event in events
    }
