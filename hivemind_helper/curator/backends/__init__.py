"""The ways to reach a model: one module each, satisfying `interface.Backend`. None offers the model a tool."""

import os

from hivemind_helper.clone.settings import variable
from hivemind_helper.curator.backends import api, claude, codex, machine
from hivemind_helper.curator.backends.interface import Backend, BackendError

# In the order that `auto` tries them.
BACKENDS: dict[str, Backend] = {"claude": claude, "codex": codex, "anthropic": api}


def choose(setting: str) -> Backend:
    if setting == "none":
        name = variable("extractor_backend")
        fix = f"Unset {name}." if os.environ.get(name) else "`hivemind config set extractor_backend auto` picks one."
        raise BackendError("This needs a model, and `extractor_backend` is none.", fix)
    wanted = list(BACKENDS.values()) if setting == "auto" else [BACKENDS[setting]]
    lacks = []
    for backend in wanted:
        lack = backend.missing()
        if backend is api and setting == "auto" and machine.is_declined(os.environ.get(machine.API_KEY, "")):
            lack = f"you declined {machine.API_KEY} in Claude Code (setting `extractor_backend` to anthropic uses it)"
        if not lack:
            return backend
        lacks.append(lack)
    raise BackendError(
        f"No model can be reached: {', '.join(lacks)}.",
        "Provide one, or use the MCP tools alone with `hivemind config set extractor_backend none`.",
    )
