"""Names that the default branch took away before a line of work's base, and that the line brings back into use.

That is what a rebase leaves, and in a fresh clone nothing says where the branch was before.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.breaks import detect
from hivemind_helper.code.content import Content, words
from hivemind_helper.code.diffs import is_generated
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.parsing import COMMAND_SECONDS
from hivemind_helper.code.trees import MAX_PATHSPECS, is_plain
from hivemind_helper.languages.kinds import is_code, is_source
from hivemind_helper.languages.records import DEFAULT_EXPORT
from hivemind_helper.languages.text import declared, definitions_in, matchers
from hivemind_helper.store.detected import Break, Detected, last_word

_MAX_COMMITS = 500
_MAX_READINGS = 25
_ROUTE = re.compile(r"""\(\s*["'`](?:[A-Z]+ )?(/[^"'`\s]*)""")
_SQL_TAKES_AWAY = re.compile(r"(?i)\b(drop|rename)\b")
_FUNCTION = re.compile(r"(export |default |async )*(def|func|function)\b|.*=> *[{(]?$")
_GO_METHOD = re.compile(r"func \(.*?\) (\w+)")
_MEMBER = re.compile(r"(\w+)\??\s*[:(=,}]")
_BARREL = re.compile(r"(^|/)(__init__\.py|index\.[cm]?[jt]s)$")
_UNNAMED_EXPORT = re.compile(r"export default\b|export \* from.*|from \S+ import \*")
_ANY_NAME = "*"
_IMPORT = re.compile(r"(import|from)\b")


def breaks_beneath(work: RepoSnapshot, line: Line) -> tuple[list[Detected], list[Unchecked]]:
    """Git says which commits may have taken away a word of its new lines, and the parsers read only those."""
    if not (line.base and line.names):
        return [], []
    wanted, found = _new_words(line), dict[tuple[str, str], Detected]()
    history = work.trees.log(f"-{_MAX_COMMITS}", "--first-parent", line.base, "--")
    suspects = _suspects(work, line.base, wanted)

    def gone_from(before: str, paths: set[str]) -> list[Detected]:
        changes = detect.between(work, before, line.base, COMMAND_SECONDS, paths)
        return [each for each in changes if each["code"]["removed"] and _may_be_named(each["change"], wanted)]

    for entry in [entry for entry in history if entry.commit in suspects][:_MAX_READINGS]:
        before, paths = entry.parents[0], suspects[entry.commit]
        paths |= {new for old, new in work.trees.renames(before, line.base).items() if old in paths}
        gone = gone_from(before, paths)
        # The parsers were given only the files that it left. A member's type may also have moved, and taken it along.
        if arrived_in := {path for each in gone for path in _new_homes(work, before, line.base, each)} - paths:
            gone = gone_from(before, paths | arrived_in)
        for each in gone:
            found.setdefault((each["change"]["key"], each["change"]["source"]), each)
    written = work.trees.maybe("log", "--format=%at", line.head, f"^{line.base}", "--").split()
    is_older = len(history) == _MAX_COMMITS and written and min(map(int, written)) <= history[-1].time
    if len(suspects) > _MAX_READINGS or is_older or (wanted and work.trees.is_shallow):
        why = "not all of its history could be read, so a name that it removed before this branch's base may be missed"
        return list(found.values()), [Unchecked(why, work.trunk.name)]
    return list(found.values()), []


def _new_words(line: Line) -> set[str]:
    """Lowered."""
    names = [name for name in line.names if is_code(name)]
    now, before, found = line.content(names), line.trees.at(line.base, names), set[str]()
    for path in names:
        new, old = now(path), before(path)
        for text in set(new.lines if new else ()).difference(old.lines if old else ()):
            found.update(words(text.lower()))
    return found


def _may_be_named(change: Break, wanted: set[str]) -> bool:
    is_a_default = change["kind"] == "export" and DEFAULT_EXPORT in change["old"]  # Importers name that as they like.
    return is_a_default or last_word(change["key"]).lower() in wanted


def _new_homes(work: RepoSnapshot, before: str, tip: str, each: Detected) -> list[str]:
    """The files that have come to define it."""
    key, trees = each["change"]["key"], work.trees
    listing = trees.maybe("grep", "-z", "-l", "-I", "-F", "--no-textconv", "-e", last_word(key), tip, "--")
    paths = [path for row in listing.split("\0") if is_source(path := row.partition(":")[2])]
    now, then, wanted = trees.at(tip, paths), trees.at(before, paths), matchers([key])

    def defines_it(content: Content | None) -> bool:
        return bool(content and definitions_in(wanted, content.text or ""))

    return [path for path in paths if defines_it(now(path)) and not defines_it(then(path))]


def _suspects(work: RepoSnapshot, tip: str, wanted: set[str]) -> dict[str, set[str]]:
    """By commit, the files in which it takes out a declaration of one of those words, and does not put it back."""
    found = defaultdict[str, set[str]](set)
    for commit, path, hunks in _patches(work, tip):
        taken, brought = set[tuple[str, str]](), set[tuple[str, str]]()  # each name, after that of its type
        for hunk in hunks:
            head, *lines = hunk.split("\n")
            around = head.partition("@@ ")[2]  # Git names the last line above that is not indented.
            for sign, text in ((line[0], line[1:]) for line in lines if line[:1] in ("-", "+")):
                if path.endswith(".sql") and _SQL_TAKES_AWAY.search(text):  # A migration adds a line to do that.
                    taken.update(("", word) for word in words(text.lower()))
                else:
                    (taken if sign == "-" else brought).update(("", name) for name in _exports(path, text))
                    owner = "" if text[:1].isalpha() else declared(around)
                    (taken if sign == "-" else brought).update((owner, name) for name in _declares(text, around))
                around = text if text[:1].isalpha() else around
        if any(name in wanted or name.startswith(_ANY_NAME) for _, name in taken - brought):
            found[commit].add(path)
    return found


def _exports(path: str, line: str) -> list[str]:
    """Lowered: what a line may offer to importers without declaring it."""
    if unnamed := _UNNAMED_EXPORT.match(line):
        return [_ANY_NAME + unnamed[0]]
    return words(line.lower()) if _BARREL.search(path) or line.startswith("export {") else []


def _declares(line: str, around: str) -> list[str]:
    """Lowered: a route's words, or a name at the top of a file or of a type. `around` is the line that it is under."""
    text, route = line.lstrip(), _ROUTE.search(line)
    is_a_member = len(line) - len(text) <= 4 and not (_FUNCTION.match(around) or _IMPORT.match(around))
    if route:
        return words(route[1].lower())
    if _IMPORT.match(text) or not (text == line or is_a_member or text.startswith("self.")):
        return []
    name = method[1] if (method := _GO_METHOD.match(line)) else declared(line)
    members = _MEMBER.findall(text.partition("{")[2])  # of a type on one line
    return [each.lower() for each in (name, *members)]


def _patches(work: RepoSnapshot, tip: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each latest commit and source file, with the hunks of its patch."""
    steps = work.trees.steps("", tip, _MAX_COMMITS)
    paths = sorted({path for step in steps for file in step.files for path in (file.source, file.path)})
    paths = [path for path in paths if is_source(path) and is_plain(path) and not is_generated(path)]
    options = "-r", "-p", "-U0", "--no-renames", "--no-textconv", "--no-ext-diff", "--stdin"
    pairs = "".join(f"{step.commit} {earlier.commit}\n" for earlier, step in pairwise(steps))
    for start in range(0, len(paths), MAX_PATHSPECS):
        batch, commit = paths[start : start + MAX_PATHSPECS], ""
        patches = work.trees.ask("-c", "core.quotePath=false", "diff-tree", *options, "--", *batch, stdin=pairs)
        for part in re.split(r"(?m)^(?=diff --git |[0-9a-f]{40,64}$)", patches):
            header, _, body = part.partition("\n@@")
            if named := re.search(r"(?m)^(?:--- a|\+\+\+ b)/(.*?)\t?$", header):
                yield commit, named[1], body.split("\n@@")
            elif not header.startswith("diff"):
                commit = header.strip()
