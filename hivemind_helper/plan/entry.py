"""An entry as the fold leaves it, whether a task is ready, and whom it is offered to."""

from collections.abc import Callable, Collection, Container, Iterable
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from hivemind_helper.plan.member import one_called, people_called, person_of
from hivemind_helper.plan.operation import (
    MAIN_WORKTREE,
    USUAL_PRIORITY,
    Addressee,
    Kind,
    Landing,
    Name,
    Repository,
    Tie,
    Verdict,
    Worktree,
)
from hivemind_helper.plan.readiness import OPEN_STATUSES, Allotment, Standing, standing
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.wording import label, one_of

CARRIES_THE_PLAN = "plan"
AsSeenHere = Callable[[Tie], Tie]  # adds what only the reader's clone knows of it


def repository_named(name: str) -> Repository:
    return {"name": name, "address": "", "root": ""}


def same_repository(one: Repository | None, other: Repository | None) -> bool:
    """None is any. A fork has another address, a shallow clone no first commit, and a name may be changed or shared."""
    if one is None or other is None or (one["address"] and one["address"] == other["address"]):
        return True
    return one["root"] == other["root"] if one["root"] and other["root"] else one["name"] == other["name"]


def as_seen_in(here: Repository | None, tie: Tie) -> Tie:
    source = tie.get("source")
    return {**tie, "elsewhere": source["name"]} if source and not same_repository(source, here) else tie


class Breaking(TypedDict):
    """An entry's latest breaking change."""

    id: str
    by: str
    at: float
    was: str
    branch: str | None
    inferred: bool
    worktree: NotRequired[str]  # that published it, unless that is the main one
    text: NotRequired[str]  # that it led to, if someone else has written another since


@dataclass
class Entry:
    kind: Kind
    key: str
    text: str
    status: str  # open, doing, done, answered or retired
    author: str  # of the text
    creator: str
    created: float
    updated: float
    version: str  # changes with every edit, for "only if it has not changed since"
    author_worktree: str = MAIN_WORKTREE
    creator_worktree: Worktree | None = None
    inferred: bool = False
    quote: str | None = None
    reason: str | None = None  # of the latest edit
    conflicts: list[str] = field(default_factory=list)  # the texts that rival `text`
    conflict_authors: list[str] = field(default_factory=list)
    owner: str | None = None
    worktree: str | None = None
    confirmed: bool = False
    written: float = 0  # when its author wrote the text that it shows
    claim: str | None = None  # id of the operation by which the owner holds the task
    claim_session: str | None = None
    paths: list[str] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    replaces: list[str] = field(default_factory=list)
    to: str | None = None
    to_worktree: Addressee | None = None
    answer: str | None = None
    breaking: Breaking | None = None
    acks: dict[str, Verdict] = field(default_factory=dict)  # of `breaking`, by person
    code: Tie | None = None
    untraced_branch: str | None = None  # that had its code, if the fate of that cannot be told
    task: str | None = None  # that a question is for
    area: str | None = None
    repository: Repository | None = None  # of its paths, and where a task is to be done
    goal: str | None = None  # that a task was planned for
    priority: int | None = None
    resembles: list[str] = field(default_factory=list)  # the open tasks that it did when it was added or claimed
    progress: str | None = None  # the last word on an unfinished task
    branch: str | None = None  # on which a task was last claimed or reported on
    written_in: str | None = None  # the agent session, of a question or of a task that resembles another
    elsewhere: str | None = None  # its repository's name, if that is not this clone's
    worked: float | None = None  # when a held task was last worked on, if it has been edited since
    replanned: float | None = None  # when a task that names no goal was last kept or restored
    namesakes: dict[str, list[str]] = field(default_factory=dict)  # whom `to` or `owner` could mean, if several
    successors: list[str] = field(default_factory=list)  # the keys that replaced it, if that crossed another change
    open_beside: list[str] = field(default_factory=list)  # the KIND:KEY of what such a crossing left open too

    def see_among(self, team: Collection[str]) -> None:
        """A name may be older than its person's joining, so it is matched as the entry is read."""
        for role in ("to", "owner"):
            name = getattr(self, role)
            is_a_member = role == "owner" and name and person_of(name) != name
            if name and not is_a_member:
                setattr(self, role, one_called(name, team))
                if self.is_open and (found := people_called(name, team))[1:]:
                    self.namesakes[name] = found

    @property
    def has_unclear_addressee(self) -> bool:
        """Once a task is claimed, it no longer matters whom it was for."""
        return self.to in self.namesakes and self.status != "doing"

    @property
    def has_unclear_owner(self) -> bool:
        return self.owner in self.namesakes

    def named(self, name: str | None) -> str:
        """Its addressee or its owner, in words."""
        return one_of(name, self.namesakes.get(name, [])) if name else ""

    def see_from(self, here: Repository | None, as_seen_here: AsSeenHere) -> None:
        """The fold is the same in every clone. This is what differs between them."""
        self.elsewhere = (
            self.repository["name"] if self.repository and not same_repository(self.repository, here) else None
        )
        self.code = self.code and as_seen_here(as_seen_in(here, self.code))

    @property
    def local_paths(self) -> list[str]:
        return [] if self.elsewhere else self.paths

    @property
    def allotment(self) -> Allotment:
        return Allotment(self.named(self.to) or None, self.area, self.elsewhere, None, self.to_worktree, self.rank)

    @property
    def rank(self) -> int:
        """The priority that it counts as."""
        return USUAL_PRIORITY if self.priority is None else self.priority

    @property
    def holder(self) -> Seat:
        """Its worktree is empty where an import or a commit has named only a person."""
        return Seat(self.owner or "", self.worktree or "")

    @property
    def writer(self) -> Seat:
        return Seat(self.author, self.author_worktree)

    @property
    def asker(self) -> Seat:
        return Seat(self.creator, self.creator_worktree["name"] if self.creator_worktree else MAIN_WORKTREE)

    @property
    def landing(self) -> Landing | None:
        return self.code["landing"] if self.code else None

    @property
    def name(self) -> Name:
        return self.kind, self.key

    @property
    def label(self) -> str:
        return label(self.kind, self.key)

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def breaking_text(self) -> str:
        """The shape that the breaking change led to. In a conflict that is its author's text, not a rival's."""
        by_author = dict(zip(self.conflict_authors, self.conflicts, strict=True)) | {self.author: self.text}
        return by_author.get(self.breaking["by"], self.breaking.get("text", self.text)) if self.breaking else self.text

    @property
    def awaits_landing(self) -> bool:
        """Whether it is a finished task with code that is not on the default branch."""
        return self.status == "done" and self.landing not in (None, "merged")

    @property
    def holds_up_others(self) -> bool:
        """If any come after it."""
        return self.kind == "task" and (self.is_open or self.awaits_landing)

    @property
    def is_provisional(self) -> bool:
        """An import names a person and no clone, so there is no claim for the remote to confirm."""
        return bool(self.claim and not self.confirmed and self.owner and person_of(self.owner) != self.owner)

    @property
    def idle_since(self) -> float:
        """Rewording a task is no sign that its holder is still at it."""
        return self.worked or self.updated

    @property
    def just_broke(self) -> bool:
        """Whether its latest edit is the breaking one."""
        return self.breaking is not None and self.version.endswith(self.breaking["id"])

    def to_json(self) -> dict[str, Any]:
        """What `plan --json` prints. Programs rely on these keys, whatever the fields are called."""
        shown = "member", "branch", "place", "commit", "merged_here_at"
        code = self.code and {name: self.code.get(name) or None for name in shown}
        return {
            "kind": self.kind,
            "key": self.key,
            "text": self.text,
            "status": self.status,
            "author": self.author,
            "creator": self.creator,
            "created": self.created,
            "updated": self.updated,
            "version": self.version,
            "inferred": self.inferred,
            "quote": self.quote,
            "reason": self.reason,
            "conflicts": self.conflicts,
            "conflict_authors": self.conflict_authors,
            "owner": self.owner,
            "worktree": self.worktree,
            "confirmed": self.confirmed,
            "claim": self.claim,
            "claim_session": self.claim_session,
            "paths": self.paths,
            "symbols": self.symbols,
            "after": self.after,
            "replaces": self.replaces,
            "to": self.to,
            "to_worktree": self.to_worktree,
            "answer": self.answer,
            "breaking": self.breaking,
            "acks": self.acks,
            "code": code,
            "task": self.task,
            "area": self.area,
            "repository": self.repository and self.repository["name"],
            "goal": self.goal,
            "priority": self.priority,
            "resembles": self.resembles,
            "progress": self.progress,
            "branch": self.branch,
            "written_in": self.written_in,
            "elsewhere": self.elsewhere,
            "worked": self.worked,
            "replanned": self.replanned,
            "namesakes": self.namesakes,
            "successors": self.successors,
            "open_beside": self.open_beside,
            "landing": self.landing,
            "untraced_branch": self.untraced_branch,
        }


def standings(entries: Iterable[Entry], now: float = 0, awaiting_code: Container[str] = ()) -> dict[str, Standing]:
    """For each unfinished task."""
    tasks = {entry.key: entry for entry in entries if entry.kind == "task" and entry.is_open}
    return {
        key: standing(task.status, task.after, tasks, now - task.idle_since, key in awaiting_code)
        for key, task in tasks.items()
    }


def blockers(entries: Iterable[Entry]) -> dict[str, list[str]]:
    """For each unfinished task, the unfinished tasks that it waits for."""
    return {key: task.waits_for for key, task in standings(entries).items()}


def ready_tasks(entries: list[Entry]) -> list[Entry]:
    """Unclaimed tasks that wait for no other task: the most urgent, then the oldest. They may still wait for code."""
    names = {("task", key) for key, task in standings(entries).items() if task.state == "ready"}
    ready = [entry for entry in entries if entry.name in names]
    return sorted(ready, key=lambda entry: (entry.rank, entry.created, entry.key))


def unblocked_by(key: str, entries: list[Entry]) -> list[str]:
    return [task.key for task in ready_tasks(entries) if key in task.after]
