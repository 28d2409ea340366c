"""One entry in full, with its history and who has taken in its breaking change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hivemind_helper.clone.location import Clone
from hivemind_helper.hive import Hive
from hivemind_helper.importing.rows import file_of
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Operation, Verdict
from hivemind_helper.plan.story import Deed, deeds
from hivemind_helper.plan.text import age, brief, clean, clean_label, clean_lines
from hivemind_helper.plan.wording import announces_a_break, is_about_code, worded
from hivemind_helper.store import identity
from hivemind_helper.store.index import Index
from hivemind_helper.store.state import doubts_about
from hivemind_helper.sync import presence
from hivemind_helper.sync.presence import members
from hivemind_helper.views.listing import CodeView

Receipt = Literal["adapted", "unaffected", "seen", "unseen"]
_HISTORY_LINES = 12
_RECEIPT_WORDS: dict[Receipt, str] = {
    "adapted": "adapted",
    "unaffected": "unaffected",
    "seen": "seen, not yet adapted",
    "unseen": "not seen yet",
}


class Readers:
    """The team, and the breaking changes that each member's agents or dashboard have shown."""

    def __init__(self, clone: Clone, plan: Index) -> None:
        self._members, me = members(clone, plan), identity.stored(clone)
        self._seen = {member: set(peer["seen"]) for member, peer in presence.peers(clone).items()}
        if me:
            self._seen.setdefault(me.member, set()).update(presence.seen_here(clone))

    def receipts(self, change: str, authors: set[str], verdicts: Mapping[str, Verdict]) -> dict[str, Receipt]:
        """By person. An author needs none, unless another clone of theirs has been told."""
        seen = {person_of(member) for member, ids in self._seen.items() if change in ids}
        people = {person_of(member) for member in self._members if member not in authors}
        people -= {*map(person_of, authors)} - seen
        states: dict[str, Receipt] = {person: "seen" if person in seen else "unseen" for person in people}
        return dict(sorted({**states, **verdicts}.items()))


@dataclass
class Detail:
    entry: Entry
    history: list[Operation]  # oldest first
    receipts: dict[str, Receipt]  # by person, for its latest breaking change
    code: CodeView

    def to_json(self) -> dict[str, Any]:
        return {**self.code.to_json(self.entry), "receipts": self.receipts, "history": self.history}


def look_up(hive: Hive, reference: str) -> Detail:
    def read(plan: Index) -> tuple[Entry, list[Operation], dict[str, Receipt]]:
        entry = find(plan, reference)
        mark = entry.breaking
        receipts = Readers(hive.clone, plan).receipts(mark["id"], {mark["by"]}, entry.acks) if mark else {}
        return entry, in_order(plan.operations(*entry.name)), receipts

    entry, history, receipts = hive.read(read)
    return Detail(entry, history, receipts, CodeView(hive, [entry]))


def lines(view: Detail, now: float) -> list[str]:
    entry = view.entry
    result = [worded(clean_label(*entry.name), entry.status, marks=["inferred"] if entry.inferred else [])]
    result += _block(entry.text or "(purged)")
    for text, author in zip(entry.conflicts, entry.conflict_authors, strict=True):
        result += [f"CONFLICT, until someone writes over both. {author} wrote at the same time:", *_block(text)]
    if entry.answer:
        result += ["answer:", *_block(entry.answer)]
    facts = {
        "author": f"{entry.author}; last changed {age(now - entry.updated)} ago",
        "owner": entry.named(entry.owner) + (" (provisional)" if entry.is_provisional else ""),
        "code": view.code.mark(entry),
        "for": f"task {entry.task}" if entry.task else entry.named(entry.to),
        "area": entry.area,
        "repository": entry.elsewhere,
        "left over from goal": view.code.left_over.get(entry.key),
        "branch": entry.branch,
        "last progress": entry.progress,
        "after": ", ".join(entry.after),
        "waiting": "; ".join(view.code.waits().get(entry.key, [])),
        "paths": ", ".join(entry.paths),
        "symbols": ", ".join(entry.symbols),
        "replaces": ", ".join(entry.replaces),
        "imported from": _source(view.history),
        "quote": entry.quote,
        "reason": entry.reason if entry.reason != entry.progress else None,
    }
    result += [f"{name}: {brief(value, 1500)}" for name, value in facts.items() if value]
    result += view.code.out_of_date(entry)
    result += doubts_about(entry)
    if mark := entry.breaking:
        branch = f" on branch {clean(mark['branch'])}" if mark["branch"] else ""
        was = f" (was: {brief(mark['was'], 400)})" if mark["was"] else ""
        text = f": {brief(entry.breaking_text, 400)}" if entry.breaking_text != entry.text else ""
        result.append(f"BREAKING change by {mark['by']}{branch}, {age(now - mark['at'])} ago{text}{was}")
        for receipt, words in _RECEIPT_WORDS.items():
            if people := [person for person, state in view.receipts.items() if state == receipt]:
                result.append(f"  {words}: {', '.join(people)}")
    result.append("history, latest first:")
    for deed in deeds(view.history)[: -_HISTORY_LINES - 1 : -1]:
        result.append(f"  {age(now - deed.operation['at'])} ago, {deed.operation['by']} {_described(deed)}")
    if len(view.history) > _HISTORY_LINES:
        result.append(f"  and {len(view.history) - _HISTORY_LINES} earlier")
    return result


def _source(history: list[Operation]) -> str:
    """A short item often needs the file around it."""
    return next((file_of(operation["origin"]["list"]) for operation in history if "origin" in operation), "")


def _block(text: str) -> list[str]:
    """A text keeps its lines, each behind a bar so that none can pass for ours."""
    return [f"  │ {line}" for line in clean_lines(text)]


def _described(deed: Deed) -> str:
    """What an operation did, cleaned, to follow its author's name."""
    operation = deed.operation
    fields, quote = operation["set"], brief(operation.get("quote", ""), 200)
    text = (brief(fields["text"], 160) or "(purged)") if "text" in fields else ""
    others = ", ".join(name for name in ("paths", "symbols", "after", "to", "task", "area") if name in fields)
    facts = [others and f"set {others}", brief(operation.get("reason", ""), 200), quote and f'quote: "{quote}"']
    source = operation["source"] if operation["source"] in AUTOMATIC_SOURCES and not is_about_code(operation) else ""
    marks = ["BREAKING" if announces_a_break(operation) else "", source]
    return worded(f"{deed.verb} it", text, facts, marks)
