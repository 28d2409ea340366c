"""A line of work as names, line numbers and hashes. outline.py says what of that the team gets."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NotRequired, TypedDict

from hivemind_helper.clone.heads import line_id
from hivemind_helper.code.conflicts.rules import FileEdits, Hunk, slots
from hivemind_helper.code.content import Content, short_hash
from hivemind_helper.code.diffs import FileChange
from hivemind_helper.code.landing.locate import place_on, pushed_to
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import Line, RepoSnapshot, looks_private
from hivemind_helper.plan.operation import Place, Trace, encode
from hivemind_helper.store.detected import Break
from hivemind_helper.store.redaction import REDACTED, redact

MAX_BYTES = 48 * 1024
MAX_EDITS = 100  # in one file
MAX_BREAKS = 300
MAX_COMMITS = 30
MAX_FORKS = 3


class Footprint(TypedDict):
    repository: str
    branch: str
    worktree: str  # empty if none has it checked out
    base: str
    head: str
    pushed: bool  # all of it
    tasks: list[str]
    at: float  # when it last changed
    cut: bool  # whether there was more than fits
    files: list[FileEdits]
    traces: list[Trace]
    name: NotRequired[str]  # of its repository
    on_host: NotRequired[str]  # the host's branch that has some or all of it
    commits: NotRequired[list[str]]  # its latest
    forks: NotRequired[dict[str, list[FileEdits]]]  # what it changes since each commit that another line has too
    borrowed: NotRequired[bool]  # whether it is only a copy of someone else's branch
    changes: NotRequired[list[Break]]  # missing where detection is off
    uses: NotRequired[list[str]]  # the names at stake in others' unmerged changes that it uses


def footprint(
    work: RepoSnapshot,
    line: Line,
    tasks: list[str],
    now: float,
    breaks: list[Break] | None = None,
    forks: Sequence[str] = (),
) -> Footprint | None:
    """None if it changes nothing. `forks` are its commits at which other lines of work leave it."""
    if not line.nameable(line.files):
        return None
    traces, room = capture(work, line, partial(_in_place, line)), MAX_BYTES

    def fitting(changes: list[FileChange]) -> list[FileEdits]:
        """As many as there is still room for."""
        nonlocal room
        files = [file_of(file) for file in sorted(line.nameable(changes), key=lambda file: file.name)]
        short: list[FileEdits] = [{**file, "edits": file["edits"][:MAX_EDITS]} for file in files]
        return [file for file in short if (room := room - len(encode(file))) > 0]

    where = place_on(work, line, traces) if traces else None
    pushed = where is not None and where["place"] == "host"
    on_host = where["branch"] if where and pushed else next((name for name, _ in pushed_to(work, line)), "")
    files, since = fitting(line.files), {commit: fitting(_since_a_fork(line, commit)) for commit in forks}
    result: Footprint = {
        "repository": work.trunk.source.repository,
        "name": work.store.code_repository["name"],
        "branch": redact(line.branch)[0][:200],
        "worktree": line.worktree,
        "base": line.base,
        "head": line.head,
        "pushed": pushed,
        "tasks": tasks[:10],
        "at": now,
        "cut": line.is_cut or room <= 0 or any(len(file.edits) > MAX_EDITS for file in line.files),
        "files": files,
        "traces": traces,
        "on_host": redact(on_host)[0][:200],
        "commits": line.commits[:MAX_COMMITS],
        "forks": since,
        "borrowed": is_borrowed(work, line),
    }
    if breaks is not None:
        result["changes"] = breaks[:MAX_BREAKS]
        result["cut"] |= len(breaks) > MAX_BREAKS
    return result


def _since_a_fork(line: Line, commit: str) -> list[FileChange]:
    """There, a file that the line itself has added does not look new."""
    return [file for file in line.from_fork(commit) if not looks_private(file.source)]


def _in_place(line: Line, changes: Sequence[FileChange]) -> list[FileChange]:
    """The changes that can be named, and recognised under that name."""
    paths = {file.path for file in changes}
    return [file for file in line.nameable(changes) if file.path in paths]


def is_borrowed(work: RepoSnapshot, line: Line) -> bool:
    """Whether it is only a copy of someone else's pushed branch, as for a review."""
    if not line.commits or set(line.uncommitted) & set(line.names) - line.strays:
        return False
    if any(work.store.is_user(entry.author) for entry in line.log[:MAX_COMMITS]) or not any(pushed_to(work, line)):
        return False
    moves = line.trees.maybe("log", "--walk-reflogs", "--format=%gs", f"refs/heads/{line.branch}", "--").splitlines()
    return not any(move.startswith(("commit", "cherry-pick", "am", "revert")) for move in moves)


def line_of(footprint: Footprint) -> str:
    """The id of its line of work, within its member's clone."""
    return line_id(footprint["branch"], footprint["worktree"])


def on_host(line: Footprint) -> str:
    """The host's branch that has some or all of it. Empty if there is none."""
    return line.get("on_host", line["branch"] if line["pushed"] else "")


def place_of(line: Footprint) -> Place:
    return "host" if line["pushed"] else "tree" if line["head"] == line["base"] else "commit"


def forks_of(line: Line, others: Iterable[Footprint]) -> list[str]:
    """The latest commit that it has in common with each line of work that is stacked on it, or under it."""
    theirs = [{each["head"], *each.get("commits", ()), *each.get("forks", ())} for each in others]
    found = {next((commit for commit in line.commits if commit in commits), "") for commits in theirs}
    return [commit for commit in line.commits if commit in found][:MAX_FORKS]


def file_of(file: FileChange, redacted: bool = True) -> FileEdits:
    """What is not `redacted` must stay in this clone."""
    path, source = (redact(name)[0] if redacted else name for name in (file.path, file.source))
    result: FileEdits = {"path": path, "source": source, "blob": file.blob, "edits": hunks_of(file, redacted)}
    if file.path not in ("", file.source) and (taken := slots(file.path, file.after.text or "")):
        result["slots"] = taken
    return result


def hunks_of(file: FileChange, redacted: bool) -> list[Hunk]:
    before, after = file.secrets if redacted else (frozenset[int](), frozenset[int]())
    return [
        (old.start, old.stop, len(new), _hash(file.before, old, before), _hash(file.after, new, after))
        for old, new in file.edits
    ]


def _hash(content: Content, lines: range, secret: frozenset[int]) -> str:
    return short_hash("\n".join(REDACTED if index in secret else content.lines[index] for index in lines))
