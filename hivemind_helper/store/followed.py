"""The records by which hooks follow a change's code. All text is cleaned here."""

from collections.abc import Iterable

from hivemind_helper.briefing.cleaning import clean, clean_key, clean_tie
from hivemind_helper.briefing.shapes import Card, Followed
from hivemind_helper.briefing.text import differing, shorten
from hivemind_helper.briefing.usage import symbols_of
from hivemind_helper.local.session import KEEP_SECONDS
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Operation, Verdict
from hivemind_helper.plan.versions import Version, latest_break, versions

_VERSIONS = 5  # of one entry
_TEXT_BYTES = 1000


def is_followed(entry: Entry, history: list[Operation]) -> bool:
    """A cheap test, before `records`."""
    return bool(entry.breaking) or any("code" in op or "stands" in op or "purge" in op for op in history)


def records(plan: Plan, entry: Entry, history: list[Operation], member: str, now: float) -> list[Followed]:
    """Latest first."""
    found = versions(history)
    if entry.kind == "task":
        wanted = [version for version in found if entry.code and version.id == entry.code["of"]]
    else:
        wanted = [
            version
            for version in found
            if (version.followed or version is latest_break(found) or (version.is_breaking and version.withdrawal))
            and (entry.is_open or version.withdrawal)
            and version.text  # not purged
        ]
    return [_record(plan, entry, found, version, member, now) for version in reversed(wanted[-_VERSIONS:])]


def _record(plan: Plan, entry: Entry, found: list[Version], version: Version, member: str, now: float) -> Followed:
    made, tie, withdrawal = version.made, version.followed, version.withdrawal
    replaced = [old for key in made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    symbols = symbols_of(entry.key, entry.symbols)
    former = [name for old in replaced for name in symbols_of(old.key, old.symbols) if name not in symbols]
    removed, added = (tie["removed"], tie["added"]) if tie else (former, symbols if former else [])
    was = version.was or (replaced[0].text if replaced else "")
    text, was = differing(clean(entry.text if entry.kind == "task" else version.text), clean(was), _TEXT_BYTES)
    # Not the author's updates of unmerged code, which say nothing new.
    turns = [each for each in version.updates if "landing" in each["code"]]
    breaks = [each for each in found if each.is_breaking and not each.withdrawal]
    undone = f"undone by {withdrawal['by']}" if withdrawal and not version.went_with_its_code else ""
    lost = (
        withdrawal.get("reason", "")
        if withdrawal
        else tie["landing"]
        if tie and tie["landing"] in UNDONE_LANDINGS
        else ""
    )
    return {
        "id": version.id,
        "kind": entry.kind,
        "key": clean_key(entry.key),
        "by": made["by"],
        "at": int(min(now, max(each["at"] for each in (made, *turns, withdrawal or made)))),
        "breaking": version.is_breaking,
        "inferred": made["source"] == "inferred",
        "branch": clean(made.get("branch", "")),
        "text": text,
        "was": was,
        "origin": shorten(clean(_origin(breaks, version, person_of(member))), _TEXT_BYTES),
        "code": clean_tie(tie) if tie else None,
        "symbols": [*former, *symbols][:20],
        "removed": removed if version.is_breaking else [],
        "added": added,
        "paths": list(dict.fromkeys(path for each in (entry, *replaced) for path in each.paths)),
        "verdict": _verdict(found[found.index(version) :], person_of(member)),
        "withdrawn": clean(undone or lost or ("withdrawn" if withdrawal else "")),
        "withdrawn_by": [withdrawal["by"], withdrawal.get("session", "")] if withdrawal else [],
        "stands": shorten(clean(entry.text if entry.is_open else was if replaced else ""), _TEXT_BYTES),
        "dependants": [],
    }


def _verdict(from_then_on: list[Version], person: str) -> Verdict | None:
    """Whoever has dealt with a later change has dealt with this one."""
    return next((version.acks[person] for version in from_then_on if person in version.acks), None)


def _origin(breaks: list[Version], version: Version, person: str) -> str:
    """The shape that this person last adapted to, if they have let an earlier break pass."""
    origin = ""
    for earlier in reversed(breaks[: breaks.index(version)] if version in breaks else []):
        dealt_with = person in earlier.acks or person_of(earlier.made["by"]) == person
        if dealt_with or version.made["at"] - earlier.made["at"] > KEEP_SECONDS:
            break
        origin = earlier.was
    return origin


def with_dependants(task: Followed, waiting: Iterable[Card]) -> Followed:
    task["dependants"] = [
        [card["key"], card.get("owner", ""), card.get("worktree", "")]
        for card in waiting
        if task["key"] in card.get("after", ())
    ]
    return task
