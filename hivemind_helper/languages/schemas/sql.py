"""SQL: which statements make up a schema before and after. A folder of migrations is one schema, any other file too."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy

from hivemind_helper.languages.compare.project import FilePair, Files, ParsedFile, Reading
from hivemind_helper.languages.limits import Unreadable, check_limits, text_at
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas import prisma_maps, way_back
from hivemind_helper.languages.schemas.migrations import Migrations
from hivemind_helper.languages.schemas.statements import Statement, check, statements
from hivemind_helper.languages.schemas.tables import Schema

MAX_STATEMENT_CHARACTERS = 60_000  # of what defines tables in one changed file: the parser is slow
_CREATES_ANEW = re.compile(r"(?i)create\s+\w+\s+(?!if\s)")
_MAKES_OR_RENAMES_A_TYPE = re.compile(r"(?i)\b(create\s+type|alter\s+type\s+\S+\s+(rename\s+to|set\s+schema))\b")


def read(before: Snapshot, after: Snapshot, files: Files) -> Reading:
    reading, schemas = Reading([], []), defaultdict(list)
    old, new = Migrations(before), Migrations(after)
    for pair in files:
        source, path = (path if side.goes_forward(path) else "" for side, path in zip((old, new), pair, strict=True))
        if source or path:
            schemas[(new.folder(path) if path else old.folder(source)) or path or source].append((source, path))
    for pairs in schemas.values():
        unread = [pair for pair in pairs if not _is_readable(before, after, *pair)]
        reading.unread.extend(unread)
        if readable := [pair for pair in pairs if pair not in unread]:
            reading.pairs.append(_schemas(old, new, readable, unread))
    _keep_squashed_tables(reading, new)
    prisma_maps.follow_renames(before, after, reading.pairs)
    return reading


def _of_file(migrations: Migrations, path: str) -> list[Statement]:
    """Outside migrations, a script that drops a table which it never makes only resets a database."""
    found = list(statements(path, text_at(migrations.snapshot, path) or ""))
    if migrations.folder(path) or way_back.is_among_migrations(path):
        return found
    made = {name for each in found if not _is_drop(each) for name in each.names}
    return [each for each in found if not _is_drop(each) or each.names & made]


def _is_drop(statement: Statement) -> bool:
    return statement.text[:4].lower() == "drop"


def _is_readable(before: Snapshot, after: Snapshot, source: str, path: str) -> bool:
    """A statement that is rejected on both sides is taken for a dialect which the parser does not know."""
    try:
        texts = text_at(before, source) or "", text_at(after, path) or ""
        for text in texts:
            check_limits(text)
        old, new = ({each.text for each in statements(path, text)} for text in texts)
        has_colour_codes = "\x1b[" in texts[1] and "\x1b[" not in texts[0]  # They would hide a statement's first word.
        if has_colour_codes or sum(map(len, old ^ new)) > MAX_STATEMENT_CHARACTERS:
            return False
        for text in old ^ new:
            check(text)
        return True
    except Unreadable:
        return False


def _history(migrations: Migrations, paths: Iterable[str], names: set[str]) -> list[Statement]:
    """The statements that made these tables what they are, under whatever names they had, and their types."""
    found, wanted = [], set(names)
    for path in reversed(migrations.in_order(paths)) if names else ():
        with suppress(Unreadable):
            text = (text_at(migrations.snapshot, path) or "").lower()
            if not (any(name.rpartition(".")[2] in text for name in wanted) or _MAKES_OR_RENAMES_A_TYPE.search(text)):
                continue
            for statement in reversed(_of_file(migrations, path)):
                creates = statement.text[:6].lower() == "create"
                if wanted & ({statement.subject.lower()} if creates else statement.names):
                    found.append(statement)
                    wanted |= statement.names
                    if _CREATES_ANEW.match(statement.text):  # Nothing earlier matters.
                        wanted.remove(statement.subject.lower())
                elif _MAKES_OR_RENAMES_A_TYPE.match(statement.text):
                    found.append(statement)
    return found[::-1]


def _schemas(before: Migrations, after: Migrations, files: Files, unread: Files) -> FilePair:
    """Before and after, with only the tables that the changed statements touch."""
    sources, paths = ({path for path in side if path} for side in zip(*files, strict=True))
    old = [each for source in before.in_order(sources) for each in _of_file(before, source)]
    new = [each for path in after.in_order(paths) for each in _of_file(after, path)]
    differing = {each.text for each in old} ^ {each.text for each in new}
    names = {name for each in old + new if each.text in differing for name in each.names}
    for source, path in unread:
        names -= _mentioned(before.snapshot, source, names) | _mentioned(after.snapshot, path, names)
    folders = {*map(before.folder, sources), *map(after.folder, paths)} - {""}
    changed = {path for pair in (*files, *unread) for path in pair}
    kept = before.within(folders) - changed
    was, now = Schema(), Schema()
    for statement in _history(before, kept | sources, names):
        was.apply(statement)
    # New migrations run last, whatever their numbers. If old ones were edited, all of them run anew.
    if sources:
        to_run = _history(after, kept | paths, names)
    else:
        now, to_run = deepcopy(was), [each for each in new if each.names & names]
    for statement in to_run:
        now.apply(statement, was if statement.text in differing else None)
    tables = was.declarations(names, changed, now)
    for statement in (each for each in new if each.text in differing):
        here = statement.place.path
        for table in (tables[name] for name in statement.names & tables.keys()):
            for each in (table, *table.members.values()):
                each.removed_in = here if each.name.rpartition(".")[2] in statement.text else each.removed_in or here
    source, path = (max(side, default="") for side in (sources, paths))
    return FilePair(ParsedFile(tables, path=source), ParsedFile(now.declarations(names, changed, was), path=path))


def _mentioned(snapshot: Snapshot, path: str, names: set[str]) -> set[str]:
    with suppress(Unreadable):
        said = set(re.findall(r"\w+", (text_at(snapshot, path) or "").lower()))
        return {name for name in names if name.rpartition(".")[2] in said}
    return names


def _keep_squashed_tables(reading: Reading, after: Migrations) -> None:
    """A table is not gone with the file that made it, if a dump or a baseline somewhere else makes it too."""
    compared, existing = {key for pair in reading.pairs for key in pair.new.declarations}, set(after.snapshot.paths)
    for old, _ in reading.pairs:
        for key, table in list(old.declarations.items()):
            if not (key in compared or table.removed_in or table.path in existing) and _is_made(after, key):
                del old.declarations[key]


def _is_made(migrations: Migrations, key: str) -> bool:
    paths = migrations.snapshot.containing(key.rpartition(".")[2])
    schemas = defaultdict(list)
    for path in (path for path in paths if path.endswith(".sql") and migrations.goes_forward(path)):
        schemas[migrations.folder(path) or path].append(path)
    for files in schemas.values():
        schema = Schema()
        for statement in _history(migrations, files, {key}):
            schema.apply(statement)
        if schema.defines(key):
            return True
    return False
