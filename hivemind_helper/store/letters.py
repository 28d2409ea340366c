"""What the holder of a task must know of it. Derived from the plan, so it follows the task from holder to holder."""

from collections.abc import Iterator

from hivemind_helper.plan import goals
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.text import brief, clean_key, clean_label, text_mark
from hivemind_helper.store.index import Index
from hivemind_helper.store.shapes import Letter

_MAX_OF_A_KIND = 20


def leftovers(plan: Index) -> dict[str, str]:
    """By task, the goal that it is left over from."""
    tasks = plan.tasks_that_may_be_for(gone) if (gone := goals.superseded(plan)) else []
    return {clean_key(task): clean_key(goal) for task, goal in goals.leftovers(plan, tasks).items()}


def letters(plan: Index, member: str, left_over: dict[str, str]) -> list[Letter]:
    held = {task.key: task for task in plan.held_by(member)}
    kinds = (_questions(plan, held), _doubts(held, left_over), _twins(plan, held)) if held else ()
    return [letter for kind in kinds for letter in list(kind)[-_MAX_OF_A_KIND:]]


def _letter(task: Entry, topic: str, subject: str, facts: list[str], line: str, sender: str | None = None) -> Letter:
    """It is told again when one of the `facts` changes, or the task moves to another worktree."""
    worktree = task.worktree or ""
    mark = text_mark(f"{topic} {task.key}", subject, [worktree, *facts])
    return {"topic": topic, "mark": mark, "worktree": worktree, "line": f"❗ {line}", "sender": sender or ""}


def _questions(plan: Index, held: dict[str, Entry]) -> Iterator[Letter]:
    for question in plan.open_with("question", "task"):
        if task := held.get(question.task or ""):
            line = (
                f"{question.author} asks you, as the holder of {clean_label(*task.name)}, "
                f"{clean_label(*question.name)}: "
                f"{brief(question.text, 800)} (reply with question_answer, or ask your user)"
            )
            yield _letter(task, "question", question.key, [question.text], line, question.written_in)


def _doubts(held: dict[str, Entry], left_over: dict[str, str]) -> Iterator[Letter]:
    for task in held.values():
        if goal := left_over.get(clean_key(task.key)):
            line = (
                f"Your {clean_label(*task.name)} {'was' if task.goal else 'may have been'} planned for goal `{goal}`, "
                "which the team has left. Does it still apply? "
                "If so, task_update it with keep=true; if not, entry_retire it. Ask your user if unsure."
            )
            yield _letter(task, "leftover", goal, [], line)


def _twins(plan: Index, held: dict[str, Entry]) -> Iterator[Letter]:
    for twin in plan.open_with("task", "resembles"):
        for task in (held[key] for key in twin.resembles if key in held):
            if (twin.owner, twin.worktree) != (task.owner, task.worktree):
                who = f"{twin.owner} holds" if twin.claim else f"{twin.author} added"
                line = (
                    f"{who} {clean_label(*twin.name)} ({brief(twin.text, 200)}), which resembles your "
                    f"{clean_label(*task.name)}. If it is the same work, settle with question_ask who does it."
                )
                yield _letter(
                    task,
                    "twin",
                    twin.key,
                    [twin.owner or ""],
                    line,
                    twin.claim_session if twin.claim else twin.written_in,
                )
