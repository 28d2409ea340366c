"""Words and marks that several formats share. Importing it loads no parser."""

import re

from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import MAX_TEXT_BYTES
from hivemind_helper.plan.rows import Status, TaskList

# Under this heading, an item begins with its key in the plan.
TASKS_HEADING = "Tasks (hivemind)"
NOTHING = "\u2060"  # the word joiner, which shows nothing and parts `@` from a name

_WORDS: dict[Status, str] = {
    "open": "open todo pending blocked ready new backlog planned notstarted",
    "doing": "doing inprogress started active wip hooked review inreview testing",
    "done": "done closed complete completed finished resolved merged",
    "cancelled": "cancelled canceled wontdo wontfix notplanned duplicate tombstone deleted archived rejected",
}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
_WAITS = (
    r"(?<!not )(?<!no longer )(?<!n't )\b(?:depends? (?:up)?on|depending on|dependenc(?:y|ies)|deps?|depends"
    r"|blocked[ -]by|prerequisites?|requires|needs|after)\b[*_:\s]{0,8}(?:- (?:\[.\] )?)?(?:(?:tasks?|issues?) )?"
)
_BETWEEN = r"[`*]{0,2}(?:\s{0,3}(?:[-–,&+/]|,? and|to|through)\s{0,3}(?:\[.\] )?| )[`*]{0,2}"


def status_of(word: str, label: str, tasks: TaskList) -> Status:
    status = _STATUSES.get(slug(word).replace("-", "") or "open")
    if status is None:
        tasks.note("Taken as open, since the plan has no such status", f"{label} ({word})")
    return status or "open"


def waited_for(text: str, id_: str) -> list[str]:
    """The lists of ids in phrases such as "depends on T012, T013". `id_` is the pattern of one."""
    return re.findall(rf"(?i:{_WAITS})`?({id_}(?:{_BETWEEN}{id_})*)", text[:MAX_TEXT_BYTES])
