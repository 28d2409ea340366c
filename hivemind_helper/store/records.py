"""What the store prepares for hooks. Every string in it is already cleaned."""

from typing import TYPE_CHECKING, NotRequired, TypedDict

if TYPE_CHECKING:  # A hook has no other use for it.
    from hivemind_helper.plan.operation import Tie, Verdict

DETECTED = "change"  # the kind of a followed change that was read from the code, and has no entry


class EntryState(TypedDict):
    text: str
    status: str
    owner: str | None
    worktree: str | None
    claim_session: str | None
    rivals: list[str]
    answer: str
    reason: str
    details: list[list[str]]


class BreakingMark(TypedDict):
    id: str
    by: str
    rival_text: str  # its author's text, where a conflict or a later edit shows another
    was: str
    branch: str
    inferred: bool


class News(TypedDict):
    """A line of changes.jsonl."""

    kind: str
    key: str
    by: str
    writers: NotRequired[dict[str, str]]  # who wrote the new "status", "answer" and "text", of those that were written
    session: str | None  # None unless one reader wrote all of it
    source: str
    before: EntryState | None
    after: EntryState
    breaking: BreakingMark | None
    paths: list[str]  # These two also hold the old ones, which are what affected code still uses.
    symbols: list[str]
    replaces: list[str]
    for_us: bool  # a question or a task for this clone's person, or the answer to their question
    to: str
    holder: NotRequired[list[str]]  # the member and worktree that hold the task which a question is for
    place: NotRequired[list[str]]  # facts on its area and repository
    unblocked: list[str]
    competing: list[str]
    circle: NotRequired[str]  # the warning, if the task now waits for itself
    crossings: NotRequired[list[str]]  # the warnings, if it is open beside what was to replace it, or the reverse
    marks: NotRequired[list[str]]  # what a reader knows once it has been told of this
    where: NotRequired[str]  # its code
    freed: NotRequired[list[str]]  # sentences on `unblocked`
    withdrawn: NotRequired[list[str]]  # ids of the versions that went. Followed records tell of those.
    only_withdraws: NotRequired[bool]
    gave_way: NotRequired[bool]  # this clone's finish or retirement did, of which its mail tells


class CardBreaking(TypedDict):
    id: str
    at: float
    line: str
    inferred: bool
    symbols: list[str]


class Card(TypedDict):
    """An open entry in state.json, or the recent answer to a question of this clone's person."""

    kind: str  # the entry's, or "answer"
    key: str
    line: str
    at: float
    owner: NotRequired[str]
    worktree: NotRequired[str]
    after: NotRequired[list[str]]
    paths: NotRequired[list[str]]
    for_us: NotRequired[bool]
    conflict: NotRequired[str]
    doubts: NotRequired[list[str]]  # what only a person can clear up
    breaking: NotRequired[CardBreaking]
    mark: NotRequired[str]  # of its text, or of the answer
    inferred: NotRequired[bool]  # of a question for us
    written_in: NotRequired[str]  # of an answer: the session that asked
    area: NotRequired[str]
    to: NotRequired[str]  # These two are a task's.
    elsewhere: NotRequired[str]
    progress: NotRequired[str]  # And these two of one that this clone holds.
    branch: NotRequired[str]


class Loss(TypedDict):
    """A task that this clone held, and that someone else has taken or ended. Or one whose end here gave way."""

    mark: str
    worktree: str
    session: str
    held_in: str  # the worktree, if another of this clone's has it now
    line: str
    gave_way: NotRequired[str]  # "finish" or "retirement"


class Letter(TypedDict):
    """For whoever works in the worktree that holds a task."""

    topic: str  # question, leftover or twin
    mark: str
    worktree: str
    line: str
    sender: str  # the session that caused it, and so need not be told


class State(TypedDict):
    cards: list[Card]
    older_notes: int  # of the last day, beyond those that have a card
    losses: NotRequired[list[Loss]]
    circles: NotRequired[list[str]]
    letters: NotRequired[list[Letter]]
    leftovers: NotRequired[dict[str, str]]  # each task's goal


class Detection(TypedDict):
    kind: str  # these two as in an interface change
    how: str
    path: str
    source: str
    hint: str | None  # a word without which a file's text is not taken to use it. None if only a parser can tell.
    users: list[list[str]]  # of this clone's own: each member and branch whose work uses it
    outdates: list[list[str]]  # each contract that describes the old shape, and its author


class Followed(TypedDict):
    """An element of followed.json: a breaking change, or a contract's version or a finished task that has code."""

    id: str
    kind: str
    key: str
    by: str
    at: float  # when it was made, or its state last changed
    breaking: bool
    inferred: bool
    branch: str  # that it was published on
    text: str
    was: str
    origin: str  # the shape that this clone's person last adapted to, if that is older than `was`
    code: "Tie | None"
    symbols: list[str]
    removed: list[str]  # names that must not be used once it is here: after a revert, those that it had added
    added: list[str]
    reshaped: list[str]  # symbols whose uses need a look, until there is a receipt
    paths: list[str]
    verdict: "Verdict | None"  # of this clone's person
    withdrawn: str  # why
    withdrawn_by: list[str]  # the member and the session
    stands: str  # the entry's text now
    dependants: list[list[str]]  # of a task: each one's key, owner and worktree
    detection: NotRequired[Detection]
