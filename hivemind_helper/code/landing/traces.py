"""From a line of work's edits to the traces by which they can be recognised elsewhere. content.py reads those."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import islice, pairwise
from typing import TypeVar

from hivemind_helper.code import diffs
from hivemind_helper.code.content import ABSENT, EDGE, NEW, Content, pairs, paths_of, short_hash, squeezed, state, words
from hivemind_helper.code.diffs import Edit, FileChange
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.secret_lines import SecretLines
from hivemind_helper.code.trees import ContentOf, Trees, excluding
from hivemind_helper.plan.operation import MAX_TRACES, Trace, unpacked
from hivemind_helper.store.redaction import redact

T = TypeVar("T")
_NEW_HASHES, _OLD_HASHES, _WORD_HASHES = 8, 4, 6
_SMALL_EDIT_LINES = 3
Select = Callable[[Sequence[FileChange]], list[FileChange]]
_LATEST_TRACES = 8
_MAX_PUSHED_COMMITS = 50  # whose versions of a file vouch for its hashes


def spread(items: Sequence[T], limit: int) -> list[T]:
    """At most `limit`, evenly spaced."""
    return list(items) if len(items) <= limit else [items[number * len(items) // limit] for number in range(limit)]


def traces_of_edits(
    files: Sequence[FileChange], limit: int, key_words: Collection[str] = (), *, latest: bool
) -> list[Trace]:
    """Each file gets its turn before any gets a second. `key_words` are those that a contract's text turns on."""
    shareable = [file for file in spread(files, limit) if redact(f"{file.source} {file.path}")[1] == []]
    turns = math.ceil(limit / max(1, len(shareable)))
    found = [_remembered(file, turns, key_words) for file in shareable]
    in_turns = (each[turn] for turn in range(turns) for each in found if turn < len(each))
    return [{**trace, "latest": latest} for trace in islice(in_turns, limit)]


def traces_of(line: Line) -> list[Trace]:
    """Of all that it changes."""
    return traces_of_edits(line.files, MAX_TRACES, latest=False)


def _remembered(file: FileChange, limit: int, key_words: Collection[str]) -> list[Trace]:
    """A step changes one file of many."""
    change = file.source, file.path, file.before.text, file.after.text, repr(file.edits)
    return MEMORY.recall(("traces", change, limit, sorted(key_words)), lambda: _of_file(file, limit, key_words))


def _of_file(file: FileChange, limit: int, key_words: Collection[str]) -> list[Trace]:
    edits = [trace for edit in spread(file.edits, 3 * limit) if (trace := _of_edit(file, edit, key_words))]
    found = spread(edits, limit) or _as_a_whole(file)
    if file.source not in ("", file.path):
        # Second, so that a sample with a renamed file's old name has its new one too.
        found.insert(1, _trace(file.source, [ABSENT], _lines_or_whole(file.before, file.secrets[0])))
    return found


def _as_a_whole(file: FileChange) -> list[Trace]:
    """For one of which only the name, the spaces or repeated lines differ."""
    if not file.path:
        return []
    if file.source == file.path:
        trace = _trace(file.path, _whole(file.after, file.secrets[1]), _whole(file.before, file.secrets[0]))
    else:
        trace = _trace(file.path, _lines_or_whole(file.after, file.secrets[1]), [], [ABSENT])
    return [trace] if trace["new"] else []


def _lines_or_whole(content: Content, secret: SecretLines) -> list[str]:
    return _distinctive(content, range(len(content.lines)), secret, Content(None)) or _whole(content, secret)


def _of_edit(file: FileChange, edit: Edit, key_words: Collection[str]) -> Trace | None:
    new = _distinctive(file.after, edit.new, file.secrets[1], file.before) if file.path else []
    if not new:
        return None
    old = _distinctive(file.before, edit.old, file.secrets[0], file.after) if file.source else [ABSENT]
    replaces = any(squeezed(file.before.lines[index]) for index in edit.old)
    trace = _trace(file.path, new, old if replaces else [], [] if replaces else old[:1])
    # The words of a new file say little: whoever else makes one of that name will use them too.
    trace["words"] = _packed(_new_words(file, edit, key_words), _WORD_HASHES) if file.source else ""
    return trace


def _new_words(file: FileChange, edit: Edit, key_words: Collection[str]) -> list[str]:
    """The hashes of those that the file did not have: its key words, or else those of a small edit."""
    added = [words(file.after.lines[index]) for index in edit.new if index not in file.secrets[1]]
    if not key_words and len(added) > _SMALL_EDIT_LINES:
        return []
    named = [short_hash(word) for line in added for word in line if word.lower() in key_words]
    first = added[:_SMALL_EDIT_LINES]
    others = [pair for line in first for pair in pairs(line, " ")]
    others += [short_hash(word) for line in first for word in line if len(word) > 3]
    known = file.before.word_hashes
    return [each for each in named if each not in known] or [each for each in others if each not in known]


def _distinctive(content: Content, lines: range, secret: SecretLines, other: Content) -> list[str]:
    """The hashes of these lines that the other side lacks. Failing that, of them with their neighbours."""
    solid = [index for index in lines if squeezed(content.lines[index])]
    own = [short_hash(squeezed(content.lines[index])) for index in solid if index not in secret]
    if found := [each for each in own if each not in other.hashes]:
        return found
    above = next((i for i in range(lines.start - 1, -1, -1) if squeezed(content.lines[i])), -1)
    below = next((i for i in range(lines.stop, len(content.lines)) if squeezed(content.lines[i])), -1)
    run = [(index, squeezed(content.lines[index]) if index >= 0 else EDGE) for index in (above, *solid, below)]
    joined = [f"{one}\n{two}" for (i, one), (j, two) in pairwise(run) if i not in secret and j not in secret]
    return [each for each in map(short_hash, joined) if each not in other.hashes and each in content.hashes]


def _whole(content: Content, secret: SecretLines) -> list[str]:
    return [] if secret else [content.whole]


def _trace(path: str, new: list[str], old: list[str], gap: Sequence[str] = ()) -> Trace:
    hashes = _packed(new, _NEW_HASHES), _packed(old, _OLD_HASHES)
    return {"path": path, "new": hashes[0], "old": hashes[1], "gap": "".join(gap), "words": "", "latest": False}


def _packed(hashes: list[str], limit: int) -> str:
    return "".join(spread(list(dict.fromkeys(hashes)), limit))


def capture(work: RepoSnapshot, line: Line, select: Select = list, key_words: Collection[str] = ()) -> list[Trace]:
    """The traces of the edits that `select` picks.

    The latest get traces of their own, or merging only the earlier ones would pass for all of it.
    """
    own_base = _own_base(work, line)
    files = (select(line.since(own_base)) if own_base != line.base else []) or select(line.files)
    if not files:
        return []
    latest = traces_of_edits(
        _latest(line, select, [file.name for file in files]), _LATEST_TRACES, key_words, latest=True
    )
    whole = traces_of_edits(files, MAX_TRACES - len(latest), key_words, latest=False)
    found = [*latest, *(trace for trace in whole if {**trace, "latest": True} not in latest)]
    now, before = line.content(paths_of(found)), line.trees.at(line.base, paths_of(found))
    found = [trace for trace in found if _is_new(trace, now) and not _is_new(trace, before)]
    # After a squash the branch still differs from its base by what has long been merged.
    tips = [trunk.tip for trunk in work.trunks_of(line.branch) if trunk.tip != line.base]
    merged = [line.trees.at(tip, paths_of(found)) for tip in tips]
    return [trace for trace in found if not any(_is_new(trace, each) for each in merged)] or found


def _is_new(trace: Trace, content: ContentOf) -> bool:
    return state(trace, content(trace["path"])) == NEW


def _own_base(work: RepoSnapshot, line: Line) -> str:
    """Where it leaves the branch that it is stacked on, if there is one."""
    if line.head == line.base:
        return line.base
    trees = line.trees
    tips = {tip for name, tip in trees.refs("refs/remotes/").items() if name.partition("/")[2] != line.branch}
    tips |= set(work.branches.values())
    beneath = tips - trees.containing(line.head, tips)
    parents = [row.split()[1:] for row in trees.rev_list([line.head], [*beneath, line.base], "--parents")]
    return parents[-1][0] if parents and all(len(each) == 1 for each in parents) else line.base


def _latest(line: Line, select: Select, names: list[str]) -> list[FileChange]:
    if set(line.uncommitted).intersection(names) and (files := select(line.since(line.head))):
        return files
    if line.head == line.base:
        return []
    for last in line.trees.log("-1", "--no-merges", line.head, *excluding(line.base), "--", *names):
        if last.parents:
            return select(diffs.between(line.trees, last.parents[0], last.commit, names))
    return []


def pushed_traces(trees: Trees, traces: Sequence[Trace], base: str, pushed: str) -> list[Trace]:
    """With only the hashes that the commits from `base` to `pushed` yield too. Both must be on the host, or empty."""
    paths = paths_of(traces)
    if not (paths and pushed):
        return []
    versions = trees.versions(base, pushed, _MAX_PUSHED_COMMITS, paths)
    for commit in (base, pushed):
        for path, blob in trees.blobs(commit, paths).items():
            versions.setdefault(path, []).append(blob)
    known: dict[str, set[str]] = {}
    for path, blobs in versions.items():
        contents = filter(None, map(trees.content, set(blobs)))
        known[path] = {ABSENT}.union(*(content.hashes | content.word_hashes for content in contents))
    anywhere = set[str]().union(*known.values())  # A renamed file's old lines are under its old name.

    def only(hashes: str, allowed: set[str]) -> str:
        return "".join(each for each in unpacked(hashes) if each in allowed)

    kept: list[Trace] = [
        {
            "path": trace["path"],
            "new": only(trace["new"], known[trace["path"]]),
            "old": only(trace["old"], anywhere),
            "gap": only(trace["gap"], anywhere),
            "words": only(trace["words"], known[trace["path"]]),
            "latest": trace["latest"],
        }
        for trace in traces
        if trace["path"] in known
    ]
    return [trace for trace in kept if trace["new"] or trace["words"]]
