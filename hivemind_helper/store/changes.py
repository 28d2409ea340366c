"""The records by which hooks follow a change's code. All text is cleaned here."""

from collections.abc import Iterable

from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan.entry import Entry, as_seen_in
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Operation, Repository
from hivemind_helper.plan.text import clean, clean_key, clean_tie, differing, shorten
from hivemind_helper.plan.versions import Version, latest_break, verdict_of, versions
from hivemind_helper.store.records import Card, Followed

_VERSIONS = 5  # of one entry
_TEXT_BYTES = 1000


def is_followed(entry: Entry, history: list[Operation]) -> bool:
    """A cheap test, before `records`."""
    return bool(entry.breaking) or any("code" in op or "stands" in op or "purge" in op for op in history)


def published(
    plan: Plan, entry: Entry, history: list[Operation], member: str, now: float, here: Repository | None = None
) -> list[Followed]:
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
    result = [_record(plan, entry, found, version, member, now) for version in reversed(wanted[-_VERSIONS:])]
    for record in result:
        record["code"] = record["code"] and clean_tie(as_seen_in(here, record["code"]))
    return result


def _record(plan: Plan, entry: Entry, found: list[Version], version: Version, member: str, now: float) -> Followed:
    made, tie, withdrawal = version.made, version.followed, version.withdrawal
    replaced = [old for key in made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    symbols = symbols_of(entry.key, entry.symbols)
    former = [name for old in replaced for name in symbols_of(old.key, old.symbols) if name not in symbols]
    later = found[found.index(version) + 1 :]
    removed, added = (tie["removed"], tie["added"]) if tie else (former, symbols if former else [])
    reshaped = [*(tie["retyped"] if tie else ()), *(() if removed else symbols)]
    if withdrawal:
        removed, reshaped = added if tie and tie["landing"] == "reverted" else [], []
    merged_since = [each.tie for each in later if each.tie and each.is_merged]
    removed = [name for name in removed if not any(name in other["added"] for other in merged_since)]
    was = version.was or (replaced[0].text if replaced else "")
    text, was = differing(clean(entry.text if entry.kind == "task" else version.text), clean(was), _TEXT_BYTES)
    # Not the author's updates of unmerged code, which say nothing new.
    turns = [each for each in version.updates if "landing" in each["code"]]
    breaks = [each for each in found if each.is_breaking and not each.withdrawal]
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
        "code": tie,
        "symbols": [*former, *symbols][:20],
        "removed": [*map(clean_key, removed)] if version.is_breaking else [],
        "added": [*map(clean_key, added)],
        "reshaped": list(dict.fromkeys(reshaped))[:20] if version.is_breaking else [],
        "paths": list(dict.fromkeys(path for each in (entry, *replaced) for path in each.local_paths)),
        "verdict": verdict_of(person_of(member), version, later),
        "withdrawn": clean(_why_withdrawn(version)),
        "withdrawn_by": [withdrawal["by"], withdrawal.get("session", "")] if withdrawal else [],
        "stands": shorten(clean(entry.text if entry.is_open else was if replaced else ""), _TEXT_BYTES),
        "dependants": [],
    }


def _why_withdrawn(version: Version) -> str:
    tie, withdrawal = version.tie, version.withdrawal
    if withdrawal is None:
        return str(tie["landing"]) if tie and version.followed and tie["landing"] in UNDONE_LANDINGS else ""
    if version.went_with_its_code:
        return withdrawal.get("reason") or "withdrawn"
    return f"undone by {withdrawal['by']}" + (", though its code is still merged" if version.is_merged else "")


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
