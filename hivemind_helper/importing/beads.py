"""What `bd export` writes. Beads has four kinds of link that hold work back, where the plan has only `after`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from hivemind_helper.importing.plan_json import checked
from hivemind_helper.importing.rows import TaskList, TaskRow, checksum, priority_from_word, status_from_word
from hivemind_helper.importing.trackers import Record, paragraphs
from hivemind_helper.plan.operation import MAX_LIST_ITEMS

EXPORT = "bd export | hivemind import -"
_NOT_WORK = ("agent", "convoy", "event", "gate", "merge-request", "message", "molecule", "rig", "role", "slot")
_OUT_OF_THE_WAY = ("closed", "tombstone", "pinned")
_FAILURE = re.compile(r"(?i)fail|rejected|won'?t ?fix|cancell?ed|abandoned|blocked|error|timeout|aborted")
_MAX_DEPTH = 20
_MayBeAnId = BeforeValidator(lambda value: {"id": value} if isinstance(value, str) else value)


class _Link(Record):
    target: str = Field("", validation_alias=AliasChoices("depends_on_id", "id"))
    type: str = Field("blocks", validation_alias=AliasChoices("type", "dependency_type"))
    metadata: object = ""


class _Bead(Record):
    id: str = Field(min_length=1)
    title: str = ""
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    status: str = ""
    priority: str = ""
    issue_type: str = ""
    assignee: str = ""
    close_reason: str = ""
    defer_until: datetime | None = None
    ephemeral: bool = False
    is_template: bool = False
    pinned: bool = False
    dependencies: list[Annotated[_Link, _MayBeAnId]] = Field([])

    @property
    def is_work(self) -> bool:
        is_marked = self.ephemeral or self.is_template or self.pinned or self.status == "pinned"
        return self.issue_type not in _NOT_WORK and not is_marked

    @property
    def is_open(self) -> bool:
        return self.status not in _OUT_OF_THE_WAY

    @property
    def is_deferred(self) -> bool:
        until = self.defer_until
        is_ahead = until is not None and until.replace(tzinfo=until.tzinfo or UTC) > datetime.now(UTC)
        return self.status == "deferred" or is_ahead

    @property
    def has_failed(self) -> bool:
        return self.status == "closed" and bool(_FAILURE.search(self.close_reason))

    def linked(self, kind: str) -> list[str]:
        return [link.target for link in self.dependencies if link.type == kind]


def read(records: list[Any]) -> TaskList:
    tasks, beads = TaskList("Beads", name=checksum("")), dict[str, _Bead]()
    for number, record in enumerate(records, 1):
        if isinstance(record, dict) and record.get("_type", "issue") != "issue":
            tasks.leave_out("as not an issue", f"record {number}")
            continue
        bead = checked(_Bead, record, f"Record {number}")
        if bead.id in beads:  # Git's union merge leaves both versions of a line.
            tasks.note("Repeated in the file, so the last one counts", bead.id)
        beads[bead.id] = bead
    family = _Family(beads)
    tasks.rows = [_row(bead, family, tasks) for bead in beads.values()]
    return tasks


class _Family:
    def __init__(self, beads: dict[str, _Bead]) -> None:
        self.beads, self._parents = beads, dict[str, _Bead]()
        self._passed_down: dict[str, list[str]] = {}
        self.children: dict[str, list[_Bead]] = defaultdict(list)
        for bead in beads.values():
            # Beads takes `x.1` for a child of `x`, unless a link says otherwise.
            for parent in filter(None, map(beads.get, bead.linked("parent-child") or [bead.id.rpartition(".")[0]])):
                self._parents.setdefault(bead.id, parent)
                self.children[parent.id].append(bead)

    def ancestors(self, bead: _Bead) -> list[_Bead]:
        found = [bead]
        while (parent := self._parents.get(found[-1].id)) and len(found) <= _MAX_DEPTH:
            found.append(parent)
        return found[1:]

    def passed_down(self, bead: _Bead) -> list[str]:
        """What holds up an epic holds up its children, unless it is one of them."""
        if bead.id not in self._passed_down:
            known = filter(None, map(self.beads.get, self.blockers(bead)))
            outside = [other.id for other in known if all(each is not bead for each in self.ancestors(other))]
            self._passed_down[bead.id] = self.open_first(outside)
        return self._passed_down[bead.id]

    def open_first(self, ids: list[str]) -> list[str]:
        """The plan keeps only so many dependencies. One more gets the cut reported."""
        ranked = sorted(dict.fromkeys(ids), key=lambda id_: id_ not in self.beads or not self.beads[id_].is_open)
        return ranked[: MAX_LIST_ITEMS + 1]

    def blockers(self, bead: _Bead) -> Iterator[str]:
        """By its own links."""
        yield from (*bead.linked("blocks"), *bead.linked("conditional-blocks"))
        for link in (link for link in bead.dependencies if link.type == "waits-for"):
            awaited = [child for child in self.children[link.target] if child is not bead]
            if not ("any-children" in str(link.metadata) and any(child.status == "closed" for child in awaited)):
                yield from [child.id for child in awaited] or [link.target]  # It has yet to spawn them.


def _row(bead: _Bead, family: _Family, tasks: TaskList) -> TaskRow:
    ancestors = family.ancestors(bead)
    if not bead.is_work or any(each.is_template for each in ancestors):
        # As if cancelled, so that one which an earlier import took for a task is retired.
        why = "as gates, merge requests and other records that are no work"
        return TaskRow(bead.id, bead.title, status="cancelled", key=bead.id, left_out=why)
    above = [each for each in ancestors if each.is_open] if bead.is_open else []
    blockers = [*family.blockers(bead), *(id_ for each in above for id_ in family.passed_down(each))]
    no_work = {id_: other for id_ in blockers if (other := family.beads.get(id_)) and not other.is_work}
    gates = [other for other in no_work.values() if other.is_open and bead.is_open]
    children = [child for child in family.children[bead.id] if child.is_work and child.status != "tombstone"]
    # A child may name its parent as a blocker, and then that order holds.
    parts = [child.id for child in children if bead.id not in child.linked("blocks")]
    conditions = [
        *(f"Needed only if {id_} fails." for id_ in bead.linked("conditional-blocks")),
        *(f"In Beads it waits for {gate.issue_type} {gate.id}: {gate.title}" for gate in gates),
    ]
    details = paragraphs(*conditions, bead.description, bead.design, bead.acceptance_criteria)
    row = TaskRow(bead.id, bead.title, details, status_from_word(bead.status, bead.id, tasks), key=bead.id)
    row.after = family.open_first([id_ for id_ in (*blockers, *parts) if id_ not in no_work])
    row.assignees, row.priority = [[bead.assignee]], priority_from_word(bead.priority, bead.id, tasks)
    causes = filter(None, map(family.beads.get, bead.linked("conditional-blocks")))
    is_held_back = bead.status == "blocked" or not all(cause.has_failed for cause in causes)
    row.is_for_later = is_held_back or bool(gates) or any(each.is_deferred for each in (bead, *above))
    return row
