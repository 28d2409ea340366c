"""The agents that hivemind works with: one module each, satisfying `Agent`."""

from typing import Protocol

from hivemind_helper.agents import claude, codex, copilot, cursor, gemini, opencode, vscode
from hivemind_helper.agents.event import Environment, Event, Reply
from hivemind_helper.agents.payloads import Payload
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.agents.wiring import Wiring


class Dialect(Protocol):
    """How a program talks to its hooks."""

    def parse(self, payload: Payload, environment: Environment) -> Event | None:
        """None for an event that hivemind ignores."""

    def format_reply(self, payload: Payload, reply: Reply) -> Payload: ...


class Agent(Dialect, Protocol):
    TITLE: str
    SHOWS_MESSAGES: bool  # whether a hook can show the user a line of its own
    SESSION_VARIABLE: str  # holds the session's id in the agent's shell

    def wiring(self) -> Wiring:
        """What `install` adds to the agent's configuration. Paths may start with `~`."""

    def recognises(self, payload: Payload) -> bool:
        """Whether only this agent could have sent the payload."""

    def read_transcript(self, log: Transcript) -> None:
        """Go through `log.records()` and tell `log` what happened, and where subagents' transcripts are."""


class Wakeable(Protocol):
    """An agent in which a turn can be started from outside."""

    def can_be_woken(self, payload: Payload, argv: list[str], environment: Environment) -> bool:
        """At a prompt or a turn's end. `argv` is that of the agent's process."""

    def wake_command(self, session: str, argv: list[str]) -> list[str]:
        """What starts a turn with the words `WAKE`. Empty where a hook that waits in the background does that."""

    def is_open(self, session: str, environment: Environment) -> bool:
        """Whether the agent's process, which still runs, still has this session."""


AGENTS: dict[str, Agent] = {
    "claude": claude,
    "codex": codex,
    "cursor": cursor,
    "copilot": copilot,
    "gemini": gemini,
    "opencode": opencode,
}
WAKEABLE: dict[str, Wakeable] = {"claude": claude, "codex": codex}


def identify(payload: Payload, named: str) -> tuple[str, Dialect]:
    """The agent that sent a payload. Agents run each other's hooks, so the payload outranks the command line."""
    if named != "gemini" and vscode.recognises(payload):
        return "copilot", vscode
    name = next((name for name, agent in AGENTS.items() if agent.recognises(payload)), named)
    return name, AGENTS[name]
