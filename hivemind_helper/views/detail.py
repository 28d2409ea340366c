"""One entry in full, with its history and who has taken in its breaking change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.session import KEEP_SECONDS, recent_sessions
from hivemind_helper.hive import Hive
from hivemind_helper.importing.rows import file_of
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import (
    AUTOMATIC_SOURCES,
    MAIN_WORKTREE,
    PRIORITY_NAMES,
    Operation,
    Verdict,
    worktree_id,
)
from hivemind_helper.plan.seats import seat_of
from hivemind_helper.plan.story import Deed, deeds
from hivemind_helper.plan.text import addressee, age, brief, clean, clean_label, clean_lines, clean_worktree
from hivemind_helper.plan.versions import Version, latest_break, verdicts_on, versions, worktrees_of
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
        me = identity.stored(clone)
        self._clone, self._members, self._member = clone, members(clone, plan), me.member if me else ""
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

    def in_worktrees(self, version: Version, later: list[Version]) -> dict[str, Receipt]:
        """By the names of this clone's, if it has several. Its author needs none, nor one that has had no agent."""
        ours, found = worktrees(self._clone), dict[str, Receipt]()
        sessions = [session for session, _ in recent_sessions(self._clone, KEEP_SECONDS)] if ours[1:] else []
        verdicts = verdicts_on(version, later, worktrees_of(self._member))
        for each in ours if ours[1:] else ():
            here = [session for session in sessions if session.worktree == each.worktree]
            if verdict := verdicts.get(worktree_id(each.as_a_writer)):
                found[each.worktree] = verdict
            elif here and seat_of(version.made) != (self._member, each.worktree):
                found[each.worktree] = "seen" if any(version.id in session.seen for session in here) else "unseen"
        return dict(sorted(found.items()))

    def own(self, by_person: dict[str, Receipt], by_worktree: dict[str, Receipt]) -> Receipt | None:
        return by_worktree.get(self._clone.worktree) or by_person.get(person_of(self._member))

    def as_shown(self, by_person: dict[str, Receipt], by_worktree: dict[str, Receipt]) -> dict[str, Receipt]:
        """This clone's worktrees stand in for its person."""
        if not worktrees(self._clone)[1:]:
            return by_person
        others = {person: state for person, state in by_person.items() if person != person_of(self._member)}
        return others | {clean_worktree(name): state for name, state in by_worktree.items()}


@dataclass
class Detail:
    entry: Entry
    history: list[Operation]  # oldest first
    receipts: dict[str, Receipt]  # by person, for its latest breaking change
    worktree_receipts: dict[str, Receipt]  # the same for this clone's worktrees, if it has several
    shown_receipts: dict[str, Receipt]
    code: CodeView

    def to_json(self) -> dict[str, Any]:
        receipts = {"receipts": self.receipts, "worktree_receipts": self.worktree_receipts}
        return {**self.code.to_json(self.entry), **receipts, "history": self.history}


def look_up(hive: Hive, reference: str) -> Detail:
    entry, history, readers = hive.read(
        lambda plan: (found := find(plan, reference), in_order(plan.operations(*found.name)), Readers(hive.clone, plan))
    )
    mark, broke = entry.breaking, latest_break(versions(history))
    by_person = readers.receipts(mark["id"], {mark["by"]}, entry.acks) if mark else {}
    by_worktree = readers.in_worktrees(broke, []) if broke else {}
    return Detail(
        entry, history, by_person, by_worktree, readers.as_shown(by_person, by_worktree), CodeView(hive, [entry])
    )


def lines(view: Detail, now: float) -> list[str]:
    entry, reader = view.entry, view.code.seat
    result = [worded(clean_label(*entry.name), entry.status, marks=["inferred"] if entry.inferred else [])]
    result += _block(entry.text or "(purged)")
    for text, author in zip(entry.conflicts, entry.conflict_authors, strict=True):
        result += [f"CONFLICT, until someone writes over both. {author} wrote at the same time:", *_block(text)]
    if entry.answer:
        result += ["answer:", *_block(entry.answer)]
    facts = {
        "author": f"{reader.calls(entry.writer)}; last changed {age(now - entry.updated)} ago",
        "owner": entry.owner
        and reader.calls((entry.named(entry.owner), entry.worktree))
        + (" (provisional)" if entry.is_provisional else ""),
        "code": view.code.mark(entry),
        "for": f"task {entry.task}" if entry.task else addressee(entry).removeprefix("for "),
        "priority": "" if entry.priority is None else f"{entry.priority} ({PRIORITY_NAMES[entry.priority]})",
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
        by = reader.calls((mark["by"], mark.get("worktree", MAIN_WORKTREE)))
        result.append(f"BREAKING change by {by}{branch}, {age(now - mark['at'])} ago{text}{was}")
        for receipt, words in _RECEIPT_WORDS.items():
            if people := [person for person, state in view.shown_receipts.items() if state == receipt]:
                result.append(f"  {words}: {', '.join(people)}")
    result.append("history, latest first:")
    for deed in deeds(view.history)[: -_HISTORY_LINES - 1 : -1]:
        result.append(
            f"  {age(now - deed.operation['at'])} ago, {reader.calls(seat_of(deed.operation))} {_described(deed)}"
        )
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
    others = ", ".join(
        name for name in ("paths", "symbols", "after", "to", "task", "area", "priority") if name in fields
    )
    facts = [others and f"set {others}", brief(operation.get("reason", ""), 200), quote and f'quote: "{quote}"']
    source = operation["source"] if operation["source"] in AUTOMATIC_SOURCES and not is_about_code(operation) else ""
    marks = ["BREAKING" if announces_a_break(operation) else "", source]
    return worded(f"{deed.verb} it", text, facts, marks)
