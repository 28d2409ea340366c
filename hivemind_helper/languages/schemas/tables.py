"""The tables and enums that SQL statements leave behind."""

import re
from dataclasses import replace
from typing import NamedTuple

from sqlglot import exp

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.schemas import columns
from hivemind_helper.languages.schemas.columns import Column
from hivemind_helper.languages.schemas.statements import FileLine, Statement, actions, parsed
from hivemind_helper.languages.schemas.table_names import NAME, table_name

_ENUM_CHANGE = re.compile(r"(?is)\b(?:add\s+value\s+(?:if\s+not\s+exists\s+)?|rename\s+value\s+'(.*?)'\s+to\s+)'(.*?)'")


class _Table(NamedTuple):
    name: str
    origin: str
    columns: dict[str, Column]
    place: FileLine
    is_enum: bool = False
    is_assumed: bool = False  # No known statement made it, so it may have any other columns.


def _name(table: exp.Expr) -> str:
    return table_name(f"{table.text('db')}.{table.name}")


class Schema:
    """The tables so far, as statements are applied in order."""

    def __init__(self) -> None:
        self._tables: dict[str, _Table] = {}

    def apply(self, statement: Statement, earlier: "Schema | None" = None) -> None:
        """What this alters or drops, but no known statement made, must have been there: it is added to `earlier`."""
        node, place = parsed(statement.text), statement.place
        if isinstance(node, exp.Create):
            self._create(node, statement)
        elif isinstance(node, exp.Drop):
            for name in map(_name, node.args.get("tables") or []):
                self._table(name, place, None if node.args.get("exists") else earlier)
                del self._tables[name.lower()]
        elif re.match(r"(?i)rename", statement.text):
            for old, new in re.findall(rf"(?i)({NAME})\s+to\s+({NAME})", statement.text):
                self._rename(self._table(table_name(old), place, earlier), table_name(new), place)
        elif change := _ENUM_CHANGE.search(statement.text):
            if enum := self._tables.get(statement.subject.lower()):
                old_value = enum.columns.pop(change[1], Column("", change[1] or change[2]))
                enum.columns[change[2]] = old_value._replace(name=change[2], place=place)
        elif re.match(r"(?i)alter", statement.text):
            for action in actions(statement):
                self._alter(self._table(statement.subject, place, earlier), action, place, earlier)
            if statement.new_name:
                self._rename(self._table(statement.subject, place, earlier), statement.new_name, place)

    def defines(self, key: str) -> bool:
        return key in self._tables and not self._tables[key].is_assumed

    def _table(self, name: str, place: FileLine, earlier: "Schema | None") -> _Table:
        if name.lower() not in self._tables:
            self._tables[name.lower()] = _Table(name, name, {}, place, is_assumed=True)
            if earlier:
                earlier._table(name, FileLine(place.path), None)
        return self._tables[name.lower()]

    def _rename(self, table: _Table, name: str, place: FileLine) -> None:
        self._tables.pop(table.name.lower(), None)
        self._tables[name.lower()] = table._replace(name=name, place=place)
        for other in self._tables.values() if table.is_enum else ():
            for slot, column in other.columns.items():
                if column.type.name == table.name.upper():
                    other.columns[slot] = column._replace(type=column.type._replace(name=name.upper()))

    def _create(self, node: exp.Create, statement: Statement) -> None:
        name, place = statement.subject, statement.place
        if node.args.get("exists") and name.lower() in self._tables:
            return
        if is_enum := node.kind == "TYPE":
            found = {each.name: Column(each.name, each.name, place=place) for each in node.find_all(exp.Literal)}
        else:
            listed = [columns.defined_column(each, place) for each in node.this.expressions if columns.is_column(each)]
            found = {column.name.lower(): column for column in (*self._copied(node, place), *listed)}
            _mark_primary_key(found, node)
        self._tables[name.lower()] = _Table(name, name, found, place, is_enum)

    def _copied(self, node: exp.Create, place: FileLine) -> list[Column]:
        """The columns that `LIKE` or `AS SELECT` takes from another table."""
        copying = node.find(exp.LikeProperty, exp.Select)
        named = copying and copying.find(exp.Table)
        source = self._tables.get(_name(named).lower()) if named else None
        available, found = source.columns if source else {}, list[Column]()
        for each in copying.selects if isinstance(copying, exp.Select) else [exp.Star()]:
            if each.is_star:
                found += available.values()
            elif name := each.output_name:
                found.append(available.get(each.unalias().name.lower(), Column(name, name))._replace(name=name))
        if isinstance(copying, exp.Select):  # It copies no constraints.
            found = [column._replace(not_null=False, has_default=False) for column in found]
        return [column._replace(place=place) for column in found]

    def _alter(self, table: _Table, action: exp.Expr, place: FileLine, earlier: "Schema | None") -> None:
        given = action.args

        def take(name: str) -> Column:
            unknown = Column(name, name, not_null=bool(given.get("drop") and given.get("allow_null")))
            if name.lower() not in table.columns and earlier and not given.get("exists"):
                before = earlier._table(table.origin, FileLine(place.path), None)
                before.columns.setdefault(name.lower(), unknown._replace(place=FileLine(place.path)))
            return table.columns.pop(name.lower(), unknown)._replace(place=place)

        changed = []
        if isinstance(action, exp.Drop) and given.get("kind") == "COLUMN":
            for each in given.get("tables") or []:
                take(each.name)
        elif isinstance(action, exp.ColumnDef | exp.Schema):
            if not (given.get("exists") and action.name.lower() in table.columns):
                added = filter(columns.is_column, action.find_all(exp.ColumnDef))
                changed = [_with_own_origin(columns.defined_column(each, place), table) for each in added]
        elif isinstance(action, exp.AddConstraint):
            _mark_primary_key(table.columns, action)
        elif isinstance(action, exp.RenameColumn):
            changed = [take(action.this.name)._replace(name=given["to"].name)]
        elif isinstance(action, exp.ModifyColumn):
            old = take((given.get("rename_from") or action.this).name)
            changed = [columns.defined_column(action.this, place)._replace(origin=old.origin)]
        elif isinstance(action, exp.AlterColumn):
            changed = [_altered(take(action.name), action)]
        table.columns.update((column.name.lower(), column) for column in changed)

    def declarations(self, names: set[str], changed: set[str], other: "Schema") -> dict[str, Declaration]:
        """As they are to be compared with those of `other`. Only a changed file's lines are given."""

        def placed(declaration: Declaration, slot: str, place: FileLine) -> Declaration:
            return replace(declaration, slot=slot, path=place.path, line=place.line if place.path in changed else 0)

        # An enum is known by its name, or by its first one if it was renamed.
        enums = {key: key if key in other._tables else t.origin.lower() for key, t in self._tables.items() if t.is_enum}
        everything = (*self._tables.values(), *other._tables.values())
        values = {value for table in everything for column in table.columns.values() for value in column.type.values}
        found: dict[str, Declaration] = {}
        for key, table in ((key, table) for key, table in self._tables.items() if key in names):
            # If a table of unknown columns is made anew, nothing shows which of them are new.
            is_remade = table.is_assumed and other.defines(key)
            shape = f"{'enum' if table.is_enum else 'table'} {table.name}"
            owner = Declaration(table.name, "type", shape, built=not is_remade, flow="in", rename_clue=table.origin)
            for slot, column in table.columns.items():
                if table.is_enum:
                    member = Declaration(column.name, "member", column.name, rename_clue=column.origin)
                else:
                    enum = enums.get(column.type.name.lower(), "")
                    member = columns.declared(column, columns.meaning(column.type, enum, values))
                owner.members[slot] = placed(member, slot, column.place)
            found[key] = placed(owner, key, table.place)
        return found


def _with_own_origin(column: Column, table: _Table) -> Column:
    """It may take the name that a renamed column once had."""
    while any(other.origin == column.origin for other in table.columns.values()):
        column = column._replace(origin=f"{column.origin}'")
    return column


def _mark_primary_key(found: dict[str, Column], node: exp.Expr) -> None:
    names = [each.name.lower() for key in node.find_all(exp.PrimaryKey) for each in key.expressions]
    for name in found.keys() & names:
        found[name] = columns.as_primary_key(found[name]) if len(names) == 1 else found[name]._replace(not_null=True)


def _altered(column: Column, action: exp.AlterColumn) -> Column:
    given = action.args
    if given.get("dtype"):
        column = column._replace(type=columns.stated_type(given["dtype"]))
    if given.get("allow_null") is not None:
        return column._replace(not_null=not given["allow_null"])
    if given.get("default") or given.get("drop"):
        return column._replace(has_default=not given.get("drop"))
    return column
