"""The plan as Markdown for a pull request. importing/checklist.py reads its tasks back."""

import re
from collections.abc import Sequence

from hivemind_helper.importing.rows import NOTHING, TASKS_HEADING
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.inputs import visible
from hivemind_helper.plan.text import clean, code_mark

_HEADINGS = {
    "goal": "Goal",
    "task": TASKS_HEADING,
    "contract": "Contracts",
    "decision": "Decisions",
    "question": "Questions",
}
_NOTHING = f"&#{ord(NOTHING)};"
# After a space only: a bare link runs on through a backtick, and what was to be code would then be markup.
_CODE = re.compile(r"((?:^|(?<= )|(?<= \())`[^`\s](?:[^`]{0,500}[^`\s])?`(?!`))")
_MARKUP = re.compile(r"[\\`*~\[\]$|]|(?<![^\W_])_|_(?![^\W_])")
# Our own signs are among these, since an agent may read the page.
_AS_ENTITIES = re.compile(r"&(?=#?\w+;)|<|[^\S ]|[⚠🎯↩]")
# The host looks for these in the rendered text, where escapes are gone: a mention, a reference, a closing keyword.
_NOTIFYING = re.compile(
    r"@(?=\S)|#(?=\d)|\bGH(?=-\d)|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:? +https?:)", re.IGNORECASE
)


def page(entries: list[Entry]) -> str:
    blocks = ["## Plan"]
    for kind, heading in _HEADINGS.items():
        if items := [_item(entry) for entry in entries if entry.kind == kind]:
            blocks += [f"### {heading}", "\n".join(items)]
    return "\n\n".join(blocks if blocks[1:] else [*blocks, f"### {TASKS_HEADING}", "Nothing is open."])


def _item(entry: Entry) -> str:
    has_a_box = entry.kind == "task" and entry.status != "retired"
    box = ("[x] " if entry.status == "done" else "[ ] ") if has_a_box else ""
    lines = [f"- {box}{_code(entry.key)}: {_text(entry.text or '(purged)', 2)}"]
    lines += [f"  - {facts}"] if (facts := "; ".join(_facts(entry))) else []
    lines += [f"  - Conflicts with: {_text(rival, 4)}" for rival in entry.conflicts]
    lines += [f"  - Conflicts with: {_code(other)}, which is open too" for other in entry.open_beside]
    lines += [f"  - Answer: {_text(entry.answer, 4)}"] if entry.answer else []
    return "\n".join(lines)


def _facts(entry: Entry) -> list[str]:
    named: dict[str, Sequence[str | None]] = {
        "done by" if entry.status == "done" else "held by": [entry.owner if entry.status != "retired" else None],
        "for": [entry.to],
        "for task": [entry.task],
        "after": entry.after,
        "paths": entry.paths,
        "priority": [None if entry.priority is None else str(entry.priority)],
        "area": [entry.area],
        "in repository": [entry.elsewhere],
        "code": [code_mark(entry)],
    }
    marks = {"retired": entry.status == "retired", "breaking": entry.breaking, "inferred": entry.inferred}
    shown = {name: ", ".join(_code(value) for value in values if value) for name, values in named.items()}
    return [mark for mark, holds in marks.items() if holds] + [f"{name} {some}" for name, some in shown.items() if some]


def _code(value: str) -> str:
    value = re.sub(r"[\n\u2028\u2029]", " ", visible(value)).strip() or "?"
    fence = "`" * (max(map(len, re.findall("`+", value)), default=0) + 1)
    return f"{fence} {value} {fence}" if "`" in value else f"`{value}`"


def _text(text: str, indent: int) -> str:
    """It reads as it was written, and can be nothing but paragraphs."""
    lines: list[str] = []
    for line in visible(text).strip().split("\n"):
        # Markdown makes one empty line of several.
        lines.append(_line(line) if line or (lines and lines[-1]) else _NOTHING)
    return "\n".join([lines[0], *(" " * indent + line if line else "" for line in lines[1:])])


def _line(line: str) -> str:
    parts = enumerate(_CODE.split(line))
    shown = "".join(part if number % 2 and clean(part) == part else _escaped(part) for number, part in parts)
    shown = re.sub(r"^ | $", "&#32;", shown)
    return re.sub(r"^(?=[-+=#>:])|^\d+(?=[.)])", r"\g<0>\\", shown)


def _escaped(text: str) -> str:
    text = _NOTIFYING.sub(lambda found: found[0] + NOTHING, text)
    text = _AS_ENTITIES.sub(lambda found: "&lt;" if found[0] == "<" else f"&#{ord(found[0])};", text)
    return _MARKUP.sub(r"\\\g<0>", text).replace(NOTHING, _NOTHING)
