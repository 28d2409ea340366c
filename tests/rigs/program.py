"""What the rigs of Copilot CLI, Gemini CLI and OpenCode share: one user's program, and the model behind it."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar, Self

from tests.rigs.model import Lanes, Run, ScriptedModel, Step, agent_env, run_program
from tests.rigs.tools import Name, require


class Program:
    """`env` is the base environment, without its logins and agent settings, and with the pinned program on PATH."""

    name: ClassVar[Name]
    one_turn: ClassVar[tuple[str, ...]]  # the arguments that come before a prompt
    own_lanes: ClassVar[tuple[str, ...]] = ()  # requests that the program makes for itself, such as for a title

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None, api: ScriptedModel) -> None:
        self.program, self.home, self.cwd, self.api = require(self.name), home, cwd, api
        self.env = agent_env(home, env) | {"PWD": str(cwd)}
        self.env["PATH"] = os.pathsep.join([str(self.program.parent), self.env.get("PATH", os.defpath)])

    def cli(self, *args: str | Path, timeout: float = 180) -> subprocess.CompletedProcess[str]:
        return run_program([self.program, *args], self.cwd, self.env, "", timeout)

    def run(self, prompt: str, script: Iterable[Step] = (), *flags: str, lanes: Lanes | None = None) -> Run:
        self.api.load(script, {**dict.fromkeys(self.own_lanes, ()), **(lanes or {})})
        return self.api.finish(self.cli(*self.one_turn, prompt, *flags))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.api.close()
