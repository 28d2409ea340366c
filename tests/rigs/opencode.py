"""The real OpenCode, with `chat.py` as its model. Its settings come from the environment, and none from a file."""

import json
import re
import socket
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


class _OpenCode(Program):
    one_turn = ("run",)

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(home, cwd, env, ChatApi())
        self.config = home / ".config/opencode"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.api.origin}/v1"},
            "models": {"plain": {}, "gpt-5": {}},  # The second edits with patches.
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/plain", "snapshot": False}
        self.env |= {f"OPENCODE_DISABLE_{name}": "true" for name in _SWITCHED_OFF}
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps(settings)


class OpenCode2(_OpenCode):
    """Its first command starts a service, which runs the sessions with that command's variables."""

    name, own_lanes = "opencode", ("You name conversations",)

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(home, cwd, env)
        with socket.create_server(("127.0.0.1", 0)) as free:  # By default, every home's service takes the same port.
            self.cli("service", "set", "port", str(free.getsockname()[1]))

    def post(self, what: str, body: Json) -> None:
        """To the latest session, as its terminal would. Returns once the session is idle again."""
        session = json.loads(self.cli("api", "get", "/api/session").stdout)["data"][0]["id"]
        for path, data in ((f"session/{session}/{what}", body), (f"experimental/session/{session}/wait", {})):
            result = self.cli("api", "post", f"/api/{path}", "--data", json.dumps(data))
            assert result.returncode == 0, result.stdout + result.stderr

    def __exit__(self, *_: object) -> None:
        self.cli("service", "stop")
        super().__exit__()


class OpenCode1(_OpenCode):
    name, own_lanes = "version-1/opencode", ("You are a title generator",)

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(home, cwd, env)
        # As after a first start online. Otherwise any plugin makes it wait over a minute for a package of types.
        (self.config / "node_modules").mkdir(parents=True, exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.config / "package-lock.json").write_text(json.dumps(lock), encoding="utf-8")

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
