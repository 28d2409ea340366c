"""One name or route that two lines of work both add. Git merges the two, and one of them replaces the other.

`additions.py` says what may be one. The parsers then read the files as they are after the merge. A footprint
names nothing that is new, so both must be in reach.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from hivemind_helper.code import parsing
from hivemind_helper.code.conflicts.additions import Addition, is_read, not_inherited
from hivemind_helper.code.conflicts.rules import DUPLICATE, Finding
from hivemind_helper.code.conflicts.sides import InReach
from hivemind_helper.code.conflicts.verdict import merged_texts
from hivemind_helper.code.diffs import MAX_FILES
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.code.trees import Trees
from hivemind_helper.languages.kinds import is_source, language_of
from hivemind_helper.languages.marks import is_route, may_give_prefixes, without_parameter_names
from hivemind_helper.languages.records import Definition
from hivemind_helper.plan.text import brief
from hivemind_helper.store.redaction import redact


def with_code_in_reach(work: RepoSnapshot, ours: InReach, theirs: InReach, fork: str) -> list[Finding]:
    """`fork` is the last commit that the two have in common. Raises GitError and ParserError."""
    trees, own = work.trees, ours.additions.all
    other = theirs.additions.within({space for each in own for space in each.namespaces}) if own else []
    other = _own_part(theirs, _meeting(other, own), fork if fork in theirs.line.by_commit else "")
    own = _own_part(ours, _meeting(own, other), fork)
    if not own:
        return []

    def ask() -> list[tuple[str, str, int, str]]:
        paths = {each.path for each in (*own, *other)}
        prefixing = _with_prefixes([ours.line, theirs.line], own)
        texts = merged_texts(work, ours.line, theirs.line, paths | prefixing)
        found = []
        for group in _defined_twice(parsing.definitions(trees, ours.line.head, paths, texts)):
            our, their = (_behind(group, additions, texts) for additions in (own, other))
            # What they have twice by themselves is not ours to settle.
            before = (*ours.own.starts, theirs.line.head)
            if our and their and all(_count(trees, commit, group, [*our, *their]) < 2 for commit in before):
                # We may have a copy of theirs too, from before it was squashed.
                only_ours = next(not_inherited(trees, our, [theirs.line.head]), our[0])
                found.append((*_finding(only_ours, group[0].name),))
        return found

    states = [(each.line.state, each.own.starts) for each in (ours, theirs)]
    return [Finding(*each) for each in MEMORY.recall((work.merger.scope(work.clone), "duplicates", states), ask)]


def defined_again(work: RepoSnapshot, ours: InReach, holders: Sequence[str]) -> Iterator[tuple[str, Finding]]:
    """What the line has twice, each with the first of the `holders` that has the other. Those are commits that it has.

    Raises GitError and ParserError.
    """
    line, trees = ours.line, work.trees

    def ask() -> list[tuple[str, tuple[str, str, int, str]]]:
        repeated, found = ours.additions.repeated(), list[tuple[str, tuple[str, str, int, str]]]()
        own, paths = [each for each, _ in repeated], {path for _, paths in repeated for path in paths}
        texts = _on_disk(line, paths | _with_prefixes([line], own))
        for group in _defined_twice(parsing.definitions(trees, line.head, paths, texts)) if own else ():
            added = _behind(group, own, texts)
            if added and all(_count(trees, start, group, added) < 2 for start in ours.own.starts):
                holder = next((commit for commit in holders if _count(trees, commit, group, added) == 1), "")
                if holder and (left := _own_part(ours, added, holder)):
                    found.append((holder, (*_finding(left[0], group[0].name),)))
        return found

    question = line.state, "defined again", ours.own.starts, list(holders)
    return ((holder, Finding(*finding)) for holder, finding in MEMORY.recall(question, ask))


def _meeting(additions: Iterable[Addition], others: Iterable[Addition]) -> list[Addition]:
    """Those that may be the same as one of the others."""
    marks = defaultdict[str, set[str]](set)
    for other in others:
        for space in other.namespaces:
            marks[space].add(other.mark)

    def meets(each: Addition, space: str) -> bool:
        return any(map(each.may_be, marks[space])) if is_route(each.mark) else each.mark in marks[space]

    return [each for each in additions if any(meets(each, space) for space in each.namespaces)]


def _own_part(side: InReach, additions: list[Addition], fork: str) -> list[Addition]:
    """Without what it has from that commit, or from the branches that it is built on."""
    return list(not_inherited(side.line.trees, additions, {*side.own.starts, fork} - {"", side.base}))


def _with_prefixes(lines: Sequence[Line], additions: Iterable[Addition]) -> set[str]:
    """The changed files that may say where these routes are mounted."""
    languages, found = {language_of(each.path) for each in additions if is_route(each.mark)}, set[str]()
    for line in lines if languages else ():
        paths = [path for path in line.paths if language_of(path) in languages and is_read(path) and is_source(path)]
        content = line.content(paths[:MAX_FILES])
        found |= {path for path in paths[:MAX_FILES] if (file := content(path)) and may_give_prefixes(file.text or "")}
    return found


def _on_disk(line: Line, paths: Collection[str]) -> dict[str, str | None]:
    """Those of these files that differ from its last commit."""
    content = line.content([])
    return {path: file.text if (file := content(path)) else None for path in paths if path in line.uncommitted}


def _defined_twice(definitions: Iterable[Definition]) -> Iterable[list[Definition]]:
    groups = defaultdict[tuple[str, str], list[Definition]](list)
    for each in definitions:
        groups[each.scope, without_parameter_names(each.name)].append(each)
    return [group for group in groups.values() if group[1:]]


def _behind(group: list[Definition], additions: Iterable[Addition], texts: Mapping[str, str | None]) -> list[Addition]:
    """The additions that these definitions come from. A file that has no text was renamed by the other side."""
    return [
        each
        for each in additions
        if any(each.mark == e.mark and (each.path == e.path or texts.get(each.path, "") is None) for e in group)
    ]


def _count(trees: Trees, commit: str, group: list[Definition], additions: Iterable[Addition]) -> int:
    """How often that commit defines it, in those files."""
    paths = {*(each.path for each in group), *(each.source for each in additions if is_read(each.source))}
    name = without_parameter_names(group[0].name)
    found = [e for e in parsing.definitions(trees, commit, paths, {}) if without_parameter_names(e.name) == name]
    return max(map(len, _defined_twice(found)), default=len(found[:1]))


def _finding(addition: Addition, name: str) -> Finding:
    """Routes of several methods have one mark, so its first line may be another's."""
    line = 0 if is_route(addition.mark) and addition.lines[1:] else addition.lines[0]
    return Finding(addition.path, DUPLICATE, line, brief(redact(name)[0], 200))
