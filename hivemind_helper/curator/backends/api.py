"""Anthropic's API, on a key."""

import os

from hivemind_helper.curator.backends import interface
from hivemind_helper.curator.backends.interface import BackendError, ModelAnswer, ModelQuestion, NoLogin, Usage

TITLE = "the Anthropic API"
DEFAULT_MODEL = "claude-haiku-5-5"
_ROOM_TO_THINK = 8000  # tokens


def missing() -> str:
    has_key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    return "" if has_key else "ANTHROPIC_API_KEY is not set"


def ask(question: ModelQuestion, model: str) -> ModelAnswer:
    import anthropic  # It takes over a second, which only this backend should pay.

    # Thinking counts toward `max_tokens`. Haiku's can be turned off, but some larger models refuse that request.
    may_think = "haiku" not in model.lower()
    try:
        with anthropic.Anthropic(timeout=question.timeout, max_retries=0) as client:
            message = client.messages.create(
                model=DEFAULT_MODEL if model == "haiku" else model,
                max_tokens=question.max_tokens + (_ROOM_TO_THINK if may_think else 0),
                thinking=anthropic.omit if may_think else {"type": "disabled"},
                system=question.instructions,
                messages=[{"role": "user", "content": question.material}],
                output_config={"format": {"type": "json_schema", "schema": question.schema(strict=True)}},
            )
    except anthropic.AuthenticationError:
        raise NoLogin("The Anthropic API refused the key.", "Check ANTHROPIC_API_KEY.") from None
    except anthropic.APIError as error:
        fix = "Check the network, the account's limits and the `extractor_model` setting."
        raise BackendError(f"The Anthropic API failed: {error.message.rstrip('.')}.", fix) from None
    if not isinstance(message, anthropic.types.Message) or not message.usage:
        raise BackendError("The Anthropic API sent no message.", "Check ANTHROPIC_BASE_URL and any proxy.")
    substitute = interface.dearer(model, [message.model])
    usage = Usage(message.usage.input_tokens, message.usage.output_tokens, substitute=substitute)
    if message.stop_reason == "refusal":
        raise interface.refused(usage)
    if message.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise interface.cut_off(usage)
    return interface.answer_from("".join(block.text for block in message.content or () if block.type == "text"), usage)
