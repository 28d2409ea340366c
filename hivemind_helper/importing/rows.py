"""Another tool's plan as its reader hands it over, and what an import reports. It loads no parser."""

import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import inputs
from hivemind_helper.plan.editing import Outcome
from hivemind_helper.plan.member import slug
from hivemind_helper.plan.operation import MAX_TEXT_BYTES
from hivemind_helper.plan.wording import first_few

RowStatus = Literal["open", "doing", "done", "cancelled"]
Notes = dict[str, list[str]]  # for each remark, the rows that it is about
MAX_ROWS = 10_000
_NAMED = 10
_NAME_CHARS = 100
# Under this heading, an item begins with its key in the plan.
TASKS_HEADING = "Tasks (hivemind)"
NOTHING = "\u2060"  # the word joiner, which shows nothing and parts `@` from a name
_WORDS: dict[RowStatus, str] = {
    "open": "open todo pending blocked deferred ready new backlog planned notstarted",
    "doing": "doing inprogress started active wip hooked review inreview testing",
    "done": "done closed complete completed finished resolved merged",
    "cancelled": "cancelled canceled wontdo wontfix notplanned duplicate tombstone deleted archived rejected",
}
_PRIORITIES = {"critical": 0, "urgent": 0, "highest": 0, "high": 1, "medium": 2, "normal": 2, "low": 3, "lowest": 4}
_STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}
_WAITS = (
    r"(?<!not )(?<!no longer )(?<!n't )\b(?:depends? (?:up)?on|depending on|dependenc(?:y|ies)|deps?|depends"
    r"|blocked[ -]by|prerequisites?|requires|needs|after)\b[*_:\s]{0,8}(?:- (?:\[.\] )?)?(?:(?:tasks?|issues?) )?"
)
_BETWEEN = r"[`*]{0,2}(?:\s{0,3}(?:[-–,&+/]|,? and|to|through)\s{0,3}(?:\[.\] )?| )[`*]{0,2}"


@dataclass
class TaskRow:
    id: str  # the list's own, as `GROUP/ID` where ids repeat between groups. A checklist's item may have none.
    title: str
    details: str = ""
    status: RowStatus = "open"
    after: list[str] = field(default_factory=list)  # the `label` of other rows
    assignees: list[list[str]] = field(default_factory=list)  # the names of each
    paths: list[str] = field(default_factory=list)
    key: str = ""  # that it would like. By default its first words.
    line: int = 0
    place: str = ""  # the headings and items above it, which tell equal titles apart
    is_printed: bool = False  # by `plan --markdown`, so its id is a key and its title the whole text
    person: str | None = None  # the assignee, as the team knows them
    area: str | None = None
    repository: str | None = None
    priority: int | None = None
    is_for_later: bool = False  # Its tracker holds it back for something that is no task.
    left_out: str = "as cancelled or archived"  # if it is cancelled, and not in the plan
    is_redacted: bool = False

    @property
    def label(self) -> str:
        return self.id or f"line {self.line}"

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.details}" if self.details else self.title


@dataclass
class TaskList:
    format: str
    rows: list[TaskRow] = field(default_factory=list)
    name: str = ""  # a path in the repository, or else a `checksum`. Empty for standard input.
    has_stable_ids: bool = True  # False where inserting a row may renumber the others
    notes: Notes = field(default_factory=dict)

    def note(self, remark: str, about: str) -> None:
        self.notes.setdefault(remark, []).append(about)

    def leave_out(self, why: str, about: str) -> None:
        self.note(f"Left out, {why}", about)


def check_count(count: int) -> None:
    if count > MAX_ROWS:
        raise Refusal(f"The import is over the limit of {MAX_ROWS:,} tasks.", "Split it.")


def checksum(text: str) -> str:
    """It stands for an id or a name that is missing, or unfit to be stored."""
    return f"~{zlib.crc32(text.encode(errors='replace')):08x}"


def is_checksum(name: str) -> bool:
    return name.startswith("~")


def file_of(list_name: str) -> str:
    """The path in an origin's `list`, if it has one."""
    name = list_name.partition(":")[2]
    return "" if is_checksum(name) else name


@dataclass
class ImportReport:
    format: str
    total: int
    outcomes: list[Outcome]
    notes: Notes = field(default_factory=dict)

    @property
    def counts(self) -> dict[str, int]:
        verbs = Counter(outcome.verb for outcome in self.outcomes)
        added, updated = verbs["Added"], verbs["Updated"] + verbs["Restored"]
        return {"added": added, "updated": updated, "unchanged": self.total - added - updated}

    @property
    def summary(self) -> str:
        return ", ".join(f"{count} {word}" for word, count in self.counts.items())

    def remarks(self, *, in_full: bool = False) -> list[str]:
        """What was left out, changed or redacted. They quote the file, so clean them before they are shown."""
        limit = None if in_full else _NAMED
        said = [remark for outcome in self.outcomes for remark in outcome.remarks]
        lines = said[:limit] + ([f"The like goes for {len(said) - limit} more."] if limit and said[limit:] else [])
        lines += [_listed(remark, about, limit) for remark, about in self.notes.items()]
        redacted = [outcome.entry.key for outcome in self.outcomes if outcome.redacted]
        return lines + ([_listed("Redacted a secret in", redacted, None)] if redacted else [])


def _listed(remark: str, about: list[str], limit: int | None) -> str:
    names = [name[:_NAME_CHARS] for name in dict.fromkeys(about)]
    return f"{remark}: {first_few(names, limit or len(names), quote='')}."


def status_from_word(word: str, label: str, tasks: TaskList) -> RowStatus:
    status = _STATUSES.get(slug(word).replace("-", "") or "open")
    if status is None:
        tasks.note("Taken as open, since the plan has no such status", f"{label} ({word})")
    return status or "open"


def priority_from_word(word: str, label: str, tasks: TaskList) -> int | None:
    try:
        return inputs.priority(_PRIORITIES.get(slug(word), word))
    except Refusal:
        tasks.note("Taken without their priority, which the plan does not know", f"{label} ({word})")
        return None


def dependencies_in(text: str, id_: str) -> list[str]:
    """The lists of ids in phrases such as "depends on T012, T013". `id_` is the pattern of one."""
    return re.findall(rf"(?i:{_WAITS})`?({id_}(?:{_BETWEEN}{id_})*)", text[:MAX_TEXT_BYTES])
