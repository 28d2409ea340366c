"""A second look at the classes that have changed, with what other files say of them.

It adjusts their declarations before they are compared, and adds one for each name in JSON that is at stake.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from hivemind_helper.languages.compare.declarations import Declaration, quoted, typed
from hivemind_helper.languages.compare.project import FilePair, Project, Reading, read_each
from hivemind_helper.languages.naming import flat
from hivemind_helper.languages.python.annotations import literal_type
from hivemind_helper.languages.python.columns import Column, align_columns
from hivemind_helper.languages.python.expressions import arguments, assignments, last_name
from hivemind_helper.languages.python.fields import read_field
from hivemind_helper.languages.python.models import JsonNames, Model
from hivemind_helper.languages.python.names import Code, Names
from hivemind_helper.languages.python.traffic import Role, Traffic
from hivemind_helper.languages.syntax import child, child_text, text_of

_MAX_FILES_OF_HEIRS = 200


class _Side(NamedTuple):
    """A class before or after the change."""

    code: Code
    declaration: Declaration
    model: Model


def refine_classes(reading: Reading, before: Project, after: Project) -> None:
    """A class whose aliases come from a base that has changed is read too, even if its own file has not."""
    traffic, pairs = Traffic(after), {pair.new.path: pair for pair in reading.pairs}
    waiting = [(pair, name) for pair in reading.pairs for name in _touched_classes(pair, before, after)]
    seen = {(pair.old.path, name) for pair, name in waiting}
    for pair, name in waiting:
        old = _side(Names(before, pair.old.path), name)
        new = _side(Names(after, pair.new.path), name) or _moved(reading, after, name)
        if not (old and new):
            continue
        _read_fields_again(old, new, _changed_constants(pair, before, after))
        _note_traffic(old, new, traffic)
        json_pairs = list(_json_declarations(old, new))
        for was, now in json_pairs if old.declaration.public else ():
            pair.old.declarations[was.slot] = was
            pair.new.declarations |= {now.slot: now} if now else {}
        has_new_naming = old.model.naming != new.model.naming
        for path, heir in _heirs(after, name) if has_new_naming or (json_pairs and name.startswith("_")) else ():
            if path not in pairs and not any(path in unread for unread in reading.unread):
                for unchanged in read_each(before, after, [(path, path)]).pairs:
                    reading.pairs.append(unchanged)
                    pairs[path] = unchanged
            if path in pairs and (pairs[path].old.path, heir) not in seen:
                seen.add((pairs[path].old.path, heir))
                waiting.append((pairs[path], heir))


def _changed_constants(pair: FilePair, before: Project, after: Project) -> set[str]:
    """The names that mean something else now, and that no change of their own reports."""
    old, new = Names(before, pair.old.path).file, Names(after, pair.new.path).file
    names = (name for name, node in old.statements.items() if name in new.statements and node.type == "assignment")
    changed = {name for name in names if text_of(old.statements[name]) != text_of(new.statements[name])}
    return {name for name in changed if name in old.declarations and not old.declarations[name].shape}


def _mentions(text: str, names: set[str]) -> bool:
    return bool(names) and not names.isdisjoint(re.findall(r"\w+", text))


def _touched_classes(pair: FilePair, before: Project, after: Project) -> Iterator[str]:
    old, new = Names(before, pair.old.path).file, Names(after, pair.new.path).file
    rebound = {name for name, source in old.imports.items() if new.imports.get(name, source) != source}
    changed = _changed_constants(pair, before, after) | rebound
    for name, node in old.statements.items():
        text = text_of(node)
        if node.type == "class_definition" and (text != text_of(new.statements.get(name)) or _mentions(text, changed)):
            yield name


def _side(names: Names, name: str) -> _Side | None:
    code = names.definition(name)
    if not code or code.node.type != "class_definition":
        return None
    home = Names(names.project, code.names.path)
    declaration = home.file.declarations.get(child_text(code.node, "name"))
    return _Side(Code(code.node, home), declaration, Model(code)) if declaration else None


def _moved(reading: Reading, after: Project, name: str) -> _Side | None:
    """The class in the one file that has gained its name."""
    homes = [new.path for old, new in reading.pairs if name in new.declarations and name not in old.declarations]
    homes = [path for path in homes if name in Names(after, path).file.statements]
    return _side(Names(after, homes[0]), name) if len(homes) == 1 else None


def _heirs(project: Project, base: str) -> Iterator[tuple[str, str]]:
    """The files and names of the classes that name it as a base."""
    inherits = rf"class \w+[^:]*\b{re.escape(base)}\b"
    for path in [path for path in project.containing(base) if project.matches(path, inherits)][:_MAX_FILES_OF_HEIRS]:
        for name, node in Names(project, path).file.statements.items():
            if base in map(last_name, arguments(node)[0]):
                yield path, name


def _read_fields_again(old: _Side, new: _Side, changed_constants: set[str]) -> None:
    """Those that differ, now with their aliases and constants written out."""
    was, now = assignments(old.code.node), assignments(new.code.node)
    old_members, new_members = old.declaration.members, new.declaration.members
    for name in was.keys() & now.keys() & old_members.keys() & new_members.keys():
        is_touched = text_of(was[name]) != text_of(now[name]) or _mentions(text_of(now[name]), changed_constants)
        if is_touched and all(members[name].kind == "field" for members in (old_members, new_members)):
            one, other = read_field(was[name], old.code), read_field(now[name], new.code)
            if isinstance(one, Column) and isinstance(other, Column):
                align_columns(one, other)
            old_members[name], new_members[name] = one, other


def _note_traffic(old: _Side, new: _Side, traffic: Traffic) -> None:
    """What is only ever received may accept more, and what is only ever sent may promise more."""
    name, was, now = new.declaration.name, old.declaration.members, new.declaration.members
    kept = [(was[key], now[key]) for key in was.keys() & now.keys()]
    revalued = [(one, other) for one, other in kept if one.kind == "member" and one.rename_clue != other.rename_clue]
    if revalued and traffic.roles(name) & {Role.REQUEST, Role.RESPONSE}:
        _show_enum_values(old, new, [one.name for one, _ in revalued])
    if not new.model.is_model or not (_has_other_fields(old, new) or old.model.naming != new.model.naming):
        return
    roles = traffic.roles(name)
    # A teammate may be about to build it, so a new required field is always told.
    needs_more = any(member.required for key, member in now.items() if key not in was)
    if roles - {Role.BUILT} == {Role.REQUEST}:
        new.declaration.flow = "in"
    elif roles == {Role.RESPONSE} and not needs_more:
        new.declaration.flow = "out"
        for one, other in kept:  # A default is sent like any value, and readers set no limits.
            one.required, one.limits = other.required, other.limits


def _has_other_fields(old: _Side, new: _Side) -> bool:
    was, now = ({name: text_of(each.assignment) for name, each in side.model.fields.items()} for side in (old, new))
    return any(now.get(name, text) != text for name, text in was.items())


def _show_enum_values(old: _Side, new: _Side, names: list[str]) -> None:
    """JSON has the value of an enum's member, not its name."""
    for side in (old, new):
        own = assignments(side.code.node)
        for name in names:
            value = child(own.get(name), "right")
            if value and value.type in ("string", "integer") and not text_of(value).startswith("f"):
                member = side.declaration.members[name]
                member.mode = literal_type(value)
                member.shape = f"{name}: {member.mode}"


def _json_declarations(old: _Side, new: _Side) -> Iterator[tuple[Declaration, Declaration | None]]:
    """The two sides of each name in JSON whose change the fields' own declarations do not tell."""
    if old.model.unseen_bases != new.model.unseen_bases:  # One of them may have an alias generator.
        return
    # Of two generators that we cannot read, one may be the other under a new name. Against none, any makes a change.
    by_any_generator = old.model.has_generator != new.model.has_generator
    now = {name: names for name in new.model.fields if (names := new.model.json_names(name, by_any_generator))}
    sent = {names.sent for names in now.values()}
    accepted = {each for names in now.values() for each in names.accepted}
    for name in old.model.fields:
        was = old.model.json_names(name, by_any_generator)
        if not was or (name in new.model.fields and name not in now):
            continue
        lost = set[str]() if new.declaration.flow == "out" else set(was.accepted - accepted)
        if was.sent and was.sent not in sent and new.declaration.flow != "in":
            lost.add(was.sent)
        lost = {name if key.endswith(f"({name})") else key for key in lost}
        newcomers = (other for other in now if other not in old.model.fields and now[other].sent == was.sent)
        successor = name if name in now else next(newcomers, None) if was.sent else None
        if not successor:  # The search finds `fullName` for a removed `full_name` by itself.
            unlike = (key for key in sorted(lost) if flat(key) != flat(name))
            yield from ((_in_json(old, name, was, key), None) for key in unlike)
            continue
        if successor != name:
            _pair_renamed(old, name, new, successor, was.sent or name)
        if _is_told_for_its_base(name, was, now[successor], old, new):
            continue
        if not lost and was.sent and (successor != name or flat(was.sent) != flat(name)):
            one, other = _in_json(old, name, was, was.sent), _in_json(new, successor, now[successor], was.sent)
            if one.type != other.type and name in old.declaration.members:
                yield one, other
        # Python's own name for it is told only if it is the one that JSON had.
        for key in sorted(lost - {name} or lost):
            one, other = _in_json(old, name, was, key), _in_json(new, successor, now[successor], key)
            yield replace(one, mode="had"), replace(other, mode="lost", required=one.required)


def _pair_renamed(old: _Side, name: str, new: _Side, successor: str, in_json: str) -> None:
    """A field that keeps its name in JSON is the same field. Its shape says that only Python code breaks."""
    one, other = old.declaration.members.get(name), new.declaration.members.get(successor)
    if one and other:
        one.rename_clue = other.rename_clue = f"json {name}"
        for field in (one, other):
            field.shape += f", {quoted(in_json)} in JSON"


def _is_told_for_its_base(name: str, was: JsonNames, now: JsonNames, old: _Side, new: _Side) -> bool:
    if name in old.declaration.members or name in new.declaration.members or name not in new.model.fields:
        return False
    one, other = old.model.fields[name].owner, new.model.fields[name].owner
    base = child_text(one.node, "name")
    if base.startswith("_") or base != child_text(other.node, "name"):
        return False
    return (Model(one).json_names(name, True), Model(other).json_names(name, True)) == (was, now)


def _in_json(side: _Side, name: str, names: JsonNames, key: str) -> Declaration:
    """A field under one of its names in JSON. Its shape starts with a string, by which `literals` knows it."""
    field, owner = side.model.fields[name].declaration, side.declaration
    shape = typed(" or ".join(map(quoted, sorted(names.accepted))), field.type) + " in JSON"
    if names.accepted != {names.sent}:
        shape += f" input, {quoted(names.sent) if names.sent else 'not'} in output"
    line = field.line if name in owner.members else owner.line
    declaration = Declaration(f"{owner.name}.{key}", "field", shape, line, field.type, field.required)
    return replace(declaration, slot=f"{owner.name} in JSON {key}", flow=owner.flow, path=owner.path)
