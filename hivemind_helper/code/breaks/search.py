"""Preparing what hooks know of each worktree: above all, where the parsers find it using the followed changes."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from hivemind_helper.clone import files
from hivemind_helper.clone.heads import is_rewound
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import KEEP_SECONDS, LIVE_SECONDS, Session, recent_sessions
from hivemind_helper.clone.stamps import CHECKOUTS, head_stamp
from hivemind_helper.code import parsing
from hivemind_helper.code.breaks import merged_files
from hivemind_helper.code.breaks.impact import (
    ANY_FROM_OUTSIDE,
    UNMERGED,
    CheckoutView,
    guessed_uses,
    query_name,
    read_source,
)
from hivemind_helper.code.checkouts import NOTHING_SEEN, Checkout, Parsed, read_checkout
from hivemind_helper.code.content import Content, short_hash, squeezed
from hivemind_helper.code.diffs import MAX_FILES
from hivemind_helper.code.landing.contracts import Contract, own_edits
from hivemind_helper.code.landing.locate import is_borrowed
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.ownership import OwnPart, own_part
from hivemind_helper.code.parsing import BACKGROUND_SECONDS, COMMAND_SECONDS
from hivemind_helper.languages.affected import query_for
from hivemind_helper.languages.records import Query, Use
from hivemind_helper.languages.text import FieldMatcher, definitions_in, matchers, parse_symbol, symbols_of, uses_in
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.text import clean_key
from hivemind_helper.store.records import Change, Detection, is_current
from hivemind_helper.store.redaction import redact

_MAX_USES = 100  # that are kept of one symbol in one file
_MAX_FILES = 500
_CONTRACT_SECONDS = 1.0
_TURN_SECONDS = 3600


def squashed(text: str) -> str:
    """Code may spell a name in its own case."""
    return text.lower().replace("_", "").replace("-", "")


def may_use(key: str, squashed_text: str) -> bool:
    """A cheap test, before a process is started."""
    matcher = parse_symbol(key)
    if isinstance(matcher, FieldMatcher):
        # Kotlin reads `getTotal` as `total`, and Ruby calls `total=` as `total =`.
        return squashed(re.sub(r"^(get|set|is)(?=[A-Z])|=$", "", matcher.field)) in squashed_text
    return squashed(key if key.isidentifier() else matcher.needle) in squashed_text


def _texts(line: Line, paths: Sequence[str]) -> dict[str, str]:
    content = line.content(paths)
    return {path: found.text for path in paths if (found := content(path)) and found.text}


def uses_on(line: Line, queries: Iterable[Query]) -> dict[Query, list[Use]]:
    """In the files that it changes."""
    return _find(line, queries, _texts(line, line.names), BACKGROUND_SECONDS)


def uses_anywhere(line: Line, queries: Iterable[Query]) -> dict[Query, list[Use]]:
    """Also in the files that it leaves alone. Only those that have a name's last word are parsed."""
    queries = list(queries)
    words = [f"-e{word}" for query in queries for word in re.findall(r"\w+", re.sub(r"{\w*}", "", query.key))[-1:]]
    found = line.trees.maybe("grep", "-lzFI", *words, line.head, "--") if words and line.head else ""
    paths = [each.partition(":")[2] for each in found.split("\0") if each][:_MAX_FILES]
    return _find(line, queries, _texts(line, list(dict.fromkeys([*line.names, *paths]))), BACKGROUND_SECONDS)


def _find(line: Line, queries: Iterable[Query], texts: dict[str, str], seconds: int) -> dict[Query, list[Use]]:
    whole = squashed("\n".join(texts.values()))

    def is_worth_asking(query: Query) -> bool:
        has_no_name_to_find = query.lacking or query.imported_as == "default" or query.key.endswith(".modelValue")
        return bool(texts) if has_no_name_to_find else may_use(query.key, whole)

    asked = list(filter(is_worth_asking, dict.fromkeys(queries)))
    return dict(zip(asked, parsing.uses(line, asked, list(texts), seconds) if asked else [], strict=True))


def _prepare_uses(line: Line, own: OwnPart, view: CheckoutView, paths: Sequence[str], seconds: int) -> Parsed:
    """Where the parsers fail, the text decides."""
    changes = [change for change in view.changes if _may_matter(change, view)]
    wanted = {query_name(change, symbol): (change, symbol) for change in changes for symbol in _symbols(change)}
    queries = {name: query_of(line.root, *pair) for name, pair in wanted.items()}
    texts = _texts(line, paths) if queries else {}
    try:
        found = _find(line, queries.values(), texts, seconds)
    except parsing.ParserError:
        found = {queries[name]: _guessed(*pair, texts) for name, pair in wanted.items()}
    found = {query: _without_inherited(line, own, uses, texts) for query, uses in found.items()}
    return {name: _verdicts(query, found[query], texts) if query in found else {} for name, query in queries.items()}


def _without_inherited(line: Line, own: OwnPart, uses: list[Use], texts: dict[str, str]) -> list[Use]:
    """Lines that a branch beneath it has added are for that branch's author to adapt."""
    if not (uses and own.starts[1:]):
        return uses
    at_the_base, *beneath = (line.trees.at(commit, [use.path for use in uses]) for commit in own.starts)

    def is_in(content: Content | None, use: Use) -> bool:
        return content is not None and texts[use.path].split("\n")[use.line - 1] in content.lines

    return [
        use for use in uses if is_in(at_the_base(use.path), use) or not any(is_in(at(use.path), use) for at in beneath)
    ]


def _likeliest_first(line: Line, names: list[str], view: CheckoutView) -> list[str]:
    """For more files than can be followed: first those that mention a name at stake."""
    symbols = {symbol for change in view.changes if _may_matter(change, view) for symbol in _symbols(change)}

    def mentions_one(path: str) -> bool:
        text = squashed(read_source(line.root, path))
        return any(may_use(symbol, text) for symbol in symbols)

    return sorted(names, key=lambda path: not mentions_one(path)) if symbols else names


def _may_matter(change: Change, view: CheckoutView) -> bool:
    is_our_own = view.is_own(change) and not change["withdrawn"]
    return change["kind"] != "task" and not is_our_own and (change["breaking"] or is_current(change, time.time()))


def _guessed(change: Change, symbol: str, texts: dict[str, str]) -> list[Use]:
    return [Use(path, n) for path, text in texts.items() for n in guessed_uses(change, [symbol], path, text)]


def _symbols(change: Change) -> Iterable[str]:
    return filter(None, (*change["symbols"], *change["removed"], *change["reshaped"], *change["added"]))


def query_of(root: str, change: Change, symbol: str) -> Query:
    if detection := change.get("detection"):
        home = _defining_file(root, symbol, detection)
        return query_for(symbol, detection["kind"], detection["how"], change["was"], change["text"], home)
    return Query(symbol)


def _defining_file(root: str, key: str, detection: Detection) -> str:
    """The new one if this checkout has the move. An import of a name that is gone still leads to the old one."""
    source, path = detection["source"], detection["path"]
    if source == path or ("." not in key and detection["how"] in ("removed", "renamed")):
        return source
    owner = matchers([key.partition(".")[0]])
    is_still_there = os.path.exists(f"{root}/{source}") and not definitions_in(owner, read_source(root, path))
    return source if is_still_there else path


def _verdicts(query: Query, uses: list[Use], texts: dict[str, str]) -> dict[str, list[tuple[int, str]]]:
    """With the lines that only look like uses, so that a hook passes them over when the file has been edited."""
    wanted, result = matchers([query.key]), {}
    for path, text in texts.items():
        lines, numbers = text.split("\n"), [use.line for use in uses if use.path == path]
        alike = [number for number in uses_in(wanted, path, text) if number not in numbers]
        kept = [number for number in [*numbers[:_MAX_USES], *alike[:_MAX_USES]] if number <= len(lines)]
        if kept:
            result[path] = [(n if n in numbers else 0, short_hash(squeezed(lines[n - 1]))) for n in kept]
    return result


def standpoint(
    work: RepoSnapshot, checkout: Clone, written: list[str], changes: list[Change], *, limit: int | None = None
) -> CheckoutView:
    """As a hook has it, but of this very moment. The daemon reads only `limit` files."""
    stamp, line, before = head_stamp(checkout), work.in_worktree(checkout), read_checkout(checkout)
    view = CheckoutView(checkout, work.store.member, written, changes, limited=limit is not None)
    merges = {r["id"]: r["code"]["commit"] for r in view.changes if r["code"] and r["code"]["landing"] == "merged"}
    contained = work.trees.ancestors_of([line.head], merges.values())
    # Where its branch was made: a rebase moves its base, but not that.
    from_the_start = work.trees.ancestors_of(line.earlier_heads[-1:], contained) if contained else set()
    own = own_part(work, line)
    # An agent that reviews a branch has nothing to adapt there. `check` speaks for the branch, whoever runs it.
    names = [] if limit and is_borrowed(work, line) else [name for name in line.names if name in own.paths]
    names = _likeliest_first(line, names, view)[:limit] if limit and names[limit:] else names
    names.sort(key=lambda name: name not in line.uncommitted)
    merged = dict[str, list[str]]()
    if work.is_where_work_meets(line):
        uncommitted = work.without_local_merges(line).names
        merged = merged_files.by_change(work, line, view.changes, before["merged_files"])
        merged[ANY_FROM_OUTSIDE] = [name for name in names if name not in uncommitted]
        names = [name for name in names if name in uncommitted]
    parsed = _times(checkout, list(dict.fromkeys(chain(written, names, *merged.values()))))
    view.checkout = NOTHING_SEEN | {
        "stamp": stamp,
        "branch": redact(line.branch)[0],
        "files": _times(checkout, names),
        "merged_files": merged,
        "contains": [id_ for id_, commit in merges.items() if commit in contained],
        "began_with": [id_ for id_, commit in merges.items() if commit in from_the_start],
        "uses": _prepare_uses(line, own, view, list(parsed), COMMAND_SECONDS if limit is None else BACKGROUND_SECONDS),
        "parsed": parsed,
    }
    view.checkout["older_uses"] = _older_uses(view, before)
    return view


def _older_uses(view: CheckoutView, before: Checkout) -> dict[str, list[str]]:
    """A file that comes to use a new shape once that is here was written for it."""
    is_at_rest, found = not is_rewound(view.clone), {}
    known = before["older_uses"] if before["branch"] == view.checkout["branch"] or not is_at_rest else {}
    for change in view.changes:
        if "detection" in change and change["reshaped"] and not view.is_own(change):
            if change["id"] in known:
                found[change["id"]] = known[change["id"]]
            elif is_at_rest and view.is_here(change):
                found[change["id"]] = _files_using(view, change)
    return found


def _files_using(view: CheckoutView, change: Change) -> list[str]:
    return sorted({place.path for place in view.uses(change)})


def prepare_checkouts(work: RepoSnapshot, checkouts: list[Clone], changes: list[Change]) -> None:
    path, names = work.clone.path(CHECKOUTS), {each.worktree for each in work.worktrees}
    live = [session for session, _ in recent_sessions(work.clone, LIVE_SECONDS)]
    contracts = work.store.read(lambda plan: plan.open_entries("contract"))
    seen = {each.worktree: _seen(work, each, changes, live, contracts) for each in checkouts}
    before = files.read_json(path)
    if (after := {name: each for name, each in before.items() if name in names} | seen) != before:
        files.write_json(path, after)


def _seen(
    work: RepoSnapshot, checkout: Clone, changes: list[Change], live: list[Session], in_the_plan: list[Entry]
) -> Checkout:
    sessions = [each for each in live if each.worktree == checkout.worktree]
    line = work.in_worktree(checkout)
    written = line.handwritten(list(dict.fromkeys(path for each in sessions for path in each.touched_on(line.branch))))
    view = standpoint(work, checkout, written[-_MAX_FILES:], changes, limit=_MAX_FILES)
    line = _with_recent_pushes(work, line)
    used = _names_used(view)
    return view.checkout | {
        "used": sorted({name for name, _ in used}),
        "used_of_teammates": sorted({name for name, member in used if member != view.member}),
        "contracts": _contracts_changed(line, in_the_plan) if line.names else {},
        "examined": _times(checkout, line.names[:MAX_FILES]),
        "using": _using(work, view),
    }


def _names_used(view: CheckoutView) -> set[tuple[str, str]]:
    """Each with the author of its change. Until the merge they are to hear of it; after it, the dashboard shows it."""
    names: set[tuple[str, str]] = set()
    for change in view.changes:
        if not (code := change["code"]) or view.is_own(change):
            continue
        is_only_on_a_fork = code.get("on_fork") and code["place"] == "host"  # which not everyone may read
        is_unmerged = code["landing"] == "unmerged" and not is_only_on_a_fork
        is_on_the_host = code["landing"] == "merged" and "merged_here_at" not in code
        if is_unmerged or (is_on_the_host and change["breaking"]):
            used = {(name, code["member"]) for name in view.names_at_stake(change) if view.scan.uses([name], change)}
            if used and (not view.is_here(change) if is_unmerged else view.uses(change)):
                names |= used
    return names


def _times(checkout: Clone, paths: list[str]) -> dict[str, float]:
    return {path: files.modified(f"{checkout.root}/{path}") for path in paths}


def _with_recent_pushes(work: RepoSnapshot, line: Line) -> Line:
    """A turn that pushes straight to the default branch leaves nothing in its line of work."""
    if not line.base or line.branch != work.trunk.branch:
        return line
    log, since = line.trees.log("-5", "--first-parent", line.base, "--"), time.time() - _TURN_SECONDS
    own = list(takewhile(lambda entry: entry.time >= since and work.store.is_user(entry.author), log))
    return replace(line, base=own[-1].parents[0]) if own and own[-1].parents else line


def _contracts_changed(line: Line, contracts: list[Entry]) -> dict[str, list[str]]:
    found, deadline = {}, time.thread_time() + _CONTRACT_SECONDS
    for entry in reversed(contracts):
        if time.thread_time() > deadline:
            break
        contract = Contract(symbols_of(entry.key, entry.symbols), entry.paths)
        if not entry.elsewhere and (own := own_edits(contract, line.files)):
            lines = [file.after.lines[index] for file in own for edit in file.edits for index in edit.new]
            taken = sum(len(edit.old) for file in own for edit in file.edits)
            found[clean_key(entry.key)] = [short_hash(repr((lines, taken))), *(file.name for file in own)]
    return found


def _using(work: RepoSnapshot, view: CheckoutView) -> dict[str, list[str]]:
    """The files that use each published change's removed names. One that has none left is due a receipt."""
    before = read_checkout(view.clone)
    published = [change for change in view.changes if "detection" not in change]
    wanted = [r for r in published if r["removed"] and not (view.verdict(r) or r["withdrawn"] or view.is_own(r))]
    if not wanted or is_rewound(view.clone):  # In the middle of a rebase, the uses are only out of sight.
        return before["using"] if wanted else {}
    used = dict(before["using"]) if before["branch"] == view.checkout["branch"] else {}
    for session, _ in recent_sessions(view.clone, KEEP_SECONDS):
        for id_, branch in session.using.items():
            if (session.worktree, branch) == (view.clone.worktree, view.branch):
                used[id_] = list(dict.fromkeys([*used.get(id_, []), *session.touched]))
    # A file that has left the line of work, by being merged, may still use it.
    view.look_at(list(dict.fromkeys(path for paths in used.values() for path in paths)))
    using = {}
    for change in wanted:
        id_, paths = change["id"], _files_using(view, change)
        if paths:
            using[id_] = paths
        elif id_ in used and view.stage(change) == UNMERGED:
            using[id_] = used[id_] or ["."]  # There is nothing to have adapted to yet.
        elif id_ in used:
            using[id_] = _stashed(work, used[id_])
    return using


def _stashed(work: RepoSnapshot, paths: list[str]) -> list[str]:
    """Stash, pull and pop is routine, and adapts nothing."""
    names = work.trees.maybe("stash", "show", "--include-untracked", "--name-only", "-z").split("\0")
    return [path for path in paths if path in names]
