"""The real OpenCode, with `chat.py` as its model. Its settings come from the environment, and none from a file."""

import json
import re
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.rigs.chat import ChatApi
from tests.rigs.loopback import wait_for
from tests.rigs.model import Json, Lanes, Step
from tests.rigs.program import Program
from tests.rigs.terminal import Terminal

_SWITCHED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")


class OpenCode(Program):
    name, one_turn, own_lanes = "opencode", ("run",), ("You are a title generator",)

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(home, cwd, env, ChatApi())
        self.config = home / ".config/opencode"
        # As after a first start online. Otherwise any plugin makes it wait over a minute for a package of types.
        (self.config / "node_modules").mkdir(parents=True, exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.config / "package-lock.json").write_text(json.dumps(lock), encoding="utf-8")
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.api.origin}/v1"},
            "models": {"plain": {}, "gpt-5": {}},  # The second edits with `apply_patch`.
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/plain", "snapshot": False}
        self.env |= {f"OPENCODE_DISABLE_{name}": "true" for name in _SWITCHED_OFF}
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)

    @contextmanager
    def session(self, script: Iterable[Step] = (), lanes: Lanes | None = None) -> Iterator[Callable[[str, Json], Any]]:
        """Posts to one that outlasts a turn, in the server that also stands behind its terminal."""
        self.api.load(script, {**dict.fromkeys(self.own_lanes, ()), **(lanes or {})})
        with Terminal([self.program, "serve", "--hostname=127.0.0.1", "--port=0"], self.cwd, self.env) as server:
            origin = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", server.text), "OpenCode's server")[0]

            def post(path: str, body: Json) -> Any:
                request = urllib.request.Request(
                    origin + path, json.dumps(body).encode(), {"Content-Type": "application/json"}
                )
                with urllib.request.urlopen(request, timeout=180) as reply:
                    return json.load(reply)

            name = post("/session", {})["id"]
            yield lambda what, body: post(f"/session/{name}/{what}", body)
