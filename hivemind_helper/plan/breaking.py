"""An entry's breaking changes: each one's own texts, and who has dealt with it."""

from dataclasses import dataclass

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.landing import versions_of
from hivemind_helper.plan.lookup import Plan, candidates
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Verdict
from hivemind_helper.plan.versions import Version, verdict_of


@dataclass
class BreakingChange:
    version: Version
    was: str  # the text before it, or that of the entry which it replaced
    replaced: Entry | None
    verdicts: dict[str, Verdict]  # by person
    authors: set[str]  # the members who wrote it or a later break, and so need give no receipt
    edits: list[Version]  # that followed it, until the next break, and were not marked as breaking


def breaking_changes(plan: Plan, entry: Entry) -> list[BreakingChange]:
    """Those that have not been withdrawn, oldest first."""
    standing = [each for each in versions_of(plan, entry.name) if not each.withdrawal] if entry.breaking else []
    found: list[BreakingChange] = []
    for place, version in enumerate(standing):
        if version.is_breaking:
            found.append(_change(plan, entry, version, standing[place + 1 :]))
        elif found and version.text != version.was and version.was == (found[-1].edits or [found[-1].version])[-1].text:
            found[-1].edits.append(version)
    return found


def _change(plan: Plan, entry: Entry, version: Version, later: list[Version]) -> BreakingChange:
    keys = version.made["set"].get("replaces", ()) or (() if version.was else entry.replaces)
    replaced = next((old for key in keys for old in candidates(plan, key, None) if old.kind != "task"), None)
    breaks = [version, *(each for each in later if each.is_breaking)]
    authors = {each.made["by"] for each in breaks}
    verdicts = {person: verdict_of(person, version, later) for each in breaks for person in each.acks}
    excused = {*map(person_of, authors)} - version.acks.keys()
    return BreakingChange(
        version,
        version.was or (replaced.text if replaced else ""),
        replaced,
        {person: verdict for person, verdict in verdicts.items() if verdict and person not in excused},
        authors,
        [],
    )
