"""Tables and columns that a migration renames while Prisma's `@map` keeps their names for its client."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FilePair
from hivemind_helper.languages.kinds import is_code, kind_of
from hivemind_helper.languages.limits import Unreadable, text_or_empty
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas import prisma, queries
from hivemind_helper.languages.schemas.way_back import is_among_migrations

Siblings = dict[str, Declaration]


def follow_renames(before: Snapshot, after: Snapshot, pairs: Sequence[FilePair]) -> None:
    """Gives the old side the new names, unless the project also has queries of its own that use the old ones."""
    if not any(pair.old.declarations for pair in pairs):
        return
    old_models = {model.name: model for model in _models(before)}
    for model in _models(after):
        old_model = old_models.get(model.name, model)
        for old, new in ((pair.old.declarations, pair.new.declarations) for pair in pairs):
            table = _renamed(old, new, old_model, model)
            if table and not _is_queried(after, table.name):
                _take_name(old, table, new[model.rename_clue.lower()])
            if (key := model.rename_clue.lower()) in old and key in new:
                _follow_members(after, old[key], new[key], old_model, model)


def _follow_members(
    after: Snapshot, old: Declaration, new: Declaration, old_model: Declaration, model: Declaration
) -> None:
    for name, field in model.members.items():
        column = _renamed(old.members, new.members, old_model.members.get(name, field), field)
        if column and not _is_queried(after, old.name, column.name):
            _take_name(old.members, column, _named(new.members, field.rename_clue) or column)


def _models(snapshot: Snapshot) -> Iterator[Declaration]:
    for path in (path for path in snapshot.paths if path.endswith(".prisma") and kind_of(path)):
        with suppress(Unreadable):
            yield from prisma.parse(path, text_or_empty(snapshot, path)).declarations.values()


def _named(siblings: Siblings, name: str) -> Declaration | None:
    return siblings.get(name) or siblings.get(name.lower())


def _renamed(old: Siblings, new: Siblings, was: Declaration, now: Declaration) -> Declaration | None:
    """What a model or field stood for until it was mapped to something new. The `@map` may be a commit older."""
    old_name = was.rename_clue if was.rename_clue != now.rename_clue else now.name
    has_arrived = _named(new, now.rename_clue) and not _named(old, now.rename_clue)
    return _named(old, old_name) if has_arrived and not _named(new, old_name) else None


def _take_name(siblings: Siblings, old: Declaration, new: Declaration) -> None:
    del siblings[old.identity]
    siblings[new.identity] = replace(old, slot=new.slot)


def _is_queried(snapshot: Snapshot, table: str, column: str = "") -> bool:
    """Earlier migrations name it too, and are no use of it."""
    paths = (path for path in snapshot.containing(column or table) if is_code(path) and not is_among_migrations(path))
    return any(queries.is_queried(text_or_empty(snapshot, path), table, column) for path in paths)
