"""Adding, answering and retiring entries. Each rule writes into a draft and says what it did."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import crossings, goals, inputs
from hivemind_helper.plan.dependencies import check_acyclic, freed_by
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.entry import Entry, repository_named, unblocked_by
from hivemind_helper.plan.fold import fold
from hivemind_helper.plan.lookup import candidates, find, replaced_by
from hivemind_helper.plan.member import person_meant, person_of
from hivemind_helper.plan.operation import AUTOMATIC_SOURCES, MERGED_LISTS, Fields, Kind, Origin, Repository, Verdict
from hivemind_helper.plan.resemblance import Pool
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.versions import versions_of
from hivemind_helper.plan.wording import KEPT_BOTH, KEPT_GOAL

TO_A_TASK = "task:"
NO_ADDRESSEE: Fields = {"to": None, "to_worktree": None, "task": None}
_IN_A_REPOSITORY: tuple[Kind, ...] = ("task", "contract", "decision")
_ONLY_FOR: dict[str, tuple[Kind, ...]] = {
    "breaking": ("contract", "decision"),
    "after": ("task",),
    "priority": ("task",),
    "competes": ("goal",),
    "to": ("question", "task"),
    "repository": _IN_A_REPOSITORY,
}


@dataclass
class Addition:
    """A new entry, or an update of the one with this key. None leaves a field as it is."""

    kind: Kind
    key: str
    text: str | None
    breaking: bool = False
    paths: Sequence[str] | None = None
    symbols: Sequence[str] | None = None
    after: Sequence[str] | None = None
    replaces: Sequence[str] = ()
    competes: str | None = None
    to: str | None = None  # a person or a worktree, or for a question also `task:KEY`
    area: str | None = None
    repository: str | None = None  # its name. By default the author's.
    origin: Origin | None = None
    only_edits: bool = False  # so that a task which is left over stays so, and a retired entry comes back whole
    to_worktree: Seat | None = None  # once `to` has been found to mean one
    priority: int | str | None = None  # from 0, the most urgent, to 4. An empty text takes it away.


@dataclass
class Outcome:
    """What a rule did to an entry: "Added", "Claimed" and so on."""

    verb: str
    entry: Entry
    was: str | None = None
    remarks: list[str] = field(default_factory=list)
    related: list[Entry] = field(default_factory=list)  # for a task, those that it resembles
    left_over: list[Entry] = field(default_factory=list)  # the tasks of a goal that it puts an end to
    redacted: bool = False
    steps: list[str] = field(default_factory=list)  # that get a finished task's code merged, ready to be shown


def add(draft: Draft, addition: Addition) -> Outcome:
    """Add or update one entry, and list the entries that it might contradict."""
    (outcome,) = add_all(draft, [addition])
    entry = outcome.entry
    if entry.kind in ("contract", "decision") and outcome.verb == "Added":
        others = [other for kind in ("contract", "decision") for other in draft.open_entries(kind)]
        outcome.related = Pool([other for other in others if other.name != entry.name]).on_the_topic_of(entry)
    return outcome


def add_all(draft: Draft, additions: Sequence[Addition], *, is_import: bool = False) -> list[Outcome]:
    """Tasks may depend on tasks that come later in the list. Each addition is undone on its own.

    An import decides nothing: its goals may compete, and it keeps no task that is left over.
    """
    outcomes, call = [], _Call(draft, additions, is_import)
    for addition in additions:
        if len(additions) > 1:
            draft.start_batch()
        redactions = draft.redactions
        outcomes.append(_add(draft, addition, call))
        outcomes[-1].redacted = draft.redactions > redactions
    _refuse_new_circles(draft, outcomes)
    return outcomes


class _Call:
    """What the additions of one call have in common."""

    def __init__(self, draft: Draft, additions: Sequence[Addition], is_import: bool) -> None:
        self._draft, self.is_import = draft, is_import
        keys = [stored_key(draft, "task", new.key) for new in additions if new.kind == "task"]
        self.new_tasks = {inputs.folded(key): key for key in keys}
        self.open_goals = draft.open_entries("goal") if self.new_tasks else []

    @cached_property
    def earlier_tasks(self) -> Pool:
        """Tasks of one call were planned in sight of each other."""
        tasks = self._draft.open_entries("task")
        return Pool([task for task in tasks if inputs.folded(task.key) not in self.new_tasks])

    def confirms(self, new: Addition) -> bool:
        """Whether adding the entry again says that it is to stay."""
        is_added_again = new.text is not None and not (new.only_edits or self.is_import)
        return is_added_again and self._draft.author.source not in AUTOMATIC_SOURCES


def stored_key(draft: Draft, kind: Kind, typed: str) -> str:
    key = draft.safe(inputs.key(typed))
    # In a contract, case is meaning: the type `User` is not the table `user`.
    matches = candidates(draft, key, kind) if kind != "contract" else []
    return matches[0].key if len(matches) == 1 else key


def _refuse_new_circles(draft: Draft, outcomes: list[Outcome]) -> None:
    rewired = {operation["key"] for operation in draft.written if "after" in operation["set"]}
    written = {operation["id"] for operation in draft.written}

    def waits_for_more(task: Entry) -> bool:
        """Dropping a dependency is how a circle is opened, even if another remains."""
        before = fold(each for each in draft.operations(*task.name) if each["id"] not in written)
        return before is None or not set(task.after) <= set(before.after)

    changed = [
        outcome.entry
        for outcome in outcomes
        if outcome.verb == "Restored" or (outcome.entry.key in rewired and waits_for_more(outcome.entry))
    ]
    check_acyclic(draft, [task for task in changed if task.after])


def _add(draft: Draft, new: Addition, call: _Call) -> Outcome:
    for option, kinds in _ONLY_FOR.items():
        is_given = new.priority not in (None, "") if option == "priority" else getattr(new, option)
        if is_given and new.kind not in kinds:
            cause = f"`{option}` is for a {' or '.join(kinds)}, and this is a {new.kind}."
            raise Refusal(cause, "Leave it out.", field=option)
    key = stored_key(draft, new.kind, new.key)
    before = draft.get(new.kind, key)
    replaced = [_replaced(draft, new.kind, key, reference) for reference in new.replaces]
    fields, remarks = _changed_fields(draft, new, before, call), []
    if new.kind == "goal":
        if new.area is None and not before and replaced and replaced[0].area:
            fields["area"] = replaced[0].area
        if "area" in fields or not (before and before.is_open):
            area = fields.get("area", before.area if before else None)
            remarks += _meet_other_goals(draft, new, replaced, area, call)
    if before and before.status == "retired":
        fields = _fresh_start(new, before, fields) | fields
    if new.kind == "task":
        fields |= _goal_and_twins(draft, key, new, fields, call)
    if replaced:
        fields["replaces"] = [entry.key for entry in replaced]
    breaking = new.breaking and not (before and before.just_broke and "text" not in fields)
    if before and before.status != "retired" and not fields and not breaking:
        return keep_both(draft, before) if before.open_beside and call.confirms(new) else Outcome("Unchanged:", before)
    if breaking and before:
        fields.setdefault("text", before.text)

    left_before = _left_over(draft) if new.kind == "goal" else []
    entry = draft.put((new.kind, key), {**fields, "retired": False}, breaking=breaking, origin=new.origin)
    for old in replaced:
        draft.put(old.name, {"retired": True}, reason=replaced_by(key))
        remarks += [f"It replaces {old.label}.", *_freed(draft, old)]
    twins = [twin for other in fields.get("resembles", ()) if (twin := draft.get("task", other))]
    outcome = Outcome("Added", entry, remarks=remarks, related=twins)
    if new.kind == "goal":
        call.open_goals = draft.open_entries("goal")
        outcome.left_over = [task for task in _left_over(draft) if replaced or task not in left_before]
        _write_down_goals(draft, outcome.left_over)
    if before:
        outcome.verb = "Restored" if before.status == "retired" else "Kept" if fields.keys() == {"goal"} else "Updated"
        outcome.was = before.text if before.text != entry.text else None
        outcome.remarks += _remarks_on_an_update(draft, new, before, entry)
    return outcome


def _replaced(draft: Draft, kind: Kind, key: str, reference: str) -> Entry:
    same_kind = candidates(draft, inputs.key(reference, "replaces"), kind)
    entry = same_kind[0] if len(same_kind) == 1 else find(draft, reference, field="replaces")
    if entry.name == (kind, key):
        raise Refusal(f"`{key}` cannot replace itself.", "Adding it again updates it.", field="replaces")
    if entry.kind == "goal" != kind:
        raise Refusal(f"Only a goal can replace {entry.label}.", "Add the new goal instead.", field="replaces")
    return entry


def _changed_fields(draft: Draft, new: Addition, before: Entry | None, call: _Call) -> Fields:
    """Only what differs, so that teammates' concurrent edits to other fields merge."""
    fields: Any = {}
    text = before.text if before and new.text is None else draft.safe_as(new.key, inputs.text(new.text or ""))
    confirms_inference = before and before.inferred and draft.author.source in ("agent", "person")
    if not before or (new.text is not None and (before.text != text or before.conflicts or confirms_inference)):
        fields["text"] = text
    for name in MERGED_LISTS:
        if (typed := getattr(new, name)) is not None:
            stored = getattr(before, name, [])
            if (items := _stored_items(draft, name, typed, stored, call)) != stored:
                fields[name] = items
    addressee = _addressee(draft, new, before, call)
    others = addressee | _area_and_repository(draft, new, before, fields)
    if new.priority is not None:
        others["priority"] = inputs.priority(new.priority)
    changed: Fields = fields | {name: value for name, value in others.items() if value != getattr(before, name, None)}
    if "to_worktree" in changed or ("to" in changed and addressee["to_worktree"]):  # These two are written together.
        changed |= {"to": addressee["to"], "to_worktree": addressee["to_worktree"]}
    return changed


def _stored_items(draft: Draft, name: str, typed: Sequence[str], stored: list[str], call: _Call) -> list[str]:
    """Of `paths`, `symbols` or `after`."""
    items = inputs.items(
        [path.strip().removeprefix("./") for path in typed] if name == "paths" else typed, name, stored
    )
    if name != "after":
        return items
    return [call.new_tasks.get(inputs.folded(key)) or find(draft, key, "task", field="after").key for key in items]


def _addressee(draft: Draft, new: Addition, before: Entry | None, call: _Call) -> Fields:
    if new.to is None:
        return {}
    if new.to_worktree:
        return to_a_seat(new.to_worktree)
    if not new.to.startswith(TO_A_TASK):
        person = person_meant(draft.safe(new.to)) or None
        keeps_its_worktree = call.is_import and before and before.to_worktree and before.to == person
        return {} if keeps_its_worktree else {**NO_ADDRESSEE, "to": person}
    if new.kind != "question":
        raise Refusal(f"Only a question can be for a task, and this is a {new.kind}.", "Name a person.", field="to")
    name = new.to.removeprefix(TO_A_TASK)
    if key := call.new_tasks.get(inputs.folded(name)):
        return {**NO_ADDRESSEE, "task": key}
    task = find(draft, name, "task", field="to")
    if task.is_open or (before and before.task == task.key):
        return {**NO_ADDRESSEE, "task": task.key}
    if task.status == "done" and task.owner:
        is_a_siblings = task.owner == draft.author.member and task.worktree not in (None, draft.author.worktree)
        return to_a_seat(task.holder) if is_a_siblings else {**NO_ADDRESSEE, "to": person_of(task.owner)}
    raise Refusal(f"The {task.label} is {task.status}, so nobody holds it.", "Ask a person, or anyone.", field="to")


def to_a_seat(seat: Seat) -> Fields:
    return {**NO_ADDRESSEE, "to": seat.person, "to_worktree": {"member": seat.member, "worktree": seat.worktree}}


def _area_and_repository(draft: Draft, new: Addition, before: Entry | None, fields: Fields) -> Fields:
    """A task is for the repository that it is added in, and any other entry's first paths are. No edit moves them."""
    found: Fields = {} if new.area is None else {"area": inputs.name(draft.safe(new.area), "area")}
    stored = before.repository if before else None
    if new.repository is not None:
        name = inputs.name(draft.safe(new.repository), "repository")
        found["repository"] = stored if stored and stored["name"] == name else _repository(draft, name)
    elif before is None or _only_reuses_the_key(new, before, fields):
        found["repository"] = draft.author.repository if new.kind == "task" or any(new.paths or ()) else None
    elif new.kind != "task" and fields.get("paths") and not (stored or before.paths):
        found["repository"] = draft.author.repository
    return found


def _only_reuses_the_key(new: Addition, before: Entry, fields: Fields) -> bool:
    """With another text, it is not the retired entry that had this key."""
    return before.status == "retired" and not new.only_edits and fields.get("text", before.text) != before.text


def _repository(draft: Draft, name: str | None) -> Repository | None:
    ours = draft.author.repository
    return None if name is None else ours if ours and ours["name"] == name else repository_named(name)


def _fresh_start(new: Addition, retired: Entry, changed: Fields) -> Fields:
    """A task comes back open. With another text it is another entry, and inherits nothing."""
    fields: Any = {"status": "open", "owner": None, "worktree": None} if new.kind == "task" else {}
    if _only_reuses_the_key(new, retired, changed):
        empty: dict[str, object] = {"paths": [], "symbols": [], "after": [], "replaces": [], "answer": ""}
        empty |= dict.fromkeys(("to", "area") if new.to else ("to", "task", "area"))
        fields |= {
            name: value for name, value in empty.items() if getattr(retired, name) and not getattr(new, name, None)
        }
        if retired.priority is not None and new.priority is None:
            fields["priority"] = None
        if new.kind == "question":
            fields["status"] = "open"
    result: Fields = fields
    return result


def _goal_and_twins(draft: Draft, key: str, new: Addition, fields: Fields, call: _Call) -> Fields:
    """A task's goal, and the tasks that it resembles. Whoever adds a task again means it to stay."""
    before, found = draft.get("task", key), Fields()
    task = replace(before) if before else Entry("task", key, "", "open", "", "", 0, 0, "")
    vars(task).update(fields)
    is_new = before is None or before.status == "retired"
    is_confirmed = call.confirms(new)
    is_left_over = bool(before and (is_confirmed or "area" in fields) and goals.leftovers(draft, [before]))
    goal = goals.current_goal(call.open_goals, task.area)
    # With no goal to name, the write still says from when on the task is meant.
    is_planned_again = before is not None and (is_new or (is_left_over and is_confirmed))
    if is_planned_again or (goal != task.goal and (is_new or ("area" in fields and not is_left_over))):
        found["goal"] = goal
    if is_new or (task.is_open and fields.keys() & {"text", "paths"}):
        twins = [twin.key for twin in call.earlier_tasks.tasks_like(task)]
        found |= {"resembles": twins} if twins != task.resembles else {}
    return found


def _meet_other_goals(draft: Draft, new: Addition, replaced: list[Entry], area: str | None, call: _Call) -> list[str]:
    """Refuses a second goal that does not say how it stands to the first. Returns the remarks on one that does."""
    if new.competes:
        find(draft, new.competes, "goal", field="competes")
    gone = {entry.name for entry in replaced}
    rivals = [goal for goal in draft.open_entries("goal") if goal.name not in gone and goal.area == area]
    if not rivals:
        return []
    names = ", ".join(f"`{goal.key}`" for goal in rivals[:5])
    if not (new.competes or call.is_import or any(kind == "goal" for kind, _ in gone)):
        raise Refusal(
            f"{f'Area {area}' if area else 'The team'} already has an open goal: {names}.",
            "Say whether the new one replaces it (--replaces KEY) or competes with it (--competes KEY).",
            tool_fix="Say whether the new one `replaces` it or `competes` with it; ask your user if unsure.",
            field="replaces",
        )
    return [f"It competes with {names} until the team retires or replaces all but one."]


def _remarks_on_an_update(draft: Draft, new: Addition, before: Entry, entry: Entry) -> list[str]:
    remarks = [] if new.replaces else crossings.both_open_warnings(before)
    ours = draft.author.repository
    # The writer may have expected the other repository.
    if before.elsewhere and ours and new.repository is None and new.kind in _IN_A_REPOSITORY:
        if not entry.elsewhere:
            remarks.append(
                f"With a new text it is a new {entry.kind}, and no longer in repository {before.elsewhere}. "
                f"If it belongs there, add it again with --repository {before.elsewhere}."
            )
        elif entry.paths != before.paths:
            how = f"To move it here, add it again with --repository {ours['name']}."
            remarks.append(f"Its paths are those of repository {entry.elsewhere}. {how}")
    if entry.status == "done":
        remarks.append("The task stays done; release it to reopen it.")
    if entry.status == "answered":
        remarks.append("The question keeps its answer. To ask something new, use another key.")
    return remarks


def keep_both(draft: Draft, entry: Entry) -> Outcome:
    """For an entry that a crossed replacement left open beside another."""
    for old in draft.crossed_entries():
        if entry.name in crossings.left_open(draft, old):
            is_retired = old.status == "retired"
            fields = crossings.keeping(old.replaces, retired=is_retired)
            draft.put(old.name, fields, reason=old.reason if is_retired else KEPT_BOTH)
    return Outcome("Kept", replace(entry, open_beside=[]), remarks=["Both stay open."])


def add_note(draft: Draft, text: str) -> Outcome:
    key = f"n-{draft.new_id()[:8]}"
    return Outcome("Added", draft.put(("note", key), {"text": inputs.text(text), "retired": False}))


def answer(draft: Draft, reference: str, text: str) -> Outcome:
    question = find(draft, reference, "question")
    if question.status == "retired":
        raise Refusal(f"The {question.label} is retired.", "Add it again to restore it.", field="key")
    fields: Fields = {"answer": inputs.text(text), "status": "answered", "retired": False}
    return Outcome("Answered", draft.put(question.name, fields), was=question.answer)


def retire(draft: Draft, reference: str, reason: str) -> Outcome:
    entry = find(draft, reference)
    reason = inputs.reason(reason)
    if entry.status == "retired":
        return Outcome("Already retired:", entry)
    outcome = Outcome("Retired", draft.put(entry.name, {"retired": True}, reason=reason))
    outcome.remarks += _freed(draft, entry)
    if entry.kind == "goal" and draft.author.source not in AUTOMATIC_SOURCES:
        _affirm_last_goal(draft, entry.area)
        outcome.left_over = _left_over(draft, entry.key)
        _write_down_goals(draft, outcome.left_over)
    return outcome


def _freed(draft: Draft, retired: Entry) -> list[str]:
    """For an entry as it was before it was retired."""
    if not retired.holds_up_others:
        return []
    return freed_by(draft, retired.key, unblocked_by(retired.key, draft.open_entries("task")))


def _affirm_last_goal(draft: Draft, area: str | None) -> None:
    """An edit beats a concurrent retire, so two people who keep different goals leave both, not none."""
    rivals = [goal for goal in draft.open_entries("goal") if goal.area == area]
    if len(rivals) == 1:
        draft.start_batch()
        draft.put(rivals[0].name, {"retired": False}, reason=KEPT_GOAL)


def _left_over(draft: Draft, goal: str | None = None) -> list[Entry]:
    """From this goal, or from any."""
    tasks = draft.open_entries("task")
    found = goals.leftovers(draft, tasks)
    return [task for task in tasks if task.key in found and goal in (None, found[task.key])]


def _write_down_goals(draft: Draft, tasks: list[Entry]) -> None:
    """Write down the goal of each that names none and can have but one, so that it no longer rests on clocks."""
    known = goals.known_goals(draft)
    with draft.aside():  # So that what ended the goal can be undone, whatever becomes of these.
        for task in tasks:
            if not task.goal and len(possible := goals.possible_goals(known, task)) == 1:
                draft.put(task.name, {"goal": possible[0].key})


def acknowledge(draft: Draft, reference: str, verdict: Verdict, told: Container[str]) -> Outcome:
    """`told` has the breaking changes that the caller is known to have seen. A receipt is for the latest of them."""
    is_contract = candidates(draft, inputs.key(reference), "contract")
    entry = find(draft, reference, "contract" if is_contract else None)
    found = [version for version in versions_of(draft, entry.name) if version.is_breaking]
    # Taking a change back breaks those who had adapted to it.
    breaks = [version for version in found if not version.withdrawal or (version is found[-1] and version.followed)]
    if not breaks:
        raise Refusal(f"The {entry.label} has no breaking change.", "There is nothing to acknowledge.", field="key")
    meant = next((version for version in reversed(breaks) if version.id in told), breaks[-1])
    given = draft.own_receipt(meant)
    if given is None or given["ack"]["verdict"] != verdict or given["source"] in AUTOMATIC_SOURCES:
        entry = draft.put(entry.name, {}, ack={"of": meant.id, "verdict": verdict})
    if meant is not breaks[-1]:
        remark = "Your receipt is for the change that you were told of. Adapt to this one too, and acknowledge again."
        return Outcome("Changed again:", entry, meant.text, [remark])
    return Outcome("Adapted to" if verdict == "adapted" else "Unaffected by", entry)
