"""How teammates join, in each agent: as words, and as hooks for a repository's Claude Code settings.

Copilot CLI and Cursor run those hooks too. So each is plain shell that succeeds, and none comes before a tool, where
Copilot CLI would take a failure for a denial.
"""

import json
import shlex
from typing import NamedTuple

from hivemind_helper.agents.wiring import LAUNCHER, Json, claude_style_hooks

_OFFER = "The agents of this team share a live plan through hivemind."
_IS_THE_CLOUD = '[ "$CLAUDE_CODE_REMOTE" = true ]'
_RUN = "~/.local/bin/hivemind hook claude || hivemind hook claude"
# Only events that every release knows, since one that it does not can void the whole file.
_LATER_EVENTS = ("UserPromptSubmit", "PostToolUse", "PreCompact", "Stop")
_PLUGIN_RECORDS = '"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/plugins/installed_plugins.json" .claude/settings.local.json'


class WaysIn(NamedTuple):
    in_claude: list[str]  # typed one after the other
    in_shell: str
    in_the_cloud: str

    def message(self) -> list[str]:
        return [
            "Claude Code: pull, start it at the repository's root and trust the folder. When it offers the plugin, "
            "type:",
            *(f"    {line}" for line in self.in_claude),
            "Claude Code on the web: add this to your environment's setup script:",
            f"    {self.in_the_cloud}",
            "Other agents: in your clone, run:",
            f"    {self.in_shell}",
        ]

    def hooks(self) -> dict[str, Json]:
        """A cloud session gets no plugin and none of its user's settings, so these are all that runs hivemind there."""
        at_the_start = {"matcher": "startup|resume|clear", "hooks": [{"type": "command", "command": self._start()}]}
        later = claude_style_hooks(f"! {_IS_THE_CLOUD} || {_RUN} || :", _LATER_EVENTS, "")
        return {"SessionStart": at_the_start, **later}

    def _start(self) -> str:
        """Claude Code says nothing of a plugin that is enabled but not installed, and in Copilot CLI ours is idle."""
        in_claude = _reply(systemMessage=f"{_OFFER} To join, type {self.in_claude[0]}")
        in_copilot = _reply(additionalContext=f"Tell your user: {_OFFER} To join, run: {self.in_shell}")
        set_up = f"{_OFFER} To join, add this to the setup script of this environment: {self.in_the_cloud}"
        return (
            f"if {_IS_THE_CLOUD}; then {_RUN} || {_reply(systemMessage=set_up)}; elif [ -e ~/{LAUNCHER} ]; then :; "
            f'elif [ "$COPILOT_CLI" ]; then {in_copilot}; else grep -qs hivemind@ {_PLUGIN_RECORDS} || {in_claude}; fi'
        )


def is_ours(handler: Json) -> bool:
    return any(sign in str(handler.get("command")) for sign in (_OFFER, _RUN))


def _reply(**fields: str) -> str:
    return f"printf %s {shlex.quote(json.dumps(fields))}"
