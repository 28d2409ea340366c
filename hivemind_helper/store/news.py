"""The news: how an entry has changed, as it arrives in this clone. All text is cleaned here."""

from functools import cached_property

from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan.crossings import may_settle
from hivemind_helper.plan.dependencies import circles_among, freed_by
from hivemind_helper.plan.entry import Entry, ready_tasks
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.operation import MAIN_WORKTREE, Operation
from hivemind_helper.plan.seats import seat_of
from hivemind_helper.plan.text import (
    addressee,
    answer_mark,
    brief,
    circle_line,
    clean,
    clean_key,
    code_mark,
    mark_of,
    place,
)
from hivemind_helper.plan.wording import announces_a_break, withdraws
from hivemind_helper.store.records import EntryState, Loss, News
from hivemind_helper.store.state import branch_that_took, crossing_warnings, worktree_meant


class OpenTasks:
    """What follows from all the open tasks, worked out at most once for a batch of changes."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def _open(self) -> list[Entry]:
        return self._plan.open_entries("task")

    @cached_property
    def ready(self) -> list[Entry]:
        return ready_tasks(self._open)

    @cached_property
    def circles(self) -> list[list[str]]:
        return circles_among(self._open)


def news_of(
    plan: Plan,
    before: Entry | None,
    after: Entry,
    edits: list[Operation],
    member: str,
    tasks: OpenTasks,
    loss: Loss | None,
) -> News:
    """`edits` are the operations that have just arrived, in order."""
    last = edits[-1]
    one_writer = len({(edit["by"], edit.get("session")) for edit in edits}) == 1
    withdrawn = [id_ for edit in edits for id_, stands in edit.get("stands", {}).items() if not stands]
    breaking = [edit for edit in edits if announces_a_break(edit) and edit["id"] not in withdrawn]
    just_closed = after.kind == "task" and not after.is_open and (before is None or before.is_open)
    goals = plan.open_entries("goal") if after.kind == "goal" and after.is_open else []
    goals = [goal for goal in goals if goal.area == after.area]
    asked = plan.get("task", after.task) if after.task and after.is_open else None
    is_readdressed = before is None or (before.to, before.to_worktree) != (after.to, after.to_worktree)
    is_assigned = after.kind == "task" and is_readdressed
    answered, recipient = after.status == "answered", worktree_meant(after, member)
    replaced_keys = [key for edit in edits for key in edit["set"].get("replaces", ())]
    replaced = [old for key in replaced_keys if (old := plan.get(after.kind, key))]
    rewired = after.is_open and after.after and (not before or (before.after, before.is_open) != (after.after, True))
    circle = next((keys for keys in tasks.circles if after.key in keys), None) if rewired else None
    versions = [*replaced, *([before] if before else []), after]
    taken_on = branch_that_took(plan, after)
    lost_a_break = bool(before and before.breaking and before.breaking["id"] in withdrawn)
    return {
        "kind": after.kind,
        "key": clean_key(after.key),
        "by": _doer(last),
        "writers": _writers(before, after, edits),
        "session": last.get("session") if one_writer else None,
        "source": last["source"],
        "before": _state_of(before) if before else None,
        "after": _state_of(after),
        "breaking": {
            "id": after.breaking["id"],
            "by": [after.breaking["by"], after.breaking.get("worktree", MAIN_WORKTREE)],
            "rival_text": clean(after.breaking_text) if after.breaking_text != after.text else "",
            "inferred": all(edit["source"] == "inferred" for edit in breaking),
        }
        if breaking and after.breaking
        else None,
        "paths": list(dict.fromkeys(path for version in versions for path in version.local_paths)),
        "symbols": list(
            dict.fromkeys(name for each in versions for name in symbols_of(each.key, each.symbols, each.text))
        ),
        "replaces": [clean_key(key) for key in replaced_keys],
        "for_us": recipient is not None and (is_assigned or after.kind == "question"),
        "is_ours": recipient is not None,
        "only_for": recipient or "",
        "to": addressee(after).removeprefix("for "),
        "holder": [asked.owner or "", asked.worktree or ""] if asked and asked.claim else [],
        "place": [*place(after), *([f"on branch {taken_on}"] if taken_on else [])],
        "freed": _freed(plan, after, tasks) if just_closed else [],
        "where": code_mark(after),
        "withdrawn": withdrawn,
        "only_withdraws": all(withdraws(edit) and (lost_a_break or edit["source"] == "tidy") for edit in edits),
        "competing": [clean_key(goal.key) for goal in goals] if len(goals) > 1 else [],
        "circle": circle_line([*map(clean_key, circle)]) if circle else "",
        "crossings": crossing_warnings(after) if after.open_beside else [],
        "text_fact": mark_of(after),
        "mail_facts": [*([answer_mark(after)] if answered else []), *([loss["mark"]] if loss else [])],
        "gave_way": bool(loss and "gave_way" in loss and any(map(may_settle, edits))),
    }


def with_its_code_now(plan: Plan, entry: Entry, tasks: OpenTasks, news: News) -> News:
    """A reader may come to it long after, and must not be sent to a branch that has been merged and deleted."""
    return {**news, "where": code_mark(entry), "freed": _freed(plan, entry, tasks) if news["freed"] else []}


def _freed(plan: Plan, closed: Entry, tasks: OpenTasks) -> list[str]:
    unblocked = [task.key for task in tasks.ready if closed.key in task.after]
    return [brief(sentence, 600) for sentence in freed_by(plan, closed.key, unblocked)[:3]]


def _doer(edit: Operation) -> list[str]:
    """A confirmed claim is its holder's deed, whoever restates it. So is what their commit does, whoever sees it."""
    fields = edit["set"]
    owner = fields.get("owner") if fields.get("confirmed") or "code" in edit else None
    return [owner, fields.get("worktree") or ""] if owner else [*seat_of(edit)]


def _writers(before: Entry | None, after: Entry, edits: list[Operation]) -> dict[str, list[str]]:
    writers: dict[str, list[str]] = {
        field: [*seat_of(edit)] for edit in edits for field in ("answer", "text") if field in edit["set"]
    }
    if "text" in writers:
        writers["text"] = [*after.writer]  # Of two at once, the later need not be the one that shows.
    if before is None or (before.status, before.holder) != (after.status, after.holder):
        moves = [
            edit
            for edit in edits
            if after.status == ("retired" if edit["set"].get("retired") else edit["set"].get("status"))
        ]
        writers["status"] = _doer(moves[-1] if moves else edits[0])
    return writers


def _state_of(entry: Entry) -> EntryState:
    return {
        "text": clean(entry.text),
        "status": entry.status,
        "owner": entry.owner,
        "worktree": entry.worktree,
        "claim_session": entry.claim_session,
        "rivals": [clean(text) for text in entry.conflicts[:3]],
        "answer": brief(entry.answer or "", 2000),
        "reason": clean(entry.reason or ""),
        "details": [entry.paths, entry.symbols, entry.after, [addressee(entry), *place(entry)]],
    }
