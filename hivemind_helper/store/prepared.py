"""The work done ahead for hooks: an entry's card, and the record of a change to it. All text is cleaned here."""

from hivemind_helper.briefing.cleaning import brief, clean, clean_key, clean_label, entry_line
from hivemind_helper.briefing.shapes import Card, Change, Snapshot
from hivemind_helper.briefing.text import breaking_line, conflict_line
from hivemind_helper.briefing.usage import symbols_of
from hivemind_helper.plan.entry import Entry, unblocked_by
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Operation

_LINE_BYTES = {"goal": 500, "task": 200, "contract": 360, "decision": 300, "question": 300, "note": 240}


def card(entry: Entry, member: str, now: float) -> Card | None:
    if entry.is_open:
        return _open_card(entry, member, now)
    if entry.status != "answered" or person_of(entry.creator) != person_of(member):
        return None
    key = clean_key(entry.key)
    line = f"- `{key}` ({brief(entry.text, 120)}): {brief(entry.answer or '', 400)}"
    return {"kind": "answer", "key": key, "line": line, "at": int(min(entry.updated, now))}


def _open_card(entry: Entry, member: str, now: float) -> Card:
    name, for_us = clean_label(*entry.name), entry.kind == "question" and entry.to == person_of(member)
    asked = f"from {entry.creator}" + (f", for {'you' if for_us else entry.to}" if entry.to else "")
    line = "- " + entry_line(entry, _LINE_BYTES[entry.kind], asked if entry.kind == "question" else "")
    # A teammate's clock may run ahead, and must not pin their entries to the top.
    result: Card = {"kind": entry.kind, "key": clean_key(entry.key), "line": line, "at": int(min(entry.updated, now))}
    if entry.status == "doing":
        result["owner"], result["worktree"] = entry.owner or "nobody", entry.worktree or ""
    if entry.after:
        result["after"] = [clean_key(other) for other in entry.after]
    if entry.paths and entry.kind in ("contract", "decision"):
        result["paths"] = entry.paths
    if for_us:
        result["for_us"] = True
    if entry.conflicts:
        result["conflict"] = "- " + conflict_line(name, clean(entry.text), [*map(clean, entry.conflicts)], 200)
    if mark := entry.breaking:
        action = f"{'updated' if mark['was'] else 'added'} {name}"
        texts = clean(entry.breaking_text), clean(mark["was"]), clean(mark["branch"] or "")
        warning = breaking_line(mark["by"], action, *texts, inferred=mark["inferred"], limit=280)
        result["breaking"] = {
            "id": mark["id"],
            "at": int(min(mark["at"], now)),
            "line": warning,
            "inferred": mark["inferred"],
            "symbols": [*entry.replaces, *symbols_of(entry.key, entry.symbols)][:20],
        }
    return result


def change(plan: Plan, before: Entry | None, after: Entry, edits: list[Operation], member: str) -> Change:
    """`edits` are the operations that have just arrived, in order."""
    last, person = edits[-1], person_of(member)
    one_writer = len({(edit["by"], edit.get("session")) for edit in edits}) == 1
    breaking = [edit for edit in edits if edit.get("breaking")]
    just_closed = after.kind == "task" and not after.is_open and (before is None or before.is_open)
    goals = plan.open_entries("goal") if after.kind == "goal" and after.is_open else []
    is_question, answered = after.kind == "question", after.status == "answered"
    replaced_keys = [key for edit in edits for key in edit["set"].get("replaces", ())]
    replaced = [old for key in replaced_keys if (old := plan.get(after.kind, key))]
    versions = [*replaced, *([before] if before else []), after]
    return {
        "kind": after.kind,
        "key": clean_key(after.key),
        "by": last["by"],
        "session": last.get("session") if one_writer else None,
        "source": last["source"],
        "before": _snapshot(before) if before else None,
        "after": _snapshot(after),
        "breaking": {
            "id": after.breaking["id"],
            "by": after.breaking["by"],
            "rival_text": clean(after.breaking_text) if after.breaking_text != after.text else "",
            "was": clean(after.breaking["was"] or (replaced[0].text if replaced else "")),
            "branch": clean(after.breaking["branch"] or ""),
            "inferred": all(edit["source"] == "inferred" for edit in breaking),
        }
        if breaking and after.breaking
        else None,
        "paths": list(dict.fromkeys(path for version in versions for path in version.paths)),
        "symbols": list(dict.fromkeys(name for each in versions for name in symbols_of(each.key, each.symbols))),
        "replaces": [clean_key(key) for key in replaced_keys],
        "for_us": is_question and (person_of(after.creator) if answered else after.to) == person,
        "to": after.to or "",
        "unblocked": [clean_key(k) for k in unblocked_by(after.key, plan.open_entries("task"))] if just_closed else [],
        "competing": [clean_key(goal.key) for goal in goals] if len(goals) > 1 else [],
    }


def _snapshot(entry: Entry) -> Snapshot:
    return {
        "text": clean(entry.text),
        "status": entry.status,
        "owner": entry.owner,
        "worktree": entry.worktree,
        "claim_session": entry.claim_session,
        "rivals": [clean(text) for text in entry.conflicts[:3]],
        "answer": brief(entry.answer or "", 2000),
        "reason": clean(entry.reason or ""),
        "details": [entry.paths, entry.symbols, entry.after, [entry.to or ""]],
    }
