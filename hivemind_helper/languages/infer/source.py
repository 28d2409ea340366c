"""A project's files, each read only as far as a question needs. Each language fills in what its syntax means."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from tree_sitter import Node

from hivemind_helper.languages.infer.types import Definition, Guess, Module, Named, Type, type_of, union
from hivemind_helper.languages.kinds import language_of, load
from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.resolver import FOREIGN, LOST, ModuleResolver
from hivemind_helper.languages.script_blocks import is_component
from hivemind_helper.languages.syntax import first, holds, parse, text_of

_WORDS_ONLY = bytes(byte if byte > 127 or chr(byte).isalnum() or byte in b"_$#" else 32 for byte in range(256))
_MEMBER_ROLES = (
    *("attribute.attribute", "keyword_argument.name", "keyword_pattern"),
    *("nested_type_identifier.name", "qualified_type.name"),
)
_MAX_DEPTH = 400
_MAX_DEFINITIONS = 12
_MAX_STEPS = 20_000
_MAX_NESTING = 90
_MAX_FAILURES = 5
_Place = TypeVar("_Place")


class Import(NamedTuple):
    module: Module
    name: str  # empty for the module itself


class Parameter(NamedTuple):
    name: str
    annotation: Node | None


class Construction(NamedTuple):
    type: Type
    names: list[str]
    unnamed: int = 0  # how many members are given by position


class SourceFile(ABC):
    """One file. Work starts from where a word occurs in the text, so most of the tree is never walked."""

    RESOLVER: type[ModuleResolver]
    FUNCTIONS: tuple[str, ...] = ()  # the kinds of node that a `return` can belong to
    CONSTRUCTIONS: tuple[str, ...]  # the kinds of node that may build something
    REEXPORT: re.Pattern[str] | None = None  # Its group is a module all of whose names the file passes on.
    TYPE_TEST: re.Pattern[bytes] | None = None  # Its last group is an expression whose type is tested.
    SHARES_MEMBERS = False  # whether a member that is declared again is one with its base's

    def __init__(self, program: "Program", path: str, text: str) -> None:
        self.program, self.path, self.text = program, path, text
        self.data = text.encode(errors="replace")
        self._words = b" " + self.data.translate(_WORDS_ONLY) + b" "
        self._roles: dict[int, tuple[Node, str]] = {}
        self._occurrences: dict[str, list[Node]] = {}
        self._homes: dict[tuple[str, str], dict[Node, list[Node]]] = {}

    @cached_property
    def root(self) -> Node:
        """Empty if it is nested too deeply: finding a node's parent takes as long as the node is deep."""
        node = root = parse(self.path, self.text)
        for _ in range(_MAX_DEPTH):
            if node.descendant_count < _MAX_DEPTH:
                return root
            node = max(node.children, key=lambda child: child.descendant_count)
        return parse(self.path, "")

    @property
    def resolver(self) -> ModuleResolver:
        return self.program.resolver(self.RESOLVER)

    def module(self, name: str) -> Module:
        """The one that this file imports by that name."""
        return Module(self, self.resolver.place(self.path, name))

    def mentions(self, word: str) -> bool:
        return f" {word} ".encode(errors="replace") in self._words

    def offsets(self, word: str) -> Iterator[int]:
        needle, start = f" {word} ".encode(errors="replace"), -1
        while (start := self._words.find(needle, start + 1)) >= 0:
            yield start

    def at(self, offset: int) -> Node:
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def occurrences(self, word: str) -> list[Node]:
        """The tokens that are this word: names, and strings that hold nothing else."""
        if word not in self._occurrences:
            nodes = map(self.at, self.offsets(word))
            size = len(word.encode(errors="replace"))
            self._occurrences[word] = [node for node in nodes if node.end_byte - node.start_byte == size]
        return self._occurrences[word]

    def position(self, node: Node) -> tuple[Node, str]:
        """Its parent, and its role there, as in `call.function`. The root has no role."""
        if node.id not in self._roles:
            parent, role = node.parent, ""
            if parent:
                cursor = parent.walk()
                cursor.goto_first_child_for_byte(node.start_byte)
                role = f"{parent.type}.{cursor.field_name}" if cursor.field_name else parent.type
            self._roles[node.id] = parent or node, role
        return self._roles[node.id]

    def up(self, node: Node, steps: int = 1) -> Node:
        for _ in range(steps):
            node = self.position(node)[0]
        return node

    def enclosing(self, node: Node, kinds: Iterable[str]) -> Node:
        """The root if there is none."""
        while True:
            node, role = self.position(node)
            if not role or node.type in kinds:
                return node

    def statements(self, function: Node, keyword: str) -> list[Node]:
        """A function's own `return` or `yield` statements."""
        inside = (self.up(node) for node in self.occurrences(keyword) if holds(function, node))
        return [node for node in inside if self.enclosing(node, self.FUNCTIONS) == function][:_MAX_DEFINITIONS]

    @cached_property
    def _type_tests(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for test in self.TYPE_TEST.finditer(self.data) if self.TYPE_TEST else ():
            found.setdefault(test[test.lastindex or 0], []).append(test.end() - 1)
        return found

    def tests_of(self, node: Node, kinds: Iterable[str]) -> Iterator[Node]:
        """The nodes of these kinds that test an expression's type earlier in its function. The latest comes first."""
        for offset in reversed(self._type_tests.get(node.text or b"", ())):
            test = self.enclosing(self.at(offset), kinds)
            if test.end_byte < node.start_byte and holds(self.enclosing(test, self.FUNCTIONS), node):
                yield test

    def string_around(self, node: Node) -> tuple[bytes, int]:
        """The text of the string that this is part of, with what is joined to it, and where that starts."""
        if "string" not in node.type:
            return b"", 0
        while "string" in self.up(node).type or self.up(node).type in ("binary_expression", "binary_operator"):
            node = self.up(node)
        return node.text or b"", node.start_byte

    def is_member(self, node: Node) -> bool:
        """Whether the word belongs to what stands before it, and is not looked for in the scopes around it."""
        parent, role = self.position(node)
        is_later = role in ("dotted_name", "member_type") and node != first(parent)
        return is_later or role in _MEMBER_ROLES or node.type in ("property_identifier", "field_identifier")

    def declared_in(self, name: str, home_of: Callable[[Node], Node | None]) -> dict[Node, list[Node]]:
        """The nodes that declare the name, by their scope or their shape."""
        key = name, home_of.__name__
        if key not in self._homes:
            found: dict[Node, list[Node]] = {}
            for node in self.occurrences(name):
                if home := home_of(node):
                    found.setdefault(home, []).append(node)
            self._homes[key] = found
        return self._homes[key]

    def resolve(self, node: Node) -> list[Definition]:
        """What a name refers to from where it stands."""
        homes = self.declared_in(text_of(node), self.scope_of)
        for scope in sorted((each for each in homes if holds(each, node)), key=lambda each: each.descendant_count):
            if found := self.visible(node, scope, homes[scope]):
                return self.definitions(found)
        return self.program.export(self.wildcards(), text_of(node))

    def definitions(self, nodes: Iterable[Node]) -> list[Definition]:
        return [Definition(self, node) for node in nodes][:_MAX_DEFINITIONS]

    def value(self, node: Node | None) -> Type:
        """The type of an expression or a declared name, or the type that an annotation means."""
        return self.program.once(self.evaluate, node) if node else ()

    def values(self, nodes: Iterable[Node | None]) -> Type:
        return union(map(self.value, nodes))

    def expected(self, node: Node) -> Type:
        """The type that its surroundings ask of an expression."""
        return self.program.once(self.context, node)

    def referred(self, node: Node) -> Type:
        """The type of a name that is not declared just here."""
        if found := self.resolve(node):
            return type_of(found)
        return self.undeclared(text_of(node), LOST if self.wildcards() else self.path)

    def undeclared(self, name: str, place: str = FOREIGN) -> Type:
        return (Named(name, place),) if name[:1].isupper() else (Guess(name),)

    def label(self, name: Node) -> Named:
        return Named(text_of(name), self.path, Definition(self, self.up(name)))

    def members(self, shape: Node, name: str) -> list[Definition]:
        return self.definitions(self.declared_in(name, self.shape_of).get(shape, ()))

    def exports(self, name: str) -> list[Node]:
        """What another file gets if it imports this name."""
        homes = self.declared_in(name, self.scope_of)
        return homes.get(self.root, []) if homes else []

    def visible(self, node: Node, scope: Node, declared: list[Node]) -> list[Node]:
        """Those of a scope's declarations that the name at `node` may mean."""
        return declared

    @cached_property
    def _reexported(self) -> list[str]:
        return self.REEXPORT.findall(self.text) if self.REEXPORT else []

    def reexports(self) -> list[Module]:
        return [self.module(name) for name in self._reexported]

    def imported(self, node: Node) -> Import | None:
        """What this name stands for, if it is part of an import."""
        return None

    def wildcards(self) -> list[Module]:
        """The modules all of whose names are in scope."""
        return []

    def quoted(self, name: str) -> list[int]:
        """The offsets at which a name of the top level stands in a quoted annotation."""
        return []

    def order(self, shape: Node) -> list[str]:
        """The members that can be given by position."""
        return []

    @abstractmethod
    def scope_of(self, node: Node) -> Node | None:
        """The scope in which this declares a name, if it declares one."""

    @abstractmethod
    def shape_of(self, node: Node) -> Node | None:
        """The shape of which this declares a member, if it declares one."""

    @abstractmethod
    def evaluate(self, node: Node) -> Type:
        """Works out `value`."""

    @abstractmethod
    def context(self, node: Node) -> Type:
        """Works out `expected`."""

    @abstractmethod
    def receiver(self, node: Node) -> Type | None:
        """The type of which this word names a member. None if it names no member."""

    @abstractmethod
    def defines(self, node: Node) -> bool:
        """Whether this is a member's definition, in the type that its receiver begins with."""

    @abstractmethod
    def bases(self, shape: Node) -> Type: ...

    @abstractmethod
    def generics(self, declaration: Node) -> list[str]:
        """The names of its type parameters."""

    @abstractmethod
    def parameters(self, function: Node) -> list[Parameter]: ...

    @abstractmethod
    def result(self, function: Node) -> Type: ...

    @abstractmethod
    def construction(self, node: Node) -> Construction | None:
        """What this builds, if it names all the members that it gives."""


class TooHard(Exception):
    """One place asks for more work than any real code does."""


class Program:
    """The files that have been opened, and what has been worked out about them."""

    def __init__(self, project: Snapshot) -> None:
        self._project, self._defined_in = project, ""
        self._sources: dict[str, SourceFile] = {}
        self._resolvers: dict[type[ModuleResolver], ModuleResolver] = {}
        self._types: dict[tuple[object, int], Type] = {}
        self._exports: dict[tuple[ModuleResolver, str, str], list[Definition]] = {}
        self._steps = self._nesting = 0

    def begin(self, defined_in: str) -> None:
        """Forgets all types, so that no answer depends on the queries before it."""
        if defined_in != self._defined_in:
            self._defined_in, self._resolvers = defined_in, {}
        self._types, self._exports = {}, {}

    def resolver(self, class_: type[ModuleResolver]) -> ModuleResolver:
        if class_ not in self._resolvers:
            self._resolvers[class_] = class_(self._project, gone=self._defined_in)
        return self._resolvers[class_]

    def source(self, path: str) -> SourceFile:
        """Empty for a file that is gone, huge or minified."""
        if path not in self._sources:
            class_ = load(language_of(path), "components" if is_component(path) else "inference").SOURCE_FILE
            self._sources[path] = class_(self, path, text_or_empty(self._project, path))
        return self._sources[path]

    def matching(self, places: Iterable[_Place], is_use: Callable[[_Place], bool]) -> Iterator[_Place]:
        """Those of one file that are uses. Each gets a fixed amount of work, and several that need more end it."""
        failures = 0
        for place in places:
            self._steps = _MAX_STEPS
            try:
                if is_use(place):
                    yield place
            except (TooHard, RecursionError):
                if (failures := failures + 1) == _MAX_FAILURES:
                    return

    def spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise TooHard

    def once(self, work: Callable[[Node], Type], node: Node) -> Type:
        """A type that depends on itself, or lies too far away, is unknown."""
        key = work, node.id
        if key not in self._types:
            if self._nesting >= _MAX_NESTING:
                return ()
            self.spend()
            self._types[key] = ()
            self._nesting += 1
            try:
                self._types[key] = work(node)
            finally:
                self._nesting -= 1
        return self._types[key]

    def export(self, modules: Iterable[Module], name: str) -> list[Definition]:
        """From the first of them that has it."""
        for module in modules:
            key = module.importer.resolver, module.place, name
            if key not in self._exports:
                self._exports[key] = self._search(module, name)
            if self._exports[key]:
                return self._exports[key]
        return []

    def _search(self, module: Module, name: str) -> list[Definition]:
        sources = map(self.source, self.reached(module))
        return next((source.definitions(found) for source in sources if (found := source.exports(name))), [])

    def reached(self, module: Module) -> Iterator[str]:
        """Its files, and those whose names it passes on."""
        waiting = list(module.files)
        seen = set(waiting)
        for path in waiting:
            yield path
            further = [each for other in self.source(path).reexports() for each in other.files]
            waiting += [each for each in further if each not in seen]
            seen.update(further)
