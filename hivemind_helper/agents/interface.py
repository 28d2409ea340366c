"""What an agent's module provides. Imported for type checking only, as hooks cannot afford `typing`."""

from typing import Any, Protocol

from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import Commands, Wiring
from hivemind_helper.briefing.event import Event, Reply

Payload = dict[str, Any]


class Agent(Protocol):
    TITLE: str
    SHOWS_MESSAGES: bool  # whether a hook can show the user a line of its own
    SESSION_VARIABLE: str  # holds the session's id in the agent's shell

    def wiring(self, commands: Commands) -> Wiring:
        """What `install` adds to the agent's configuration. Paths may start with `~`."""

    def recognises(self, payload: Payload) -> bool:
        """Whether only this agent could have sent the payload."""

    def parse(self, payload: Payload) -> Event | None:
        """None for an event that hivemind ignores."""

    def format_reply(self, payload: Payload, reply: Reply) -> Payload: ...

    def read_transcript(self, log: Transcript) -> None:
        """Go through `log.records()` and tell `log` what happened, and where subagents' transcripts are."""
