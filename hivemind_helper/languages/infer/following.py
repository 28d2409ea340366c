"""From one type to the next, in any language: to its bases, members, items, parameters and results."""

from collections.abc import Iterator, Sequence

from hivemind_helper.languages.infer.source import Import
from hivemind_helper.languages.infer.types import (
    SELF,
    Atom,
    Box,
    Function,
    Guess,
    Many,
    Module,
    Named,
    Options,
    Shape,
    Signature,
    Subset,
    TupleOf,
    Type,
    TypeVariable,
    bind,
    only,
    or_guess,
    type_of,
    union,
)
from hivemind_helper.languages.resolver import FOREIGN, LOST

_MAX_LINEAGE = 400
# Members by which libraries hand on what they wrap, and Prisma's words for combining conditions.
_CONTENT = {"data", "current", "value", "original", "row", "body", "result", "results", "rows", "items", "pages"}
_MANAGERS = {"objects", "query", "shape", "prototype", "_type", "c"}
_CLAUSES = {"AND", "OR", "NOT", "where", "select", "some", "every", "none", "is", "connect", "create", "orderBy"}
_MAP_METHODS = {"get", "set", "has", "values", "keys", "items", "entries", "pop", "size", "forEach", "setdefault"}


def lineage(type_: Type, name: str = "", *, required: bool = False) -> Iterator[Atom]:
    """The type and all that it inherits from, as far as they may give it this member. The nearest come first."""
    waiting, seen = list(type_), set[object]()
    for atom in waiting:
        key = (atom.node.id, *map(id, atom.bindings.values())) if isinstance(atom, Shape) else atom
        if key in seen or len(seen) > _MAX_LINEAGE:
            continue
        seen.add(key)
        yield atom
        if isinstance(atom, Shape):
            atom.source.program.spend()
            waiting += bind(atom.source.program.once(atom.source.bases, atom.node), atom.bindings)
        elif isinstance(atom, Box) or (isinstance(atom, Subset) and _keeps(atom, name, required)):
            waiting += atom.content


def _keeps(part: Subset, name: str, required: bool) -> bool:
    picked = not name or part.only is None or name in part.only
    return picked and name not in part.without and not (required and part.optional)


def declared_member(type_: Type, name: str) -> Type:
    found: list[Type] = []
    for atom in lineage(type_, name):
        if isinstance(atom, Shape):
            own = type_of(atom.members(name))
            methods = only(Function, own)
            others = tuple(each for each in own if each not in methods)
            found += [bind(methods, {**atom.bindings, SELF: type_}), bind(others, atom.bindings)]
        elif isinstance(atom, Module):
            found.append(imported(Import(atom, name)))
        elif isinstance(atom, Options):
            found.append(atom.members.get(name, ()))
    return union(found)


def member(type_: Type, name: str) -> Type:
    """As it is declared, or else as libraries use that name, or else a guess."""
    found = declared_member(type_, name)
    if name in _CONTENT:
        found += only(Box, type_)
    if found:
        return found if isinstance(found[0], Guess) else or_guess(found, name)
    if name in ("$inferSelect", "$inferInsert"):  # A row of Drizzle's has its table's members.
        return type_
    if name in _MANAGERS and only(Named, type_):
        return (Box(type_),)
    if name in _CLAUSES:
        found = tuple(Subset((atom,), optional=True) for atom in lineage(type_) if isinstance(atom, Guess))
    return (Guess(name, type_), *found, *(map_values(type_) if name not in _MAP_METHODS else ()))


def imported(import_: Import) -> Type:
    module, name = import_
    if not name or (name == "default" and module.place == FOREIGN):
        return (module,)
    found = type_of(module.importer.program.export([module], name))
    if found:
        return found
    if inner := module.importer.resolver.submodule(module.place, name):
        return (Module(module.importer, inner),)
    return module.importer.undeclared(name, module.place and LOST)


def item(type_: Type) -> Type:
    """What indexing it gives."""
    found: list[Type] = []
    for atom in lineage(type_):
        if isinstance(atom, Many | Box):
            found.append(atom.content)
        elif isinstance(atom, TupleOf):
            found += atom.items
        elif isinstance(atom, Guess):
            found.append((atom,))
    return union(found) or result(declared_member(type_, "__getitem__"))


def map_values(type_: Type) -> Type:
    return union(each.content for each in only(Many, lineage(type_)) if each.key is not None)


def keys(type_: Type) -> Type | None:
    """None if it is no map."""
    maps = [each.key for each in only(Many, lineage(type_)) if each.key is not None]
    return union(maps) if maps else None


def iterated(type_: Type) -> Type:
    """What a loop over it gives, in Python."""
    of_map = keys(type_)
    return item(result(declared_member(type_, "__iter__"))) or (item(type_) if of_map is None else of_map)


def element(type_: Type, index: int) -> Type:
    rows = only(TupleOf, type_)
    return union(row.items[index] for row in rows if index < len(row.items)) if rows else item(type_)


def applied(generic: Type, arguments: Sequence[Type]) -> Type:
    """As in `Page[User]`."""
    label = generic[0] if generic else None
    if isinstance(label, Named) and label.definition:
        names = label.definition.source.generics(label.definition.node)
        return bind(generic, dict(zip(names, arguments, strict=False)))
    return (*generic, Box(arguments[0])) if arguments else generic


def parameter(callee: Type, position: int, name: str = "") -> Type:
    """What it takes at this position, or by this name."""
    found: list[Type] = []
    for atom in callee:
        if isinstance(atom, Function):
            listed = atom.source.parameters(atom.node)
            chosen = [each for each in listed if each.name == name] if name else listed[position : position + 1]
            found += [bind(atom.source.value(each.annotation), atom.bindings) for each in chosen]
        elif isinstance(atom, Signature) and not name:
            found += atom.parameters[position : position + 1]
    return union(found)


def result(callee: Type) -> Type:
    found: list[Type] = []
    for atom in callee:
        if isinstance(atom, Function):
            found.append(bind(atom.source.program.once(atom.source.result, atom.node), atom.bindings))
        elif isinstance(atom, Signature):
            found.append(atom.result)
    return union(found)


def inferred(wanted: Type, given: Type, depth: int = 2) -> Iterator[tuple[str, Type]]:
    """What an argument says about the generic parameters in its annotation."""
    for atom in wanted if given else ():
        if isinstance(atom, TypeVariable):
            yield atom.name, given
        elif not depth:
            continue
        elif isinstance(atom, Many):
            yield from inferred(atom.content, item(given), depth - 1)
        elif isinstance(atom, Subset | Box):
            yield from inferred(atom.content, given, depth - 1)
        elif isinstance(atom, Function | Signature):
            yield from inferred(result((atom,)), result(given), depth - 1)
        elif isinstance(atom, Shape) and atom.bindings:
            for other in lineage(given):
                if isinstance(other, Shape) and other.node == atom.node:
                    for name, each in atom.bindings.items():
                        yield from inferred(each, other.bindings.get(name, ()), depth - 1)
