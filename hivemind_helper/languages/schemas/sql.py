"""SQL: which statements make up a schema before and after. A folder of migrations is one schema, any other file too."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy

from hivemind_helper.languages.compare.project import FilePair, Files, ParsedFile, Reading
from hivemind_helper.languages.kinds import kind_of
from hivemind_helper.languages.limits import Unreadable, check_limits, is_emptied, text_at
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas.tables import FileLine, Schema, Statement, check

MAX_STATEMENT_CHARACTERS = 60_000  # of what defines tables in one changed file: the parser is slow
_NUMBERED = re.compile(r"[Vv]?\d")
_DOWN = re.compile(r"(?im)^--\s*(\+goose down|\+migrate down|migrate:down)\b[\s\S]*?(?=^--.*\bup\s*$|\Z)")
_TOKEN = re.compile(
    r"""(?P<comment>--.*|^\#.*|/\*[\s\S]*?(?:\*/|\Z))|(?P<end>;)|(?P<quote>\$\w*\$)[\s\S]*?(?:(?P=quote)|\Z)
    |'(?:[^'\\]|\\[^']|\\(?='[,;)\s])|\\')*'|"[^"]*"|`[^`]*`|[^-/;$'"`\#]+|[\s\S]""",
    re.VERBOSE | re.MULTILINE,
)
_NAME = r"""(?:[\w"`]+\.)?["`\[]?(\w+)"""
_SUBJECT = re.compile(
    rf"(?i)(?:create|alter|drop|rename)\s+(?:unlogged\s+)?(?:table|type)\s+(?:if\s+(?:not\s+)?exists\s+)?(?:only\s+)?{_NAME}"
)
_OTHERS = re.compile(rf"(?i)(?:\bto\s+|\brename\s+as\s+|,\s*){_NAME}")


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    reading, schemas = Reading([], []), defaultdict(list)
    for source, path in files:
        schemas[_folder(path or source) or path or source].append((source, path))
    for pairs in schemas.values():
        readable = [pair for pair in pairs if _is_readable(before, after, *pair)]
        reading.unread.extend(pair for pair in pairs if pair not in readable)
        if readable:
            reading.pairs.append(_schemas(before, after, readable, [pair for pair in pairs if pair not in readable]))
    return reading


def _folder(path: str) -> str:
    """That of its migrations, with a slash. Nothing if it is not one."""
    *folders, name = path.split("/")
    if folders and _NUMBERED.match(folders[-1]):
        return posixpath.join(".", *folders[:-1], "")
    return posixpath.join(".", *folders, "") if _NUMBERED.match(name) else ""


def _in_order(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path))


def _statements(path: str, text: str) -> Iterator[Statement]:
    """Those about tables and types, cut out here so that data and procedures never reach the parser."""
    text = _DOWN.sub(lambda match: "\n" * match[0].count("\n"), text)
    pieces, line = list[str](), 1
    for token in _TOKEN.finditer(f"{text}\n;"):
        if not token["end"]:
            pieces.append("\n" * token[0].count("\n") or " " if token["comment"] else token[0])
            continue
        whole, pieces = "".join(pieces), []
        if subject := _SUBJECT.match(body := whole.strip()):
            has_others = re.match(r"(?i)drop|rename|.*\brename\s+(to|as)\b", body, re.DOTALL)
            names = [subject[1], *(_OTHERS.findall(body) if has_others else [])]
            start = line + whole[: whole.index(body)].count("\n")
            yield Statement(body, frozenset(name.lower() for name in names), FileLine(path, start))
        line += whole.count("\n")


def _of_file(snapshot: Snapshot, path: str) -> list[Statement]:
    return list(_statements(path, text_at(snapshot, path) or ""))


def _is_readable(before: Snapshot, after: Snapshot, source: str, path: str) -> bool:
    """A statement that is rejected on both sides is taken for a dialect which the parser does not know."""
    try:
        check_limits(text_at(before, source) or "")
        check_limits(text_at(after, path) or "")
        old, new = ({each.text for each in side} for side in (_of_file(before, source), _of_file(after, path)))
        if sum(map(len, old ^ new)) > MAX_STATEMENT_CHARACTERS:
            return False
        for text in old ^ new:
            check(text)
        return not is_emptied(before, after, source, path)
    except Unreadable:
        return False


def _history(snapshot: Snapshot, paths: Iterable[str], names: set[str]) -> list[Statement]:
    """The statements that made these tables what they are, under whatever names they had."""
    found, wanted = [], set(names)
    for path in reversed(_in_order(paths)):
        with suppress(Unreadable):
            text = text_at(snapshot, path) or ""
            lowered = text.lower()
            for statement in reversed(list(_statements(path, text))) if any(n in lowered for n in wanted) else ():
                if statement.names & wanted:
                    found.append(statement)
                    wanted |= statement.names
                    if re.match(r"(?i)create\s+\w+\s+(?!if\s)", statement.text):  # Nothing earlier matters.
                        wanted -= statement.names
    return found[::-1]


def _schemas(before: Snapshot, after: Snapshot, files: Files, unread: Files) -> FilePair:
    """Before and after, with only the tables that the changed statements touch."""
    sources, paths = ({path for path in side if path} for side in zip(*files, strict=True))
    old = [each for source in _in_order(sources) for each in _of_file(before, source)]
    new = [each for path in _in_order(paths) for each in _of_file(after, path)]
    differing = {each.text for each in old} ^ {each.text for each in new}
    names = {name for each in old + new if each.text in differing for name in each.names}
    names -= {name for _, path in unread for name in _mentioned(after, path, names)}
    folders = {_folder(path) for path in sources | paths} - {""}
    changed = {path for pair in (*files, *unread) for path in pair}
    listed = before.paths if folders and names else ()
    kept = {p for p in listed if p.endswith(".sql") and kind_of(p) and _folder(p) in folders and p not in changed}
    was, now = Schema(), Schema()
    for statement in _history(before, kept | sources, names):
        was.apply(statement)
    # New migrations run last, whatever their numbers. If old ones were edited, all of them run anew.
    if sources:
        statements = _history(after, kept | paths, names)
    else:
        now, statements = deepcopy(was), [each for each in new if each.names & names]
    for statement in statements:
        now.apply(statement, was if statement.text in differing else None)
    tables = was.declarations(names, changed)
    for statement in (each for each in new if each.text in differing):
        here = statement.place.path
        for table in (tables[name] for name in statement.names & tables.keys()):
            for each in (table, *table.members.values()):
                each.removed_in = here if each.name in statement.text else each.removed_in or here
    source, path = (max(side, default="") for side in (sources, paths))
    return FilePair(ParsedFile(tables, path=source), ParsedFile(now.declarations(names, changed), path=path))


def _mentioned(snapshot: Snapshot, path: str, names: set[str]) -> set[str]:
    with suppress(Unreadable):
        return names.intersection(re.findall(r"\w+", (text_at(snapshot, path) or "").lower()))
    return names
