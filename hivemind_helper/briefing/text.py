"""Measuring and shortening text for a reply."""

import zlib
from collections.abc import Iterable, Sequence

from hivemind_helper.plan.wording import first_few, worded

# The agents cut a reply at 10,000. This leaves room for its JSON wrapper and a line for the user under 9,000.
BUDGET = 8100
SHORTENED = "… [shortened]"
_CONTEXT_CHARS = 40


def size(text: str) -> int:
    """Bytes inside a JSON string, with the line break that follows."""
    return len(text.encode(errors="replace")) + text.count('"') + text.count("\\") + text.count("\n") + 2


def shorten(text: str, limit: int) -> str:
    data = text.encode(errors="replace")
    return text if len(data) <= limit else data[: limit - 16].decode(errors="ignore").rstrip() + SHORTENED


def differing(new: str, old: str, limit: int) -> tuple[str, str]:
    """Both texts within the limit. Long ones are cut down to the part where they differ."""
    if max(size(new), size(old)) <= limit or not old or new == old:
        return shorten(new, limit), shorten(old, limit)
    head = common_start(new, old)
    tail = common_start(new[head:][::-1], old[head:][::-1])
    context = min(_CONTEXT_CHARS, limit // 10)
    start, rest = max(0, head - context), max(0, tail - context)

    def part(text: str) -> str:
        excerpt = ("…" if start else "") + text[start : len(text) - rest]
        return shorten(excerpt + (SHORTENED if start or rest else ""), limit)

    return part(new), part(old)


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def listed(names: list[str], limit: int = 5, *, quote: str = "`") -> str:
    shown = [shorten(name, 200) for name in names[:limit]]
    return first_few([*shown, *names[limit:]], limit, quote=quote)


def age(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if count := int(max(0, seconds) // length):
            return f"{count} {unit}{'s' if count > 1 else ''}"
    return "under a minute"


def breaking_line(
    by: str, action: str, new: str, old: str, branch: str, inferred: bool, limit: int, where: str = ""
) -> str:
    """`where` its code is says more than the `branch` that it was published on."""
    new, old = differing(new, old, limit)
    marks = [where or (branch and f"on branch {shorten(branch, 100)}"), "inferred" if inferred else ""]
    return worded(f"⚠️ BREAKING {by} {action}", new, [old and f"was: {old}"], marks)


def conflict_line(name: str, text: str, rivals: list[str], limit: int) -> str:
    shown, rival = differing(text, rivals[0], limit)
    others = f" and {len(rivals) - 1} more" if len(rivals) > 1 else ""
    return f'CONFLICT in {name}: "{shown}" against "{rival}"{others}. Ask your user, then write the agreed text.'


def circle_line(keys: list[str]) -> str:
    path = " → ".join(f"`{shorten(key, 60)}`" for key in keys[:8]) + (" → …" if keys[8:] else "")
    return f"Tasks wait for each other in a circle, so none can become ready: {path}. Drop one of the dependencies."


def lost_claim_line(name: str, holder: str, member: str) -> str:
    who = "another worktree of this clone" if holder == member else holder
    return f"You lost your claim on {name}: {who} holds it now. Stop work on it and tell your user."


def text_mark(kind: str, key: str, texts: Iterable[str]) -> str:
    """Stands for an entry and its texts in a session's file. Too short to give a purged one away."""
    return ":".join(f"{zlib.crc32(repr(part).encode()) >> 8:06x}" for part in ([kind, key], sorted(texts)))
