"""Teammates' text is data. It is cleaned before an agent or a terminal gets it, so hooks need not import this."""

import re
import unicodedata

from hivemind_helper.briefing.text import shorten, text_mark
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import Tie
from hivemind_helper.plan.wording import label, whereabouts, worded

_INVISIBLE = ("Cc", "Cf", "Cs", "Co")
_JOINERS = "\u200c\u200d"
_ESCAPES = re.compile(r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]")
_OUR_MARKS = re.compile(
    r"[\[［]\s{0,3}(hivemind|inferred|shortened|on branch|unmerged|merged|abandoned|reverted|out of date)"
    r"([^\]］]{0,100})[\]］]?",
    re.IGNORECASE,
)
_OUR_SIGNS = re.compile("[⚠🎯↩]\ufe0f?")
_TAG = re.compile(r"<\s?([/|]?)\s?([A-Za-z][\w:-]{0,60})")
_ROLES = ("system", "assistant", "human", "developer", "important", "instructions")
_TAG_WORDS = re.compile(
    "system|reminder|hook|prompt|instruction|context|command|notification|function|tool|invoke|parameter|query"
    "|message|result|thinking|environment|output|attach|antml|transcript|^user$"
)


def clean(text: str) -> str:
    """One line, without control characters or anything that could pass for our framing or an agent's tags."""
    text = " ".join(text.split())
    # In a notice no closing tag is worth the risk: it might end whatever the agent has wrapped our text in.
    return " ".join(_disarmed(text).replace("</", "‹/").split())


def clean_lines(text: str) -> list[str]:
    """The same, keeping line breaks and indentation. The caller must set each line off from its own text."""
    return [_disarmed(line.expandtabs(4)).rstrip() for line in text.splitlines()]


def clean_key(key: str) -> str:
    return clean(key).replace("`", "'")


def brief(text: str, limit: int) -> str:
    """Cleaned, and within `limit` bytes."""
    return shorten(clean(" ".join(text.split())[: 4 * limit]), limit)


def clean_label(kind: str, key: str) -> str:
    return label(kind, clean_key(key))


def entry_line(entry: Entry, limit: int, *facts: str, with_kind: bool = False) -> str:
    """An entry in one cleaned line. A note's key means nothing, so its author stands there."""
    head = entry.author if entry.kind == "note" else f"`{clean_key(entry.key)}`"
    if with_kind:
        head = "note" if entry.kind == "note" else clean_label(*entry.name)
    return worded(head, brief(entry.text, limit), facts, [code_mark(entry), "inferred" if entry.inferred else ""])


def addressee(entry: Entry, person: str = "") -> str:
    """Whom a question or a task is for, as this person reads it."""
    if entry.task:
        return f"for {clean_label('task', entry.task)}"
    return f"for {'you' if entry.to == person else entry.named(entry.to)}" if entry.to else ""


def place(entry: Entry) -> list[str]:
    """Facts on its area and repository."""
    facts = [entry.area and f"area {entry.area}", entry.elsewhere and f"in repository {entry.elsewhere}"]
    return [brief(fact, 200) for fact in facts if fact]


def code_mark(entry: Entry, in_checkout: bool | None = None) -> str:
    """Where its code is. Empty if none is known."""
    return whereabouts(clean_tie(entry.code), in_checkout) if entry.code else ""


def clean_tie(tie: Tie) -> Tie:
    cleaned: Tie = {**tie, "branch": brief(tie["branch"], 100)}
    cleaned.pop("source", None)
    if "elsewhere" in tie:
        cleaned["elsewhere"] = brief(tie["elsewhere"], 100)
    return cleaned


def _disarmed(text: str) -> str:
    if not text.isprintable():
        text = _visible(_ESCAPES.sub("", text))
    text = _OUR_SIGNS.sub("", text).replace("BREAKING ", "breaking ")
    return _TAG.sub(_disarm_tag, _OUR_MARKS.sub(_disarm_mark, text))


def _visible(text: str) -> str:
    # Joiners are spelling in Persian, in Indic scripts and in emoji, but never next to ASCII.
    return "".join(
        char
        for i, char in enumerate(text)
        if unicodedata.category(char) not in _INVISIBLE
        or (char in _JOINERS and not text[i - 1].isascii() and not text[i + 1 : i + 2].isascii())
    )


def _disarm_mark(match: re.Match[str]) -> str:
    return f"({match[1]}{match[2].replace('[', '(').replace('［', '(')})"


def _disarm_tag(match: re.Match[str]) -> str:
    """Real contracts stay as they are: `Promise<Result>`, `<your key>`, `</Button>`."""
    name = match[2]
    is_type_name = name.isalnum() and name[0].isupper() and not name.isupper()
    if match[1] == "|" or name.lower() in _ROLES or (not is_type_name and _TAG_WORDS.search(name.lower())):
        return "‹" + match[0][1:]
    return match[0]


def mark_of(entry: Entry) -> str:
    return text_mark(*entry.name, [entry.text, *entry.conflicts])


def answer_mark(question: Entry) -> str:
    return text_mark("answer", question.key, [question.answer or ""])
