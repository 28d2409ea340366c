"""The uses of a function, a type, a constant or an environment variable."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from hivemind_helper.interfaces.syntax import language_of, text_of
from hivemind_helper.uses import naming, sql
from hivemind_helper.uses.fields import Owner
from hivemind_helper.uses.following import lineage
from hivemind_helper.uses.source import Import, Source
from hivemind_helper.uses.types import Declaration, Guess, Module, Named

_ENVIRONMENT = re.compile(r"(?i)(env|environ|environment|settings|config)$")
# What comes before a variable's name in `getenv("X")`, `Field(alias="X")`, a struct's tag and the like.
_READS_VARIABLE = re.compile(rb"""(?i)(?:env\w*(?:\.\w+)?\(|config\(|viper\.\w+\(|(?:env\w*|alias) ?[=:])\s*["'`]$""")
_IS_SET = re.compile(rb"""["'] (?:not )?in (?:os\.environ|process\.env)""")
_PRISMA_CALL = re.compile(r"\.\s*(?:find|create|update|upsert|delete|count|aggregate|groupBy)")


class NameUses:
    def __init__(self, owner: Owner, defined_in: str) -> None:
        self._owner, self._name, self._defined_in = owner, owner.name, defined_in
        self._is_variable = self._name.isupper() and not language_of(defined_in)
        self.aliases = {self._name}  # grows as files are found to pass it on under other names

    def offsets(self, source: Source, *, every_import: bool) -> Iterator[int]:
        """`every_import` also finds it under a name that another file gave it, or as a default export."""
        those = source.program.those
        waiting = sorted(self.aliases | (_imported_names(source) if every_import else set()))
        for word in waiting:
            for node in those(source.occurrences(word), partial(self._refers, source)):
                yield node.start_byte
                yield from source.quoted(word) if source.imported(node) else ()
                for alias in _aliases(source, node):
                    waiting += [] if alias in waiting else [alias]
                    if source.exports(alias):
                        self.aliases.add(alias)
        if self._is_variable:
            offsets = (offset for word in {self._name, self._name.lower()} for offset in source.offsets(word))
            yield from those(sorted(offsets), partial(self._reads_variable, source))
        elif self._defined_in.endswith((".sql", ".prisma")) or not self._defined_in:
            spellings = {self._name, self._name.lower(), self._name[0].lower() + self._name[1:]}
            offsets = (offset for word in spellings for offset in source.offsets(word))
            yield from those(sorted(offsets), partial(self._is_table, source))

    def _refers(self, source: Source, node: Node) -> bool:
        if "identifier" not in node.type:
            return False
        is_mirror = bool(self._defined_in) and not self._owner.is_native(source)
        if is_mirror and language_of(self._defined_in) and not (self._name[0].isupper() and not self._name.isupper()):
            return False
        if source.scope_of(node) and not source.imported(node):
            return is_mirror and text_of(node) == self._name and source.scope_of(node) == source.root
        is_anywhere = is_mirror or not self._defined_in
        origins = _origins(Declaration(source, node))
        return any(name == self._name and (is_anywhere or self._owner.is_home(path)) for path, name in origins)

    def _reads_variable(self, source: Source, offset: int) -> bool:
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

    def _is_table(self, source: Source, offset: int) -> bool:
        node = source.at(offset)
        if node.type == "property_identifier":
            return bool(_PRISMA_CALL.match(source.data[node.end_byte : node.end_byte + 80].decode(errors="replace")))
        return sql.has_table(source.string_around(node)[0], naming.flat(self._name))


def _origins(start: Declaration) -> Iterator[tuple[str, str]]:
    """The files and names that a word leads through, to what it refers to."""
    waiting = [start]
    for source, node in waiting:
        source.program.spend()
        further, receiver = list[Declaration](), None
        imports = [found] if (found := source.imported(node)) else []
        if not imports and not source.scope_of(node) and source.is_member(node):
            receiver = source.receiver(node) or ()
            imports = [Import(atom, text_of(node)) for atom in receiver if isinstance(atom, Module)]
        for module, name in imports:
            further = source.program.export([module], name or "default")
            further = [each for each in further if name or "module.exports" in each.source.text]
            yield from ((path, name) for path in source.program.files(module) or [module.place])
            if not further and module.place:
                yield from ((path, name) for path in source.program.reached(module))
        if source.scope_of(node) == source.root and not imports:
            yield source.path, text_of(node)
        elif not imports and receiver is None and "identifier" in node.type and not source.scope_of(node):
            further = source.resolve(node)
            places = [path for module in source.wildcards() for path in source.program.reached(module)]
            yield from ((path, text_of(node)) for path in ([] if further else [source.path, *places]))
        waiting += [each for each in further if each not in waiting]


def _aliases(source: Source, node: Node) -> list[str]:
    """The other name in `import a as b`, `export { a as b }` or `const { a: b } = require(…)`."""
    parent = source.up(node, 2 if source.up(node).type == "dotted_name" else 1)
    alias = parent.child_by_field_name("value" if parent.type == "pair_pattern" else "alias")
    return [text_of(alias)] if alias else []


def _imported_names(source: Source) -> set[str]:
    keywords = (*source.occurrences("import"), *source.occurrences("require"))
    statements = (source.up(node, 1 if node.type == "import" else 2) for node in keywords)
    return {word for statement in statements for word in re.findall(r"[\w$]+", text_of(statement)[:5000])}
