"""The agents that hivemind works with: one module each, satisfying `interface.Agent`."""

from hivemind_helper.agents import claude, codex, copilot, cursor, gemini, opencode
from hivemind_helper.agents.interface import Agent, Wakeable
from hivemind_helper.agents.payloads import Payload

AGENTS: dict[str, Agent] = {
    "claude": claude,
    "codex": codex,
    "cursor": cursor,
    "copilot": copilot,
    "gemini": gemini,
    "opencode": opencode,
}
WAKEABLE: dict[str, Wakeable] = {"claude": claude, "codex": codex}


def identify(payload: Payload, named: str) -> tuple[str, Agent]:
    """The agent that sent a payload. Agents run each other's hooks, so the payload outranks the command line."""
    name = next((name for name, agent in AGENTS.items() if agent.recognises(payload)), named)
    return name, AGENTS[name]
