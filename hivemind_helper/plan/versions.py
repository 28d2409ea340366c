"""An entry's versions: a contract's texts or a task's finishes, each with its code and its receipts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import cast

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import ancestors, in_order, text_before
from hivemind_helper.plan.lookup import Plan, candidates
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import (
    AUTOMATIC_SOURCES,
    UNDONE_LANDINGS,
    Name,
    Operation,
    Tie,
    TieUpdate,
    Verdict,
    worktree_id,
)
from hivemind_helper.plan.seats import seat_of

BLANK_TIE: dict[str, object] = {
    "landing": None,
    **dict.fromkeys(("member", "worktree", "branch", "repository", "base", "head", "commit"), ""),
    "place": "tree",
    "traces": [],
    "removed": [],
    "added": [],
    "retyped": [],
}
_MAX_VERSIONS = 200  # Each is set against all the others.


@dataclass
class Version:
    made: Operation
    was: str = ""  # the text that it took the place of
    updates: list[Operation] = field(default_factory=list)  # to its tie
    withdrawal: Operation | None = None
    amends: "Version | None" = None  # the version whose unmerged code it only rewords
    receipts: list[Operation] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.made["id"]

    @property
    def text(self) -> str:
        return self.made["set"].get("text", "")

    @property
    def is_breaking(self) -> bool:
        return bool(self.made.get("breaking"))

    @property
    def acks(self) -> dict[str, Verdict]:
        """By person: the latest from any of their worktrees."""
        return _verdicts(self.receipts, _person)

    @property
    def tie(self) -> Tie | None:
        """A later turn wins, and within one turn a merge does, whoever saw what first."""
        tie: dict[str, object] = {}
        for update in sorted((each["code"] for each in self.updates), key=_precedence):
            tie |= update
        return cast(Tie, BLANK_TIE | tie) if tie else None

    @property
    def is_merged(self) -> bool:
        return (tie := self.tie) is not None and tie["landing"] == "merged"

    @property
    def went_with_its_code(self) -> bool:
        return self.withdrawal is not None and self.withdrawal["source"] in AUTOMATIC_SOURCES

    @property
    def followed(self) -> Tie | None:
        """Its tie, unless a person has overruled it: by undoing the version, or by undoing its withdrawal."""
        tie = self.tie
        if tie is None or tie["landing"] is None or (self.withdrawal and not self.went_with_its_code):
            return None
        overruled = tie["landing"] in UNDONE_LANDINGS and self.made["kind"] != "task" and not self.withdrawal
        return None if overruled else tie


Giver = Callable[[Operation], str | None]  # for whom a receipt speaks. None leaves it out.


def _person(receipt: Operation) -> str:
    return person_of(receipt["by"])


def worktrees_of(member: str) -> Giver:
    """A receipt speaks only for the worktree that gave it. They go by their ids."""
    return lambda receipt: worktree_id(receipt.get("worktree")) if seat_of(receipt).is_in(member) else None


def latest_receipts(receipts: list[Operation], giver: Giver) -> dict[str, Operation]:
    return {name: receipt for receipt in receipts if (name := giver(receipt))}


def _verdicts(receipts: list[Operation], giver: Giver) -> dict[str, Verdict]:
    return {name: receipt["ack"]["verdict"] for name, receipt in latest_receipts(receipts, giver).items()}


def _precedence(update: TieUpdate) -> tuple[int, bool]:
    return update["turn"], update.get("landing") == "merged"


def versions(history: list[Operation]) -> list[Version]:
    """Oldest first."""
    found: dict[str, Version] = {}
    text = was = ""
    for operation in history:
        fields = operation["set"]
        if fields.get("text", text) != text:
            text, was = fields["text"], text
        if "code" in operation and (version := found.get(operation["code"]["of"])):
            version.updates.append(operation)
        if "ack" in operation and (version := found.get(operation["ack"]["of"])):
            version.receipts.append(operation)
        for id_, stands in operation.get("stands", {}).items():
            if id_ in found:
                found[id_].withdrawal = None if stands else operation
        if operation["kind"] == "task":
            overrules_a_finish = fields.get("status") == "doing" and found.keys() & operation["parents"]
            if fields.get("status") == "open" or overrules_a_finish:
                found = {}
            elif fields.get("status") == "done":
                found[operation["id"]] = Version(operation)
        elif "stands" not in operation:
            last = next(reversed(found.values()), None)
            if "text" in fields or operation.get("breaking"):
                amends = None if operation.get("breaking") else _version_with_unmerged_code(last)
                found[operation["id"]] = Version(operation, was, amends=amends)
            elif last and fields.get("retired") is False and all(each.withdrawal for each in found.values()):
                last.withdrawal = None  # Added again, word for word.
    return list(found.values())


def _version_with_unmerged_code(version: Version | None) -> Version | None:
    carrier = version and (version if version.updates else version.amends)
    return carrier if carrier and (tie := carrier.followed) and tie["landing"] == "unmerged" else None


def verdicts_on(version: Version, later: list[Version], giver: Giver = _person) -> dict[str, Verdict]:
    """By person, unless `giver` says otherwise. Whoever says that they have adapted to a later change has to this."""
    found: dict[str, Verdict] = {
        name: "adapted"
        for each in later
        for name, receipt in latest_receipts(each.receipts, giver).items()
        if receipt["ack"]["verdict"] == "adapted" and receipt["source"] not in AUTOMATIC_SOURCES
    }
    return found | _verdicts(version.receipts, giver)


def latest_standing(found: list[Version]) -> Version | None:
    return next((version for version in reversed(found) if not version.withdrawal), None)


def latest_break(found: list[Version]) -> Version | None:
    return latest_standing([version for version in found if version.is_breaking])


def current_tie(found: list[Version]) -> Tie | None:
    """The one that the entry shows. That of a change which went with its code, until the entry is next written."""
    meant = [version for version in found if version.went_with_its_code or not version.withdrawal]
    if not meant:
        return None
    if meant[-1].made["kind"] == "task":
        return next((version.followed for version in reversed(meant) if version.updates), None)
    shown = _version_with_unmerged_code(latest_standing(meant)) or meant[-1]
    return (shown if shown.updates else shown.amends or shown).followed


def versions_of(plan: Plan, name: Name) -> list[Version]:
    return versions(in_order(plan.operations(*name)))


@dataclass
class BreakingChange:
    version: Version
    was: str  # the text before it, or that of the entry which it replaced
    replaced: Entry | None
    verdicts: dict[str, Verdict]  # by person
    later: list[Version]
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
    verdicts = verdicts_on(version, later)
    excused = {*map(person_of, authors)} - version.acks.keys()
    return BreakingChange(
        version,
        version.was or (replaced.text if replaced else ""),
        replaced,
        {person: verdict for person, verdict in verdicts.items() if person not in excused},
        later,
        authors,
        [],
    )
