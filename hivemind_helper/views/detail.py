"""One entry in full, with its receipts and history."""

from dataclasses import dataclass
from typing import Any

from hivemind_helper.briefing.cleaning import brief, clean, clean_label, clean_lines
from hivemind_helper.briefing.text import age
from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, Operation
from hivemind_helper.plan.wording import operation_verb, worded
from hivemind_helper.store.index import Index
from hivemind_helper.views.team import Receipt, receipts

_HISTORY_LINES = 12
_RECEIPT_WORDS: dict[Receipt, str] = {
    "adapted": "adapted",
    "unaffected": "unaffected",
    "seen": "seen, not yet adapted",
    "unseen": "not seen yet",
}


@dataclass
class Detail:
    entry: Entry
    history: list[Operation]  # oldest first
    receipts: dict[str, Receipt]

    def to_json(self) -> dict[str, Any]:
        return {**self.entry.to_json(), "receipts": self.receipts, "history": self.history}


def detail(clone: Clone, plan: Index, reference: str) -> Detail:
    entry = find(plan, reference)
    return Detail(entry, in_order(plan.operations(*entry.name)), receipts(clone, plan, entry))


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
        "owner": entry.owner and entry.owner + (" (provisional)" if entry.claim and not entry.confirmed else ""),
        "for": entry.to,
        "after": ", ".join(entry.after),
        "paths": ", ".join(entry.paths),
        "symbols": ", ".join(entry.symbols),
        "replaces": ", ".join(entry.replaces),
        "quote": entry.quote,
        "reason": entry.reason,
    }
    result += [f"{name}: {brief(value, 1500)}" for name, value in facts.items() if value]
    if mark := entry.breaking:
        branch = f" on branch {clean(mark['branch'])}" if mark["branch"] else ""
        was = f" (was: {brief(mark['was'], 400)})" if mark["was"] else ""
        result.append(f"BREAKING change by {mark['by']}{branch}, {age(now - mark['at'])} ago{was}")
        for receipt, words in _RECEIPT_WORDS.items():
            if people := [person for person, state in view.receipts.items() if state == receipt]:
                result.append(f"  {words}: {', '.join(people)}")
    result.append("history, latest first:")
    for operation in view.history[: -_HISTORY_LINES - 1 : -1]:
        result.append(f"  {age(now - operation['at'])} ago, {operation['by']} {describe(operation)}")
    if len(view.history) > _HISTORY_LINES:
        result.append(f"  and {len(view.history) - _HISTORY_LINES} earlier")
    return result


def _block(text: str) -> list[str]:
    """A text keeps its lines, each behind a bar so that none can pass for ours."""
    return [f"  │ {line}" for line in clean_lines(text)]


def describe(operation: Operation) -> str:
    """What an operation did, cleaned, to follow its author's name."""
    fields, quote = operation["set"], brief(operation.get("quote", ""), 200)
    text = (brief(fields["text"], 160) or "(purged)") if "text" in fields else ""
    others = ", ".join(name for name in ("paths", "symbols", "after", "to") if name in fields)
    facts = [others and f"set {others}", brief(operation.get("reason", ""), 200), quote and f'quote: "{quote}"']
    source = operation["source"] if operation["source"] in AUTOMATIC_SOURCES else ""
    marks = ["BREAKING" if operation.get("breaking") else "", source]
    return worded(f"{operation_verb(operation)} it", text, facts, marks)
