"""Footprints as they are stored and sent: ours in the clone, and teammates' on their presence refs."""

import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NotRequired, TypedDict, cast

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.clone import files
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.clone.stamps import FOOTPRINTS
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.content import FileEdits
from hivemind_helper.code.diffs import MAX_FILES
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.plan.member import is_member
from hivemind_helper.plan.operation import FORMAT, Landing, Place, Trace, encode
from hivemind_helper.plan.schema import COMMIT, ID, TIME, TRACES, record, text
from hivemind_helper.store import detected, log
from hivemind_helper.store.detected import Break
from hivemind_helper.store.store import Store

MAX_EDITS = 100  # in one file
MAX_BREAKS = 300
MAX_COMMITS = 30
MAX_FORKS = 3
FILE = FOOTPRINTS  # ours in the clone, and anyone's in a presence commit
ENDED = "ended.json"  # the footprints, anyone's, whose work has been merged or abandoned
_MAX_LINES = 32  # that are sent. Earlier releases reject a whole file with more.
_WITH_ABANDONED_CODE = "abandoned-code.json"
_MAX_BYTES = 512 * 1024
_MAX_USES = _MAX_LANDED = 100
_MAX_CHANGES_FIELD = 50  # Earlier releases reject a whole file with more in `changes`, so `more_changes` has the rest.


class Footprint(TypedDict):
    """What a line of work changes against the default branch. docs/reference/format.md describes it."""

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
    on_fork: NotRequired[bool]  # whether all of it has been pushed to another remote instead
    ahead: NotRequired[bool]  # of the host, though its edits are `pushed`: by a merge, a rebase or a small fix
    unshared: NotRequired[bool]  # It is of a worktree that hivemind has not been used in, and stays in its clone.
    merged_here: NotRequired[bool]  # It is the clone's own default branch, with nothing uncommitted. Never sent.
    commits: NotRequired[list[str]]  # its latest
    forks: NotRequired[dict[str, list[FileEdits]]]  # what it changes since each commit that another line has too
    by_an_agent: NotRequired[bool]  # whether one has ever been at work on it
    borrowed: NotRequired[bool]  # whether it is only a copy of someone else's branch
    changes: NotRequired[list[Break]]  # missing where detection is off
    has_abandoned_code: NotRequired[bool]  # of a line that it was built on. Only added as it is sent.
    uses: NotRequired[list[str]]  # the names at stake in others' unmerged changes that it uses


def line_of(footprint: Footprint) -> str:
    """The id of its line of work, within its member's clone."""
    return line_id(footprint["branch"], footprint["worktree"])


def on_host(line: Footprint) -> str:
    """The host's branch that has some or all of it. Empty if there is none."""
    return line.get("on_host", line["branch"] if line["pushed"] else "")


def is_all_pushed(line: Footprint) -> bool:
    return (line["pushed"] or line.get("on_fork", False)) and not line.get("ahead")


def place_of(line: Footprint) -> Place:
    return "host" if line["pushed"] else "tree" if line["head"] == line["base"] else "commit"


class Shared(TypedDict):
    """One member's file."""

    lines: list[Footprint]
    landed: dict[str, Landing]  # what has become of its member's detected changes, for clones of other repositories


@cache
def _validator() -> SchemaValidator:
    number, name = schema.int_schema(ge=0, le=2**31), text(500)
    edit = schema.tuple_schema([number, number, number, text(16), text(16)])
    file = record(
        {"path": name, "source": name, "blob": COMMIT, "edits": schema.list_schema(edit, max_length=MAX_EDITS)},
        {"slots": schema.list_schema(text(16), max_length=20)},
    )
    listed = schema.list_schema(file, max_length=MAX_FILES)
    line = {
        **dict.fromkeys(("repository", "branch", "worktree"), name),
        **dict.fromkeys(("base", "head"), COMMIT),
        **dict.fromkeys(("pushed", "cut"), schema.bool_schema()),
        "tasks": schema.list_schema(name, max_length=10),
        "at": TIME,
        "files": listed,
        "traces": TRACES,
    }
    change = {**dict.fromkeys(("key", "kind", "how", "old", "new", "now", "path", "source"), name), "traces": TRACES}
    optional = {
        "name": name,
        "on_host": name,
        **dict.fromkeys(("borrowed", "by_an_agent", "on_fork", "ahead", "has_abandoned_code"), schema.bool_schema()),
        **dict.fromkeys(("unshared", "merged_here"), schema.bool_schema()),
        "commits": schema.list_schema(COMMIT, max_length=MAX_COMMITS),
        "forks": schema.dict_schema(COMMIT, listed, max_length=MAX_FORKS),
        **dict.fromkeys(("changes", "more_changes"), schema.list_schema(record(change, {}), max_length=MAX_BREAKS)),
        "uses": schema.list_schema(name, max_length=_MAX_USES),
    }
    lines = schema.list_schema(record(line, optional))
    landed = schema.dict_schema(ID, schema.literal_schema(["merged", "abandoned", "reverted"]), max_length=_MAX_LANDED)
    only_ours = {"outlines": lines, "on_the_host": schema.list_schema(COMMIT)}
    return SchemaValidator(
        record({"format": schema.literal_schema([FORMAT]), "lines": lines}, {"landed": landed, **only_ours})
    )


def _validated(data: bytes) -> dict[str, Any]:
    try:
        return _validator().validate_json(data) if data else {}
    except ValidationError:
        return {}


def _parsed(data: bytes) -> Shared:
    shared = _validated(data)
    for line in shared.get("lines", ()):
        if more := line.pop("more_changes", None):
            line["changes"] = [*line.get("changes", ()), *more][:MAX_BREAKS]
    lines = cast(list[Footprint], shared.get("lines", []))
    return {"lines": [e for e in lines if time.time() - e["at"] < KEEP_SECONDS], "landed": shared.get("landed", {})}


def _encoded(lines: list[Footprint], landed: Mapping[str, Landing]) -> bytes:
    """Without the oldest lines, if teammates would not read it whole."""

    def split(line: Footprint) -> object:
        first, more = line.get("changes", [])[:_MAX_CHANGES_FIELD], line.get("changes", [])[_MAX_CHANGES_FIELD:]
        return {**line, "changes": first, "more_changes": more} if more else line

    content = {"format": FORMAT, "lines": [*map(split, lines)], **({"landed": landed} if landed else {})}
    data = encode(content).encode(errors="replace") if lines or landed else b""
    return data if len(data) <= _MAX_BYTES else _encoded(lines[:-1], landed)


def stored_outlines(clone: Clone) -> tuple[dict[str, Footprint], set[str]]:
    """What may be sent of each of our lines, and which of their commits are pushed."""
    stored = _validated(files.read_bytes(clone.path(FILE)))
    return {line_of(line): line for line in stored.get("outlines", ())}, set(stored.get("on_the_host", ()))


def _mark(line: Footprint) -> str:
    """Stays the same for as long as its work does."""
    work = line_of(line), line["base"], line["traces"] or line["files"]
    return f"{zlib.crc32(repr(work).encode()):08x}"


def ours(clone: Clone) -> list[Footprint]:
    return _parsed(files.read_bytes(clone.path(FILE)))["lines"]


def theirs(store: Store) -> dict[str, list[Footprint]]:
    """By member."""
    return {member: shared["lines"] for member, shared in _from_teammates(store).items()}


def everyones(store: Store) -> dict[str, Shared]:
    """By member, this one included. Without work that has ended."""
    found = _from_teammates(store) | {store.member: Shared(lines=_with_uses(store.clone), landed={})}
    return {member: {**each, "lines": unended(store.clone, each["lines"])} for member, each in found.items()}


def _with_uses(clone: Clone, which: Literal["used", "used_of_teammates"] = "used") -> list[Footprint]:
    lines = {line_of(line): line for line in ours(clone)}
    for checkout in worktrees(clone) if lines else ():
        seen = read_checkout(checkout)
        if seen[which] and (line := lines.get(line_id(seen["branch"], checkout.worktree))):
            line["uses"] = seen[which][:_MAX_USES]
    return list(lines.values())


def _from_teammates(store: Store) -> dict[str, Shared]:
    tips, us = {}, store.member
    for name, tip in store.repository.refs().items():
        member = name.removeprefix(log.LIVE)
        if member not in (name, us) and is_member(member):
            tips[member] = tip

    def read_files(commits: list[str]) -> dict[str, bytes]:
        with store.repository.objects() as objects:
            return {commit: objects.read(f"{commit}:{FILE}", "blob", _MAX_BYTES) or b"" for commit in commits}

    known = MEMORY.recall_each((store.clone.home, FILE), tips.values(), read_files)
    found = {member: _parsed(known[oid]) for member, oid in tips.items()}
    return {member: {**each, "lines": each["lines"][:_MAX_LINES]} for member, each in found.items()}


def unended(clone: Clone, lines: Iterable[Footprint]) -> list[Footprint]:
    ended = files.read_json(clone.path(ENDED))
    return [line for line in lines if _mark(line) not in ended]


def outgoing(store: Store, conflicts: Iterable[str] = ()) -> tuple[bytes, int]:
    """Empty if there is nothing to share. With a checksum of what should not wait for the push budget."""
    (outlines, on_the_host), lines = stored_outlines(store.clone), list[Footprint]()
    with_abandoned_code = files.read_json(store.clone.path(_WITH_ABANDONED_CODE))
    for line in unended(store.clone, _with_uses(store.clone, "used_of_teammates")):
        if safe := outlines.get(line_of(line)):
            lines.append({**safe, "uses": line["uses"]} if "uses" in line else {**safe})
            if line_of(line) in with_abandoned_code:
                lines[-1]["has_abandoned_code"] = True
    known = (each for each in detected.read_ledger(store.clone)["changes"] if not each.get("only_here"))
    own = {each["id"]: each["code"] for each in known if each["code"]["member"] == store.member}
    # One with no line of work was only ever seen on the default branch, and so in no footprint.
    in_a_line = {id_: code for id_, code in own.items() if code["branch"] or code["worktree"]}
    ended = [(id_, code["landing"]) for id_, code in in_a_line.items() if "merged_here_at" not in code]
    ids = {detected.id_of(change) for line in lines for change in line.get("changes", ())}
    urgent = sorted(
        [*ids, *conflicts, *with_abandoned_code, *(name for line in lines for name in line.get("uses", ()))]
    )
    landed = dict([(id_, landing) for id_, landing in ended if landing and landing != "unmerged"][:_MAX_LANDED])
    data = _encoded(_with_stand_ins(lines[:_MAX_LINES], on_the_host, store.member), landed)
    return data, zlib.crc32(" ".join(urgent).encode(errors="replace"))


def save(clone: Clone, lines: Iterable[Footprint], outlines: dict[str, Footprint], on_the_host: set[str]) -> None:
    latest = sorted(lines, key=lambda line: (-line["at"], line_of(line)))
    shared = [outlines[line_of(line)] for line in latest if line_of(line) in outlines]
    content = {
        "format": FORMAT,
        "lines": latest,
        "outlines": shared,
        "on_the_host": sorted(on_the_host & {commit for line in (*latest, *shared) for commit in _commits_of(line)}),
    }
    data = encode(content).encode(errors="replace") if latest else b""
    if data != files.read_bytes(clone.path(FILE)):
        files.replace(clone.path(FILE), data)


def note_ended(clone: Clone, lines: Iterable[Footprint]) -> None:
    if (ended := dict.fromkeys(map(_mark, lines), True)) != files.read_json(clone.path(ENDED)):
        files.write_json(clone.path(ENDED), ended)


def note_abandoned_code(clone: Clone, ids: Iterable[str]) -> None:
    """A teammate's queue must not call these lines of ours ready."""
    if (found := dict.fromkeys(ids, True)) != files.read_json(clone.path(_WITH_ABANDONED_CODE)):
        files.write_json(clone.path(_WITH_ABANDONED_CODE), found)


def _commits_of(line: Footprint) -> list[str]:
    return [line["base"], line["head"], *line.get("commits", ()), *line.get("forks", ())]


def _with_stand_ins(lines: Sequence[Footprint], on_the_host: Iterable[str], member: str) -> list[Footprint]:
    """A commit's id is a hash of its code too. Numbers still show which of a member's lines are stacked."""
    names = {commit: commit for commit in ("", *on_the_host)}
    unpushed = dict.fromkeys(commit for line in lines for commit in _commits_of(line) if commit not in names)
    for number, commit in enumerate(unpushed):
        names[commit] = f"{zlib.crc32(member.encode()):08x}{number:0{len(commit) - 8}x}"
    return [
        {
            **line,
            "base": names[line["base"]],
            "head": names[line["head"]],
            "commits": [names[commit] for commit in line.get("commits", ())],
            "forks": {names[commit]: files for commit, files in line.get("forks", {}).items()},
        }
        for line in lines
    ]
