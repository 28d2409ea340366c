"""Whether one place in a file uses a key: a member of a type, or a name of the top level."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from posixpath import dirname

from tree_sitter import Node

from hivemind_helper.languages import naming
from hivemind_helper.languages.infer.following import lineage
from hivemind_helper.languages.infer.source import Import, Program, SourceFile
from hivemind_helper.languages.infer.types import Atom, Definition, Guess, Module, Named, Shape, Type, only
from hivemind_helper.languages.kinds import language_of
from hivemind_helper.languages.records import Users
from hivemind_helper.languages.resolver import LOST
from hivemind_helper.languages.schemas import queries
from hivemind_helper.languages.syntax import child, descendants, holds, text_of

_ENVIRONMENT = re.compile(r"(?i)(env|environ|environment|settings|config)$")
# What comes before a variable's name in `getenv("X")`, `Field(alias="X")`, a struct's tag and the like.
_READS_VARIABLE = re.compile(rb"""(?i)(?:env\w*(?:\.\w+)?\(|config\(|viper\.\w+\(|(?:env\w*|alias) ?[=:])\s*["'`]$""")
_IS_SET = re.compile(rb"""["'] (?:not )?in (?:os\.environ|process\.env)""")
_ONLY_WRITES = re.compile(rb"(?is)\W*(?:insert|update|delete)\s(?!.*\b(?:returning|select)\b)")
_ACCESSES = ("attribute", "member_expression", "selector_expression")
_GIVEN_A_VALUE = ("keyword_argument.name", "pair.key", "assignment.left", "assignment_expression.left")
_PRISMA_CALL = re.compile(r"\.\s*(?:find|create|update|upsert|delete|count|aggregate|groupBy)")


class Owner:
    """The type that a key names, and what stands for it in each language."""

    def __init__(self, program: Program, name: str, defined_in: str) -> None:
        self._program, self.name, self.defined_in = program, name, defined_in
        self.needle = max(map(naming.stem, naming.words(name)), key=len)

    def shares_language(self, source: SourceFile) -> bool:
        """Whether the file can import the owner. In another language, a type of a like name stands in for it."""
        return language_of(source.path) == language_of(self.defined_in)

    @cached_property
    def type(self) -> Type:
        if not language_of(self.defined_in):
            return ()
        source = self._program.source(self.defined_in)
        declared = [node for nodes in source.declared_in(self.name, source.scope_of).values() for node in nodes]
        return source.values(source.exports(self.name) or declared)

    def declaring(self, field: str) -> Iterator[Shape]:
        """Those of it and its bases that declare the field, the nearest first."""
        return (atom for atom in lineage(self.type, field) if isinstance(atom, Shape) and atom.members(field))

    def has(self, field: str) -> bool:
        return any(self._program.matching([field], lambda name: any(self.declaring(name))))

    @cached_property
    def _homes(self) -> set[str]:
        """It may have moved, and be imported where it was."""
        moved = {atom.path for atom in self.type if isinstance(atom, Named) and atom.name == self.name}
        return {self.defined_in, *moved, *([] if self.type else [LOST])}

    def is_home(self, path: str) -> bool:
        if path.endswith(".go"):
            return dirname(path) == dirname(self.defined_in)
        return path in self._homes

    def is_meant_by(self, atom: Atom, source: SourceFile, member: str) -> bool:
        if isinstance(atom, Guess):
            fits = partial(naming.suggests, atom.name, in_any_role=not self.shares_language(source))
            return self._goes_by(fits, member)
        if isinstance(atom, Module):  # A Go constant that is gone no longer says what type it had.
            return atom.importer.path.endswith(".go") and self._is_gone_from(atom, member)
        if not isinstance(atom, Named):
            return False
        if self.shares_language(source):
            return atom.name == self.name and (self.is_home(atom.path) or self._is_unimported(atom))
        return self._goes_by(partial(naming.mirrors, atom.name), member)

    def _goes_by(self, fits: Callable[[str], bool], member: str) -> bool:
        """Whether its name fits, or that of a type beside it which inherits the member from it."""
        return fits(self.name) or any(self._passes_on(member, name) for name in filter(fits, self._neighbours))

    @cached_property
    def _neighbours(self) -> list[str]:
        text = self._program.source(self.defined_in).text if language_of(self.defined_in) else ""
        return re.findall(r"\b(?:class|interface|type) +([A-Z]\w*)", text)

    def _passes_on(self, member: str, heir: str) -> bool:
        source = self._program.source(self.defined_in)
        for atom in lineage(Owner(self._program, heir, self.defined_in).type, member):
            if self.is_defined_by(atom, source):
                return True
            if isinstance(atom, Shape) and atom.members(member):
                break
        return False

    def _is_unimported(self, atom: Named) -> bool:
        """An ambient type, or one whose import is yet to be written. In a script, that would be the browser's."""
        return not atom.definition and (self.defined_in.endswith(".d.ts") or language_of(atom.path) == "python")

    def _is_gone_from(self, package: Module, name: str) -> bool:
        return self.defined_in in package.files and not self._program.export([package], name)

    def is_defined_by(self, atom: Atom, source: SourceFile) -> bool:
        if not isinstance(atom, Named) or atom.name != self.name:
            return False
        return not self.defined_in or (self.shares_language(source) and self.is_home(atom.path))

    @property
    def may_be_table(self) -> bool:
        return language_of(self.defined_in) != "typescript" or self.name[0].islower()


class FieldUses:
    """Of a field, a method or an enum's member."""

    def __init__(self, owner: Owner, field: str, only: Users = "") -> None:
        self._owner, self._field, self._only = owner, field, only
        self._any_case = re.compile("(?i)" + "_?".join(map(re.escape, naming.words(field))))
        self.needles = sorted({field.lower(), *(joint.join(naming.words(field)) for joint in ("", "_", "-"))})
        self.needles += ["v-model"] if field == "modelValue" else []

    def offsets(self, source: SourceFile) -> Iterator[int]:
        may_differ = not self._owner.shares_language(source) or self._owner.may_be_table
        for spelling in sorted({self._field, *(self._any_case.findall(source.text) if may_differ else ())}):
            yield from source.program.matching(source.offsets(spelling), partial(self._is_use, source))

    def _is_use(self, source: SourceFile, offset: int) -> bool:
        node = source.at(offset)
        word = text_of(node)
        if self._only and not self._is_affected(source, node):
            return False
        if naming.flat(word) != naming.flat(self._field):
            string, start = source.string_around(node)
            return self._owner.may_be_table and queries.is_column(string, offset - start, self._owner.name)
        if word != self._field and self._owner.shares_language(source):
            return False
        receiver = source.receiver(node)
        if not receiver or (source.defines(node) and self._owner.is_defined_by(receiver[0], source)):
            return False
        if any(self._owner.is_meant_by(atom, source, word) for atom in lineage(receiver, word)):
            return True
        return source.SHARES_MEMBERS and self._is_overridden(receiver)

    def _is_affected(self, source: SourceFile, node: Node) -> bool:
        if self._only == "readers":
            return not _is_written(source, node)
        is_json = self._only != "attribute"
        if not self._owner.shares_language(source):  # Go spells it in a tag, and its own way elsewhere.
            return is_json and (text_of(node) == self._field or source.path.endswith(".go"))
        if self._only == "json or input" and source.position(node)[1] == "keyword_argument.name":
            return True
        is_key = source.up(node, 2).type in ("subscript", "pair") and node.type == "string_content"
        return is_key or not self._owner.has(self._field) if is_json else "string" not in node.type

    @cached_property
    def _overridden(self) -> set[Node]:
        """The bases whose member the owner declares again. A use through one may reach the owner's."""
        declaring = list(self._owner.declaring(self._field))
        is_own = declaring and declaring[0] in self._owner.type
        return {shape.node for shape in declaring if shape not in self._owner.type} if is_own else set()

    def _is_overridden(self, receiver: Type) -> bool:
        return any(isinstance(atom, Shape) and atom.node in self._overridden for atom in receiver)


def _is_written(source: SourceFile, node: Node) -> bool:
    """Whether this mention only gives the field a value."""
    if "string" in node.type and _ONLY_WRITES.match(source.string_around(node)[0]):
        return True
    is_wrapped = "string" in node.type or source.up(node).type in _ACCESSES
    place = source.up(node) if is_wrapped else node
    return source.position(place)[1] in _GIVEN_A_VALUE or node.type == "shorthand_property_identifier"


class Lacking:
    """The places that build the owner without the field."""

    def __init__(self, owner: Owner, field: str) -> None:
        self._owner, self._field = owner, field

    def offsets(self, source: SourceFile) -> Iterator[int]:
        nodes = (node for node in descendants(source.root) if node.type in source.CONSTRUCTIONS)
        return (node.start_byte for node in source.program.matching(nodes, partial(self._lacks, source)))

    def _lacks(self, source: SourceFile, node: Node) -> bool:
        if not (built := source.construction(node)):
            return False
        ancestry = list(lineage(built.type, self._field, required=True))
        if not any(self._owner.is_meant_by(atom, source, self._field) for atom in ancestry):
            return False
        shapes = only(Shape, reversed(ancestry))
        by_position = [name for shape in shapes for name in shape.source.order(shape.node)][: built.unnamed]
        return naming.flat(self._field) not in map(naming.flat, [*built.names, *by_position])


def carriers(source: SourceFile, name: str) -> Iterator[str]:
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


class NameUses:
    """Of a function, a type, a constant, a table or an environment variable."""

    def __init__(self, owner: Owner) -> None:
        self._owner, self._name = owner, owner.name
        self._is_variable = self._name.isupper() and not language_of(owner.defined_in)
        self.aliases = {self._name}  # grows as files are found to pass it on under other names

    def offsets(self, source: SourceFile, *, every_import: bool) -> Iterator[int]:
        """`every_import` also finds it under a name that another file gave it, or as a default export."""
        matching = source.program.matching
        waiting = sorted(self.aliases | (_imported_names(source) if every_import else set()))
        for word in waiting:
            for node in matching(source.occurrences(word), partial(self._refers, source)):
                yield node.start_byte
                yield from source.quoted(word) if source.imported(node) else ()
                for alias in _aliases(source, node):
                    waiting += [] if alias in waiting else [alias]
                    if source.exports(alias):
                        self.aliases.add(alias)
        if self._is_variable:
            offsets = (offset for word in {self._name, self._name.lower()} for offset in source.offsets(word))
            yield from matching(sorted(offsets), partial(self._reads_variable, source))
        elif self._owner.defined_in.endswith((".sql", ".prisma")) or not self._owner.defined_in:
            spellings = {self._name, self._name.lower(), self._name[0].lower() + self._name[1:]}
            offsets = (offset for word in spellings for offset in source.offsets(word))
            yield from matching(sorted(offsets), partial(self._is_table, source))

    def _refers(self, source: SourceFile, node: Node) -> bool:
        if "identifier" not in node.type:
            return False
        is_other_language = bool(self._owner.defined_in) and not self._owner.shares_language(source)
        may_be_a_type = self._name[0].isupper() and not self._name.isupper()
        if is_other_language and language_of(self._owner.defined_in) and not may_be_a_type:
            return False
        if source.scope_of(node) and not source.imported(node):
            return is_other_language and text_of(node) == self._name and source.scope_of(node) == source.root
        is_anywhere = is_other_language or not self._owner.defined_in
        origins = _origins(Definition(source, node))
        return any(name == self._name and (is_anywhere or self._owner.is_home(path)) for path, name in origins)

    def _reads_variable(self, source: SourceFile, offset: int) -> bool:
        node, end = source.at(offset), offset + len(self._name)
        is_exact = source.data[offset:end].isupper()
        is_read = _READS_VARIABLE.search(source.data[max(0, offset - 80) : offset]) or _IS_SET.match(source.data, end)
        if "string" in node.type and is_exact and is_read:
            return True
        for atom in lineage(source.receiver(node) or ()) if node.end_byte == end else ():
            is_named = isinstance(atom, Named | Guess) and _ENVIRONMENT.search(atom.name)
            if is_named and (is_exact or is_named[1].lower() == "settings"):
                return True
        return False

    def _is_table(self, source: SourceFile, offset: int) -> bool:
        node = source.at(offset)
        if node.type == "property_identifier":
            return bool(_PRISMA_CALL.match(source.data[node.end_byte : node.end_byte + 80].decode(errors="replace")))
        return queries.has_table(source.string_around(node)[0], naming.flat(self._name))


def _origins(start: Definition) -> Iterator[tuple[str, str]]:
    """The files and names that a word leads through, to what it refers to."""
    waiting = [start]
    for source, node in waiting:
        source.program.spend()
        further, receiver = list[Definition](), None
        imports = [found] if (found := source.imported(node)) else []
        if not imports and not source.scope_of(node) and source.is_member(node):
            receiver = source.receiver(node) or ()
            imports = [Import(atom, text_of(node)) for atom in receiver if isinstance(atom, Module)]
        for module, name in imports:
            further = source.program.export([module], name or "default")
            further = [each for each in further if name or "module.exports" in each.source.text]
            yield from ((path, name) for path in module.files or [module.place])
            if not further and module.place:
                # A barrel may have dropped it along with its definition.
                yield from ((path, name) for path in (*source.program.reached(module), LOST))
        if source.scope_of(node) == source.root and not imports:
            yield source.path, text_of(node)
        elif not imports and receiver is None and "identifier" in node.type and not source.scope_of(node):
            further = source.resolve(node)
            places = [path for module in source.wildcards() for path in source.program.reached(module)]
            yield from ((path, text_of(node)) for path in ([] if further else [source.path, *places]))
        waiting += [each for each in further if each not in waiting]


def _aliases(source: SourceFile, node: Node) -> list[str]:
    """The other name in `import a as b`, `export { a as b }` or `const { a: b } = require(…)`."""
    parent = source.up(node, 2 if source.up(node).type == "dotted_name" else 1)
    alias = child(parent, "value" if parent.type == "pair_pattern" else "alias")
    return [text_of(alias)] if alias else []


def _imported_names(source: SourceFile) -> set[str]:
    keywords = (*source.occurrences("import"), *source.occurrences("require"))
    statements = (source.up(node, 1 if node.type == "import" else 2) for node in keywords)
    return {word for statement in statements for word in re.findall(r"[\w$]+", text_of(statement)[:5000])}
