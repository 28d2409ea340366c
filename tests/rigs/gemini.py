"""The real Gemini CLI, talking to a scripted Gemini API on loopback.

A reply is a string, a call made with `tool`, or a list of those. `model.py` explains scripts and lanes.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from tests.rigs.loopback import HttpReply, HttpRequest
from tests.rigs.model import Json, Request, ScriptedModel, json_reply, text_of
from tests.rigs.program import Program

SUMMARY = "<state_snapshot>Some work was done.</state_snapshot>"
_MODEL = "gemini-2.5-flash"
_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def tool(name: str, /, **arguments: object) -> Json:
    return {"functionCall": {"name": name, "args": arguments}}


def tool_results(request: Request) -> list[str]:
    """The text of the conversation's tool results so far, oldest first."""
    parts = [part for content in request.body["contents"] for part in content["parts"]]
    return [text_of(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]


class GeminiApi(ScriptedModel):
    endpoint = f"/v1beta/models/{_MODEL}:streamGenerateContent"

    def __init__(self) -> None:
        self.prompt_tokens = 100  # Over half a million starts a compaction.
        super().__init__()

    def _respond(self, http: HttpRequest) -> HttpReply:
        if http.path.endswith(":generateContent"):  # It asks for a summary, and then for a check of it.
            return json_reply(200, self._reply([SUMMARY]))
        return super()._respond(http)

    def _prompts(self, body: Json) -> str:
        said = [part.get("text") for item in body["contents"] if item["role"] == "user" for part in item["parts"]]
        return text_of([body.get("systemInstruction"), said])

    def _encode(self, blocks: list[str | Json], body: Json) -> HttpReply:
        event = f"data: {json.dumps(self._reply(blocks))}\n\n"
        return HttpReply(200, event.encode(), {"Content-Type": "text/event-stream"})

    def _reply(self, blocks: list[str | Json]) -> Json:
        parts = [{"text": block} if isinstance(block, str) else block for block in blocks]
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": self.prompt_tokens, "candidatesTokenCount": 10},
        }


class Gemini(Program):
    name, one_turn = "gemini", ("--model", _MODEL, "--prompt")

    def __init__(self, home: Path, cwd: Path, env: Mapping[str, str] | None = None) -> None:
        super().__init__(home, cwd, env, GeminiApi())
        self.config = home / ".gemini"
        self.config.mkdir(exist_ok=True)
        (self.config / "settings.json").write_text(json.dumps(_SETTINGS, indent=2), encoding="utf-8")
        self.env |= {
            "GEMINI_API_KEY": "scripted",
            "GOOGLE_GEMINI_BASE_URL": self.api.origin,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",  # It would start twice, to ask Node.js for more memory.
        }
