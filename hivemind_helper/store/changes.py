"""The changes that a clone follows: one kind of record, from the plan or from the code. All text is cleaned here."""

import zlib
from typing import TypedDict

from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.languages.text import former_names_in, parse_symbol, symbols_of
from hivemind_helper.plan.entry import Entry, as_seen_in
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import UNDONE_LANDINGS, Operation, encode
from hivemind_helper.plan.seats import seat_of
from hivemind_helper.plan.text import clean, clean_key, clean_tie, differing, shorten
from hivemind_helper.plan.versions import Version, latest_break, verdicts_on, versions, worktrees_of
from hivemind_helper.store import detected, local_merges, unpushed
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import Change, bars_a_name
from hivemind_helper.store.viewpoint import Viewpoint

_VERSIONS = 5  # of one entry
_TEXT_BYTES = 1000
_MAX_ENTRIES = 100  # of contracts and decisions, and as many tasks


class Summary(TypedDict):
    """What the pulse says of them."""

    changes_checksum: int
    has_unpushed_ties: bool
    removed: list[str]


def code_sources(clone: Clone) -> list[float]:
    """Differs when something besides the plan has changed that they are made from."""
    return [*detected.stamps(clone), unpushed.stamp(clone), local_merges.stamp(clone)]


def update_changes(clone: Clone, index: Index, viewpoint: Viewpoint) -> None:
    """In the index, as `changes` and their `summary`."""
    member = viewpoint.member
    made_from = [index.meta("revision"), member, *code_sources(clone)]
    if made_from == index.meta("changes made from"):
        return
    changes = [*index.published_changes(_MAX_ENTRIES), *_with_dependants(index, index.awaited_tasks(_MAX_ENTRIES))]
    for change in changes:
        change["code"] = change["code"] and unpushed.completed(clone, change["id"], change["code"])
    ours = [tie for change in changes if (tie := change["code"]) and tie["member"] == member]
    if found := detected.read_ledger(clone)["changes"]:
        changes += detected.records(viewpoint, found, changes, index.open_entries("contract"))
    barred = [name for change in changes if bars_a_name(change) for name in change["removed"]]
    summary: Summary = {
        "changes_checksum": zlib.crc32(encode(changes).encode()) if changes else 0,
        "has_unpushed_ties": any(tie["landing"] == "unmerged" and tie["place"] in ("tree", "commit") for tie in ours),
        "removed": sorted({parse_symbol(name).needle for name in barred if name} - {""}),
    }
    if summary != index.meta("summary"):
        index.set_meta("changes", changes)
        index.set_meta("summary", summary)
    index.set_meta("changes made from", made_from)


def _with_dependants(index: Index, tasks: list[Change]) -> list[Change]:
    cards = index.cards() if tasks else []
    waiting = [card for card in cards if "after" in card]
    pending = {card["key"] for card in cards if card["kind"] == "task"}
    pending |= {task["key"] for task in tasks if task["code"] and task["code"]["landing"] != "merged"}
    for task in tasks:
        task["dependants"] = [
            {
                "key": card["key"],
                "owner": card.get("owner", ""),
                "worktree": card.get("worktree", ""),
                "waits_for_more": any(key in pending for key in card["after"] if key != task["key"]),
            }
            for card in waiting
            if task["key"] in card["after"]
        ]
    return tasks


def is_followed(entry: Entry, history: list[Operation]) -> bool:
    """A cheap test, before `published`."""
    return bool(entry.breaking) or any("code" in op or "stands" in op or "purge" in op for op in history)


def published(plan: Plan, entry: Entry, history: list[Operation], viewpoint: Viewpoint, now: float) -> list[Change]:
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
        wanted = [each for each in wanted[:-_VERSIONS] if each is latest_break(found)] + wanted[-_VERSIONS:]
    return [_change(plan, entry, found, version, viewpoint, now) for version in reversed(wanted)]


def _said_to_be_renamed(text: str, symbols: list[str]) -> list[str]:
    """For where the code does not say. The text of one whose key is a title has both routes among its symbols."""
    return list(dict.fromkeys(name for symbol in symbols for name in former_names_in(text, symbol)))


def _change(
    plan: Plan, entry: Entry, found: list[Version], version: Version, viewpoint: Viewpoint, now: float
) -> Change:
    made, withdrawal, member = version.made, version.withdrawal, viewpoint.member
    tie = version.followed and viewpoint.on(as_seen_in(viewpoint.repository, version.followed))
    replaced = [old for key in made["set"].get("replaces", ()) if (old := plan.get(entry.kind, key))]
    symbols = symbols_of(entry.key, entry.symbols, f"{version.text}\n{version.was}")
    former = [name for old in replaced for name in symbols_of(old.key, old.symbols, old.text) if name not in symbols]
    later = found[found.index(version) + 1 :]
    removed, added = (tie["removed"], tie["added"]) if tie else (former, symbols if former else [])
    if version.is_breaking and not removed and (said := _said_to_be_renamed(version.text, symbols)):
        removed, added = said, [name for name in symbols if name not in said]
    reshaped = [*(tie["retyped"] if tie else ()), *(() if removed else symbols)]
    if withdrawal:
        removed, reshaped = added if tie and tie["landing"] == "reverted" else [], []
    merged_since = [each.tie for each in later if each.tie and each.is_merged]
    removed = [name for name in removed if not any(name in other["added"] for other in merged_since)]
    text, was = entry.text if entry.kind == "task" else version.text, version.was
    if entry.breaking and entry.breaking["id"] == version.id:  # Its author may have reworded it since.
        text, was = entry.breaking_text, entry.breaking["was"]
    text, was = differing(clean(text), clean(was or (replaced[0].text if replaced else "")), _TEXT_BYTES)
    # Not the author's updates of unmerged code, which say nothing new.
    turns = [each for each in version.updates if "landing" in each["code"]]
    times = [*(each["at"] for each in (made, *turns, withdrawal or made)), tie.get("merged_here_at", 0) if tie else 0]
    breaks = [each for each in found if each.is_breaking and not each.withdrawal]
    return {
        "id": version.id,
        "kind": entry.kind,
        "key": clean_key(entry.key),
        "by": made["by"],
        "worktree": seat_of(made).worktree,
        "at": int(min(now, max(times))),
        "breaking": version.is_breaking,
        "inferred": made["source"] == "inferred",
        "branch": clean(made.get("branch", "")),
        "text": text,
        "was": was,
        "origin": shorten(clean(_origin(breaks, version, person_of(member))), _TEXT_BYTES),
        "code": tie and clean_tie(tie),
        "symbols": [*former, *symbols][:20],
        "removed": [*map(clean_key, removed)] if version.is_breaking else [],
        "added": [*map(clean_key, added)],
        "reshaped": list(dict.fromkeys(reshaped))[:20] if version.is_breaking else [],
        "paths": list(dict.fromkeys(path for each in (entry, *replaced) for path in each.local_paths)),
        "verdicts": verdicts_on(version, later, worktrees_of(member)),
        "withdrawn": clean(_why_withdrawn(version)),
        "withdrawn_by": {"member": withdrawal["by"], "session": withdrawal.get("session", "")} if withdrawal else None,
        "stands": shorten(clean(entry.text if entry.is_open else was if replaced else ""), _TEXT_BYTES),
        "dependants": [],
        "replaces": [clean_key(old.key) for old in replaced],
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
