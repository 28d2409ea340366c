"""The uses of a field, a method or an enum's member."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from posixpath import dirname

from tree_sitter import Node

from hivemind_helper.interfaces.syntax import language_of, text_of
from hivemind_helper.uses import naming, sql
from hivemind_helper.uses.following import lineage
from hivemind_helper.uses.program import Program
from hivemind_helper.uses.source import Source, child, descendants, holds
from hivemind_helper.uses.types import LOST, Atom, Guess, Module, Named, Shape, Type


class Owner:
    """The type that a key names, and what stands for it in each language."""

    def __init__(self, program: Program, name: str, defined_in: str) -> None:
        self._program, self.name, self._defined_in = program, name, defined_in
        self.needle = max(map(naming.stem, naming.words(name)), key=len)

    def is_native(self, source: Source) -> bool:
        """Whether the file can import the owner itself, and so needs no mirror."""
        return language_of(source.path) == language_of(self._defined_in)

    @cached_property
    def type(self) -> Type:
        if not language_of(self._defined_in):
            return ()
        source = self._program.source(self._defined_in)
        declared = [node for nodes in source.homes(self.name, source.scope_of).values() for node in nodes]
        return source.values(source.exports(self.name) or declared)

    def has(self, field: str) -> bool:
        def declares(name: str) -> bool:
            shapes = (atom for atom in lineage(self.type, name) if isinstance(atom, Shape))
            return any(shape.source.members(shape.node, name) for shape in shapes)

        return any(self._program.those([field], declares))

    @cached_property
    def _homes(self) -> set[str]:
        """It may have moved, and be imported where it was."""
        moved = {atom.path for atom in self.type if isinstance(atom, Named) and atom.name == self.name}
        return {self._defined_in, *moved, *([] if self.type else [LOST])}

    def is_home(self, path: str) -> bool:
        if path.endswith(".go"):
            return dirname(path) == dirname(self._defined_in)
        return path in self._homes

    def is_(self, atom: Atom, source: Source, member: str) -> bool:
        if isinstance(atom, Guess):
            return self._goes_by(partial(naming.suggests, atom.name, in_any_role=not self.is_native(source)), member)
        if isinstance(atom, Module):  # A Go constant that is gone no longer says what type it had.
            return atom.importer.path.endswith(".go") and self._is_gone_from(atom, member)
        if not isinstance(atom, Named):
            return False
        if self.is_native(source):
            return atom.name == self.name and (self.is_home(atom.path) or self._is_unimported(atom))
        return self._goes_by(partial(naming.mirrors, atom.name), member)

    def _goes_by(self, fits: Callable[[str], bool], member: str) -> bool:
        """Whether its name fits, or that of a type beside it which inherits the member from it."""
        return fits(self.name) or any(self._passes_on(member, name) for name in filter(fits, self._neighbours))

    @cached_property
    def _neighbours(self) -> list[str]:
        text = self._program.source(self._defined_in).text if language_of(self._defined_in) else ""
        return re.findall(r"\b(?:class|interface|type) +([A-Z]\w*)", text)

    def _passes_on(self, member: str, heir: str) -> bool:
        source = self._program.source(self._defined_in)
        for atom in lineage(Owner(self._program, heir, self._defined_in).type, member):
            if self.is_defined_by(atom, source):
                return True
            if isinstance(atom, Shape) and atom.source.members(atom.node, member):
                break
        return False

    def _is_unimported(self, atom: Named) -> bool:
        """An ambient type, or one whose import is yet to be written. In a script, that would be the browser's."""
        return not atom.declaration and (self._defined_in.endswith(".d.ts") or language_of(atom.path) == "python")

    def _is_gone_from(self, package: Module, name: str) -> bool:
        return self._defined_in in self._program.files(package) and not self._program.export([package], name)

    def is_defined_by(self, atom: Atom, source: Source) -> bool:
        if not isinstance(atom, Named) or atom.name != self.name:
            return False
        return not self._defined_in or (self.is_native(source) and self.is_home(atom.path))

    @property
    def may_be_table(self) -> bool:
        return language_of(self._defined_in) != "typescript" or self.name[0].islower()


class FieldUses:
    def __init__(self, owner: Owner, field: str) -> None:
        self._owner, self._field = owner, field
        self._any_case = re.compile("(?i)" + "_?".join(map(re.escape, naming.words(field))))
        self.needles = sorted({field.lower(), *(joint.join(naming.words(field)) for joint in ("", "_"))})

    def offsets(self, source: Source) -> Iterator[int]:
        may_differ = not self._owner.is_native(source) or self._owner.may_be_table
        for spelling in sorted({self._field, *(self._any_case.findall(source.text) if may_differ else ())}):
            yield from source.program.those(source.offsets(spelling), partial(self._is_use, source))

    def _is_use(self, source: Source, offset: int) -> bool:
        node = source.at(offset)
        word = text_of(node)
        if naming.flat(word) != naming.flat(self._field):
            string, start = source.string_around(node)
            return self._owner.may_be_table and sql.is_column(string, offset - start, self._owner.name)
        if word != self._field and self._owner.is_native(source):
            return False
        receiver = source.receiver(node)
        if not receiver or (source.defines(node) and self._owner.is_defined_by(receiver[0], source)):
            return False
        if any(self._owner.is_(atom, source, word) for atom in lineage(receiver, word)):
            return True
        return source.SHARES_MEMBERS and self._is_overridden(receiver)

    @cached_property
    def _overridden(self) -> set[Node]:
        """The bases whose member the owner declares again. A use through one may reach the owner's."""
        shapes = (atom for atom in lineage(self._owner.type, self._field) if isinstance(atom, Shape))
        declaring = [shape for shape in shapes if shape.source.members(shape.node, self._field)]
        is_own = declaring and declaring[0] in self._owner.type
        return {shape.node for shape in declaring if shape not in self._owner.type} if is_own else set()

    def _is_overridden(self, receiver: Type) -> bool:
        return any(isinstance(atom, Shape) and atom.node in self._overridden for atom in receiver)


class Lacking:
    """The places that build the owner without the field."""

    def __init__(self, owner: Owner, field: str) -> None:
        self._owner, self._field = owner, field

    def offsets(self, source: Source) -> Iterator[int]:
        nodes = (node for node in descendants(source.root) if node.type in source.CONSTRUCTIONS)
        return (node.start_byte for node in source.program.those(nodes, partial(self._lacks, source)))

    def _lacks(self, source: Source, node: Node) -> bool:
        if not (built := source.construction(node)):
            return False
        ancestry = list(lineage(built.type, self._field, required=True))
        if not any(self._owner.is_(atom, source, self._field) for atom in ancestry):
            return False
        shapes = [atom for atom in reversed(ancestry) if isinstance(atom, Shape)]
        by_position = [name for shape in shapes for name in shape.source.order(shape.node)][: built.unnamed]
        return naming.flat(self._field) not in map(naming.flat, [*built.names, *by_position])


def carriers(source: Source, name: str) -> Iterator[str]:
    """The types and functions that have this one in their declaration: through them it is built unnamed."""
    for node in source.occurrences(name):
        above = node
        while above != source.root:
            above = source.up(above)
            is_function = bool(child(above, "parameters"))
            if is_function and (body := child(above, "body")) and holds(body, node):
                break
            if (declared := child(above, "name")) and (is_function or source.scope_of(declared) == source.root):
                yield text_of(declared)
