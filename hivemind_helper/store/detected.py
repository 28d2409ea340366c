"""Breaking changes that were read from the code, and how they become records for hooks. All text is cleaned here."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from os.path import splitext
from typing import Any, NotRequired, TypedDict

from hivemind_helper.clone import files
from hivemind_helper.clone.globs import covers
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone
from hivemind_helper.languages.affected import query_for
from hivemind_helper.languages.kinds import queried_language_of
from hivemind_helper.languages.records import Query
from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import MAIN_WORKTREE, UNDONE_LANDINGS, Code, Trace, Verdict, unpacked, worktree_id
from hivemind_helper.plan.text import brief, clean, clean_key, clean_tie
from hivemind_helper.store.records import DETECTED, Change
from hivemind_helper.store.viewpoint import Viewpoint

FILE = "detected.json"
RECEIPTS = "receipts.json"  # this clone's verdicts, by change and worktree. No entry of the plan could carry them.
_CHECKED = "checked.json"  # the keys, by id, of what the last `check` found beyond the ledger
_MAX_RECEIPTS = 1000
_SAME_OCCASION_SECONDS = 86400
_ROUTE_PARAMETER = re.compile(r"\{\w+\}|:\w+|<[\w:]+>")
_WHY = {"abandoned": "it is no longer in that work", "reverted": "it was taken back on the default branch"}


class Break(TypedDict):
    """As a footprint has it. `kind` and `how` are those of an interface change."""

    key: str
    kind: str
    how: str
    old: str
    new: str
    now: str
    path: str
    source: str
    traces: list[Trace]


class Detected(TypedDict):
    id: str
    change: Break
    code: Code  # Its `member` may also be the author of a commit, who has no hivemind.
    made: int  # the time of its commit or footprint
    at: int  # when `landing` last changed, or an unmerged one's line of work
    users: list[list[str]]  # of our own: the member, branch and worktree of each work that uses it
    only_here: NotRequired[bool]  # The team has never had its id, which may be a hash of code that is not pushed.


class Ledger(TypedDict):
    """detected.json: the default branch has been read from `since` to `tip`."""

    since: str
    tip: str
    local: list[str]  # the same two for the clone's own default branch, while it has more
    unread: dict[str, str]  # for each file that does not parse there, the last commit at which it did
    changes: list[Detected]


def id_of(change: Break) -> str:
    """The same on a branch and once merged, whoever reads it."""
    parts = [change["key"], change["path"], change["old"], change["new"]]
    parts += [change["source"]] if change["kind"] == "export" else []  # Several modules may lose it to one.
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def code_of(change: Break, member: str) -> Code:
    """As far as the change itself says."""
    is_gone = change["how"] in ("removed", "renamed")
    return {
        "landing": "unmerged",
        "member": member,
        "worktree": "",
        "branch": "",
        "place": "host",
        "base": "",
        "head": "",
        "commit": "",
        "traces": change["traces"],
        "removed": [change["key"]] if is_gone else [],
        "added": [change["now"]] if change["now"] else [],
        "retyped": [] if is_gone else [change["key"]],
    }


def read_ledger(clone: Clone) -> Ledger:
    """An empty one if the file is damaged."""
    stored = files.read_json(clone.path(FILE))
    with suppress(KeyError, TypeError, AttributeError):
        changes: Any = [each if "code" in each else _upgraded(each, stored["since"]) for each in stored["changes"]]
        if all(e.keys() >= Detected.__required_keys__ and e["code"].keys() >= Code.__required_keys__ for e in changes):
            since, tip, local = stored["since"], stored["tip"], stored.get("local", [])
            return Ledger(since=since, tip=tip, local=local, unread=stored["unread"], changes=changes)
    return Ledger(since="", tip="", local=[], unread={}, changes=[])


def _upgraded(old: dict[str, Any], since: str) -> dict[str, Any]:
    """Earlier releases kept a few fields of `code` beside the others, and no base."""
    code = {**code_of(old["change"], old["by"]), "base": since}
    code |= {name: old[name] for name in ("branch", "place", "landing", "commit")}
    if old["is_foreign"]:
        code |= {"traces": [], "elsewhere": old.get("elsewhere") or f"of {old['by']}"}
    return {"code": code} | {name: old[name] for name in ("id", "change", "made", "at", "users")}


def stamps(clone: Clone) -> list[float]:
    return [files.modified(clone.path(name)) for name in (FILE, RECEIPTS)]


def note_checked(clone: Clone, changes: Sequence[Detected]) -> None:
    """So that a receipt can be given for them."""
    if (keys := {each["id"]: each["change"]["key"] for each in changes}) != files.read_json(clone.path(_CHECKED)):
        files.write_json(clone.path(_CHECKED), keys)


def ids_of(clone: Clone, key: str) -> list[str]:
    """Of the changes with this key."""
    keys = files.read_json(clone.path(_CHECKED)) | {e["id"]: e["change"]["key"] for e in read_ledger(clone)["changes"]}
    return [id_ for id_, each in keys.items() if key in (each, clean_key(str(each)))]


def give_receipts(clone: Clone, ids: Sequence[str], verdict: Verdict | None) -> None:
    """They speak for this worktree alone. With no verdict, they are taken back."""
    giver = f" {worktree_id(clone.as_a_writer)}" if clone.as_a_writer else ""
    receipts = files.read_json(clone.path(RECEIPTS)) | {id_ + giver: verdict for id_ in ids}
    files.write_json(clone.path(RECEIPTS), dict([each for each in receipts.items() if each[1]][-_MAX_RECEIPTS:]))


def _receipts(clone: Clone) -> dict[str, dict[str, Verdict]]:
    """By change, and then by the id of the worktree."""
    found: dict[str, dict[str, Verdict]] = {}
    for name, verdict in files.read_json(clone.path(RECEIPTS)).items():
        id_, _, giver = name.partition(" ")
        found.setdefault(id_, {})[giver or MAIN_WORKTREE] = verdict
    return found


def records(
    viewpoint: Viewpoint, changes: Sequence[Detected], published: Sequence[Change], contracts: Sequence[Entry]
) -> list[Change]:
    """One that has also been published is left to its contract, and stays only so that its author hears of uses."""
    receipts, result = _receipts(viewpoint.clone), []
    texts = [(entry, " ".join([entry.key, *entry.symbols, entry.text]).lower()) for entry in contracts]
    for each in changes:
        name = last_word(each["change"]["key"]).lower()
        described = [entry for entry, text in texts if name in text and _describes(entry, each["change"])]
        keys = {clean_key(entry.key) for entry in described}
        is_published = any(_announces(record, each, keys) for record in published)
        if each["users"] or not is_published:
            stands = each["code"]["landing"] not in UNDONE_LANDINGS and not is_published
            outdated = [entry for entry in described if stands and _is_behind(entry, each)]
            seen: Detected = {**each, "code": viewpoint.placed(each["code"])}
            result.append(_record(seen, is_published, outdated, receipts.get(each["id"], {})))
    return result


def _record(each: Detected, is_published: bool, outdated: list[Entry], verdicts: dict[str, Verdict]) -> Change:
    change, by = each["change"], brief(each["code"]["member"], 100)
    key, code = clean_key(change["key"]), each["code"] | {"member": by}
    removed, added, reshaped = ([*map(clean_key, names)] for names in (code["removed"], code["added"], code["retyped"]))
    if code["landing"] in UNDONE_LANDINGS or is_published:
        removed, reshaped = added if code["landing"] == "reverted" else [], []
    return {
        "id": each["id"],
        "kind": DETECTED,
        "key": key,
        "by": by,
        "worktree": brief(code["worktree"], 200),
        "at": each["at"],
        "breaking": True,
        "inferred": False,
        "branch": "",
        "text": brief(change["new"], 300),
        "was": brief(change["old"], 300),
        "origin": "",
        "code": clean_tie(code),
        "symbols": [key],
        "removed": removed,
        "added": added,
        "reshaped": reshaped,
        "paths": [],
        "verdicts": verdicts,
        "withdrawn": _WHY.get(code["landing"] or "", ""),
        "withdrawn_by": None,
        "stands": brief(change["old"], 300),
        "dependants": [],
        "detection": {
            "kind": change["kind"],
            "how": change["how"],
            "path": clean(change["path"]),
            "source": clean(change["source"]),
            "hint": _hint(change),
            "users": [[brief(name, 100) for name in (*user, "")[:3]] for user in each["users"]],
            "outdates": {clean_key(entry.key): [*entry.writer] for entry in outdated[:5]},
        },
    }


def _hint(change: Break) -> str | None:
    """A word without which a file's text is not taken to use it. None where only a parser can tell."""
    if change["kind"] in ("route", "variable"):
        return ""
    query = query_for(change["key"], change["kind"], change["how"], change["old"], change["new"], change["source"])
    if query != Query(change["key"], change["source"]):  # It breaks only some of the lines that have the name.
        return None
    if owner := change["key"].rpartition(".")[0]:
        return owner.rpartition(".")[2].lower().removesuffix("s")
    if queried_language_of(change["source"]):  # Its importers need not name its file.
        return change["key"].lower()
    *_, folder, name = ["", *change["source"].lower().split("/")]
    module, ending = splitext(name)
    return folder if ending == ".go" or module in ("index", "__init__") else module


def last_word(key: str) -> str:
    return ["", *_words(_ROUTE_PARAMETER.sub("", key))][-1]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _plain(symbol: str) -> str:
    """A route's parameters go by many names."""
    return _ROUTE_PARAMETER.sub("{}", symbol).removesuffix("()").rstrip("/").lower()


def _describes(entry: Entry, change: Break) -> bool:
    """Whether this contract is about the name that has changed."""
    if change["kind"] == "export" and change["new"]:  # It is what it was, in another place.
        return False
    key, (owner, _, member) = change["key"], change["key"].rpartition(".")
    symbols = {*map(_plain, [entry.key, *symbols_of(entry.key, entry.symbols)])}
    in_its_files = any(covers(pattern, path) for pattern in entry.paths for path in (change["source"], change["path"]))
    if change["kind"] == "route":
        return _plain(key) in symbols or bool(re.search(rf"{re.escape(_plain(key))}(?![\w/{{-])", _plain(entry.text)))
    words = _words(entry.text)
    if _plain(key) in symbols or (member in words and _plain(owner) in symbols):
        return True
    return member in words and (owner in words if owner else in_its_files or change["kind"] == "variable")


def _is_behind(entry: Entry, each: Detected) -> bool:
    """Whether its text is out of date. Not if it was written since, or gives the new shape as an agreed design does."""
    change = each["change"]
    gained = {*_words(change["new"].lower())} - {*_words(change["old"].lower())}
    return entry.updated < each["made"] + 1 and not (gained and gained <= {*_words(entry.text.lower())})


def _announces(record: Change, each: Detected, describing: set[str]) -> bool:
    """Whether this published break is the same change."""
    change, code, tie = each["change"], each["code"], record["code"]
    names = {*map(_plain, [*record["symbols"], *record["removed"], *record["reshaped"]])}
    names |= {*map(_plain, [*tie["removed"], *tie["retyped"]])} if tie else set()
    is_named = record["key"] in describing or _plain(change["key"]) in names
    if not record["breaking"] or not (is_named or _plain(change["key"].rpartition(".")[0]) in names):
        return False
    if tie is None:
        is_same_occasion = abs(record["at"] - each["made"]) < _SAME_OCCASION_SECONDS
        return is_named and is_same_occasion and record["by"] == code["member"]
    if record["withdrawn"] and code["landing"] not in UNDONE_LANDINGS:
        return False
    listed = change["key"] in tie["removed"] or change["key"] in tie["retyped"]
    is_same_line = line_id(tie["branch"], tie["worktree"]) == line_id(code["branch"], code["worktree"])
    is_same_work = is_same_line and (tie["member"], tie["landing"]) == (code["member"], "unmerged")
    hashes = [{h for trace in traces for h in unpacked(trace["new"])} for traces in (tie["traces"], change["traces"])]
    is_same_code = is_same_work or bool(hashes[0] & hashes[1])
    # A contract that lists what its code takes away and retypes says nothing of any other member.
    return change["key"] in tie["removed"] or (is_same_code and (listed or not (tie["removed"] or tie["retyped"])))
