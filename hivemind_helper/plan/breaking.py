"""An entry's breaking changes: each one's own texts, and who has dealt with it."""

from dataclasses import dataclass, replace

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import ancestors, in_order, text_before
from hivemind_helper.plan.lookup import Plan, candidates
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import Verdict
from hivemind_helper.plan.versions import Version, verdict_of, versions

_MAX_VERSIONS = 200  # Each is set against all the others.


@dataclass
class BreakingChange:
    version: Version
    was: str  # the text before it, or that of the entry which it replaced
    replaced: Entry | None
    verdicts: dict[str, Verdict]  # by person
    authors: set[str]  # the members who wrote it or a later break, and so need give no receipt
    edits: list[Version]  # that followed it, until the next break, and were not marked as breaking


def breaking_changes(plan: Plan, entry: Entry) -> list[BreakingChange]:
    """Those that have neither been withdrawn nor lost to a rival text, oldest first."""
    history = in_order(plan.operations(*entry.name)) if entry.breaking else []
    standing = [each for each in versions(history) if not each.withdrawal]
    first = next((place for place, each in enumerate(standing) if each.is_breaking), len(standing))
    standing = standing[first:][-_MAX_VERSIONS:]
    known = {each.id: ancestors(history, each.made) for each in standing}
    ids = {id_: {older["id"] for older in olders} for id_, olders in known.items()}
    # Two that were written at once each took the place of what their own author had seen.
    standing = [replace(each, was=text_before(each.made, known[each.id])) for each in standing]
    found: list[BreakingChange] = []
    for version in standing:
        if version.is_breaking:
            later = [each for each in standing if version.id in ids[each.id]]
            related = ids[version.id] | {each.id for each in later}
            rivals = {each.text for each in standing if each.id not in related} - {version.text}
            if not (later and later[0].text in rivals):
                found.append(_change(plan, entry, version, later))
        elif found and version.was == (found[-1].edits or [found[-1].version])[-1].text:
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
