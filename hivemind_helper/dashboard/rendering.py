"""The templates' environment. Whatever a template prints is escaped, and stripped of what could mislead the eye."""

import hashlib
import re
import time
import zlib
from datetime import date, datetime
from difflib import SequenceMatcher
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from hivemind_helper.briefing.notices import KEPT_HERE
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.dashboard import attention
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import PRIORITY_NAMES, USUAL_PRIORITY
from hivemind_helper.plan.seats import seat_of
from hivemind_helper.plan.text import common_start
from hivemind_helper.plan.wording import UNDONE, announces_a_break, is_about_code, whereabouts, worktree_label
from hivemind_helper.store.records import DETECTED

_WORD = re.compile(r"[A-Za-z0-9_À-ɏЀ-ӿ]+|\s+|.", re.DOTALL)
_MAX_COMPARED_WORDS = 400  # Comparing takes quadratic time.
_CONTEXT_CHARS = 60
# Terminal escapes, controls, bidi marks and invisible characters. Joiners stay: they are spelling in some scripts.
_HIDDEN = re.compile(
    r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e"
    r"\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_HUES = 8
_STATE_NAMES = {"waiting": "Waiting for a merge", "unmerged": "Done, not merged"}


class Piece(NamedTuple):
    text: str
    changed: bool


class Block(NamedTuple):
    side: str  # old, new or same
    pieces: list[Piece]


def diff(old: str, new: str) -> list[Block]:
    """The lines that differ, each stretch with a line of context."""
    a, b = old.split("\n"), new.split("\n")
    blocks = []
    for tag, i, j, k, m in SequenceMatcher(None, a, b).get_opcodes():
        if tag == "equal":
            lines = a[i:j]
            if len(lines) > 3:
                at_start, at_end = (i, k) == (0, 0), (j, m) == (len(a), len(b))
                lines = [*([] if at_start else lines[:1]), "⋯", *([] if at_end else lines[-1:])]
            blocks.append(Block("same", [Piece("\n".join(lines), False)]))
        else:
            before, after = compare("\n".join(a[i:j]), "\n".join(b[k:m]))
            blocks += [Block(side, pieces) for side, pieces in (("old", before), ("new", after)) if pieces]
    return blocks


def compare(old: str, new: str, whole: bool = False) -> tuple[list[Piece], list[Piece]]:
    """Both texts with the words that differ marked. Unless `whole`, long equal stretches are cut short."""
    a, b = _WORD.findall(old), _WORD.findall(new)
    head = common_start(a, b)
    tail = common_start(a[head:][::-1], b[head:][::-1])
    start, end = "".join(a[:head]), "".join(a[len(a) - tail :])
    if not whole and old != new:
        start = start if len(start) < 2 * _CONTEXT_CHARS else f"[…] {start[-_CONTEXT_CHARS:]}"
        end = end if len(end) < 2 * _CONTEXT_CHARS else f"{end[:_CONTEXT_CHARS]} […]"
    runs = [(start, start), *_runs(a[head : len(a) - tail], b[head : len(b) - tail]), (end, end)]
    before, after = ([Piece(run[side], run[0] != run[1]) for run in runs if run[side]] for side in (0, 1))
    return before, after


def _runs(a: list[str], b: list[str]) -> list[tuple[str, str]]:
    if max(len(a), len(b)) <= _MAX_COMPARED_WORDS:
        matcher = SequenceMatcher(str.isspace, a, b, autojunk=False)
        if matcher.ratio() >= 0.5:  # Below that, the few shared words are chance, and marking around them is noise.
            return [("".join(a[i:j]), "".join(b[k:m])) for _, i, j, k, m in matcher.get_opcodes()]
    return [("".join(a), "".join(b))]


def visible(text: str) -> str:
    return _HIDDEN.sub("", text)


def _finalize(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _excerpt(text: str, length: int = 280, around: str = "") -> str:
    """The start of a text, or the part with the first word of `around`."""
    found = text.lower().find(around.lower().split()[0]) if around.strip() else 0
    start = found - 30 if found > length // 3 else 0
    return ("…" if start else "") + text[start : start + length] + ("…" if len(text) > start + length else "")


def _prose(text: str) -> Markup:
    """With what stands between backticks as code."""
    parts = re.split(r"`([^`\n]+)`", visible(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if odd % 2 else part for odd, part in enumerate(parts))


def _typed_addressee(entry: Entry) -> str | None:
    """As a form must send it back, to leave it as it is."""
    seat = entry.to_worktree
    return f"{worktree_label(seat['worktree'])} of {seat['member']}" if seat else entry.to


def _ago(at: float) -> str:
    seconds = time.time() - at
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{int(seconds // length)}{unit} ago" for unit, length in units if seconds >= length), "just now")


def _local(at: float) -> datetime:
    return datetime.fromtimestamp(min(max(at, 86400), 2**33))  # A teammate's clock may say anything.


def _day(at: float) -> str:
    day = _local(at).date()
    return {0: "Today", 1: "Yesterday"}.get((date.today() - day).days, f"{day:%A}, {day.day} {day:%B %Y}")


environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_finalize,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)

environment.filters.update(
    ago=_ago,
    day=_day,
    moment=lambda at: f"{_local(at):%Y-%m-%d %H:%M}",
    excerpt=_excerpt,
    prose=_prose,
    exact=escape,  # for a form's values, which must come back as they are stored
    person=person_of,
    spelled=lambda member: person_of(member).replace("-", " "),  # A member's name has dashes for spaces.
    seat=seat_of,
    typed_addressee=_typed_addressee,
    hue=lambda person: zlib.crc32(person.encode(errors="replace")) % _HUES,
    dom_id=lambda value: hashlib.sha256(ascii(value).encode()).hexdigest()[:12],
    as_typed=as_typed,
    whereabouts=whereabouts,
    state_name=lambda state: _STATE_NAMES.get(state, state.capitalize()),
)

environment.tests.update(a_break=announces_a_break, about_code=is_about_code, stale=attention.is_stale)

environment.globals.update(compare=compare, line_diff=diff, UNDONE=UNDONE, KEPT_HERE=KEPT_HERE, DETECTED=DETECTED)
environment.globals.update(PRIORITY_NAMES=PRIORITY_NAMES, USUAL_PRIORITY=USUAL_PRIORITY)


def render(template: str, **context: object) -> str:
    return environment.get_template(template).render(context)
