"""A scripted chat completions API, which Copilot CLI and OpenCode both speak.

A reply is a string, a call made with `tool`, or a list of those. `model.py` explains scripts and lanes.
"""

import json
import uuid

from tests.rigs.loopback import HttpReply
from tests.rigs.model import Json, Request, ScriptedModel, text_of


def tool(name: str, /, **arguments: object) -> Json:
    return {"name": name, "arguments": json.dumps(arguments)}


def tool_results(request: Request) -> list[str]:
    """The text of the conversation's tool results so far, oldest first."""
    return [text_of(message["content"]) for message in request.body["messages"] if message["role"] == "tool"]


class ChatApi(ScriptedModel):
    endpoint = "/v1/chat/completions"

    def _prompts(self, body: Json) -> str:
        return text_of([message for message in body["messages"] if message["role"] in ("system", "user")])

    def _encode(self, blocks: list[str | Json], body: Json) -> HttpReply:
        calls = [
            {"index": index, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": call}
            for index, call in enumerate(block for block in blocks if isinstance(block, dict))
        ]
        delta: Json = {"role": "assistant", "content": "".join(block for block in blocks if isinstance(block, str))}
        choices = [
            {"delta": {**delta, "tool_calls": calls} if calls else delta, "finish_reason": None},
            {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"},
        ]
        common = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 1, "model": body["model"]}
        common["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        chunks = [json.dumps({**common, "choices": [{"index": 0, **choice}]}) for choice in choices]
        text = "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
        return HttpReply(200, text.encode(), {"Content-Type": "text/event-stream"})
