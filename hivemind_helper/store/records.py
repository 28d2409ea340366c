"""What the store derives from the plan for agents to be told. Every string in these records is already cleaned."""

from typing import NotRequired, TypedDict

from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.plan.operation import Addressee, Code, Tie, Verdict

DETECTED = "change"  # the kind of a change that was read from the code, and has no entry
NOTE_SECONDS = 86400  # for which a note or an answer is in briefings
BREAKING_SECONDS = 2 * 86400  # and a break


class EntryState(TypedDict):
    text: str
    status: str
    owner: str | None
    worktree: str | None
    claim_session: str | None
    rivals: list[str]
    answer: str
    reason: str
    details: list[list[str]]  # only ever compared


class NewBreak(TypedDict):
    id: str  # of its record
    by: list[str]  # a seat
    rival_text: str  # its author's text, where a conflict or a later edit shows another
    inferred: bool


class News(TypedDict):
    """How one entry has changed, with the operations that arrived together."""

    kind: str
    key: str
    by: list[str]  # a seat, as are the others here
    writers: dict[str, list[str]]  # who wrote the new "status", "answer" and "text", of those that were written
    session: str | None  # None unless one reader wrote all of it
    source: str
    before: EntryState | None
    after: EntryState
    breaking: NewBreak | None
    paths: list[str]  # These two also hold the old ones, which are what affected code still uses.
    symbols: list[str]
    replaces: list[str]
    for_us: bool  # a question or a task for this clone's person, or the answer to their question
    is_ours: bool  # whether it still is, which an edit that follows need not say again
    only_for: str  # the worktree, unless that is for all of them
    to: str
    holder: list[str]  # the member and worktree that hold the task which a question is for
    place: list[str]  # facts on its priority, area and repository
    where: str  # its code
    competing: list[str]  # the goals, if there are now several
    circle: str  # the warning, if the task now waits for itself
    crossings: list[str]  # the warnings, if it is open beside what was to replace it, or the reverse
    freed: list[str]  # sentences on the tasks that no longer wait for it
    text_fact: str  # What a reader knows once it has been told: the text,
    mail_facts: list[str]  # and an answer or a lost claim.
    withdrawn: list[str]  # ids of the versions that went. Their own records tell of those.
    only_withdraws: bool
    gave_way: bool  # this clone's finish or retirement did, of which its mail tells


class LatestBreak(TypedDict):
    id: str  # of its record
    at: float


class Card(TypedDict):
    """An open entry in state.json, or the recent answer to a question of this clone's person."""

    kind: str  # the entry's, or "answer"
    key: str
    line: str  # as far as it is the same for every reader
    at: float
    fact: str  # of its text, or of the answer
    inferred: NotRequired[bool]
    code: NotRequired[Tie]  # without its traces
    latest_break: NotRequired[LatestBreak]
    owner: NotRequired[str]
    worktree: NotRequired[str]
    taken_on: NotRequired[str]  # the branch, if a commit's trailer holds the task
    after: NotRequired[list[str]]
    paths: NotRequired[list[str]]
    for_us: NotRequired[bool]
    only_for: NotRequired[str]  # the worktree that a question or an answer is for, unless it is for all
    to_worktree: NotRequired[Addressee]
    conflict: NotRequired[str]
    doubts: NotRequired[list[str]]  # what only a person can clear up
    written_in: NotRequired[str]  # the session that asked, for an answer. For a task of this clone's, that claimed it.
    area: NotRequired[str]
    priority: NotRequired[int]
    to: NotRequired[str]  # These two are a task's.
    elsewhere: NotRequired[str]
    progress: NotRequired[str]  # And these two of one that this clone holds.
    branch: NotRequired[str]


class Loss(TypedDict):
    """A task that this clone held, and that someone else has taken or ended. Or one whose end here gave way."""

    mark: str  # the id of the operation that lost
    worktree: str
    session: str
    held_in: str  # the worktree, if another of this clone's has taken or ended it
    line: str
    gave_way: NotRequired[str]  # "finish" or "retirement"


class Letter(TypedDict):
    """For whoever works in the worktree that holds a task."""

    topic: str  # question, leftover or twin
    fact: str
    worktree: str
    line: str
    sender: str  # the session that caused it, and so need not be told


class State(TypedDict):
    """state.json."""

    cards: list[Card]
    older_notes: int  # of the last day, beyond those that have a card
    losses: list[Loss]
    circles: list[str]
    letters: list[Letter]
    leftovers: dict[str, str]  # each task's goal


class Writer(TypedDict):
    member: str
    session: str


class Dependant(TypedDict):
    key: str
    owner: str  # These two are empty unless it is in progress.
    worktree: str
    waits_for_more: bool  # another task that is unfinished, or whose code is unmerged


class Detection(TypedDict):
    kind: str  # these two as in an interface change
    how: str
    path: str
    source: str
    hint: str | None  # a word without which a file's text is not taken to use it. None if only a parser can tell.
    users: list[list[str]]  # of this clone's own: the member, branch and worktree of each work that uses it
    outdates: dict[str, list[str]]  # the seat of the author of each contract that describes the old shape, by its key


class Change(TypedDict):
    """A break, published or detected. Or a contract's version or a finished task that has code."""

    id: str
    kind: str
    key: str
    by: str
    worktree: str  # its author's. Empty if that is not known.
    at: float  # when it was made, or its state last changed
    breaking: bool
    inferred: bool
    branch: str  # that it was published on
    text: str
    was: str
    origin: str  # the shape that this clone's person last adapted to, if that is older than `was`
    code: Code | None
    symbols: list[str]
    removed: list[str]  # names that must not be used once it is here: after a revert, those that it had added
    added: list[str]
    reshaped: list[str]  # symbols whose uses need a look, until there is a receipt
    paths: list[str]
    verdicts: dict[str, Verdict]  # by the id of each of this clone's worktrees that has given one
    withdrawn: str  # why
    withdrawn_by: Writer | None
    stands: str  # the entry's text now
    dependants: list[Dependant]  # of a task
    replaces: NotRequired[list[str]]  # the keys of other entries
    detection: NotRequired[Detection]


def bars_a_name(change: Change) -> bool:
    """Whether an edit that uses one of the names which it removed can be stopped."""
    return bool(change["code"] and change["removed"])


def is_current(change: Change, now: float) -> bool:
    """A removed name matters for ever. Code that is written long after any other change is written for it."""
    if change["removed"] and change["code"] and not change["withdrawn"]:
        return True
    return now - change["at"] < (KEEP_SECONDS if change["code"] or change["withdrawn"] else BREAKING_SECONDS)
