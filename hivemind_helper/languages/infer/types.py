"""What an expression may be. Unions and intersections are alike here, and so are a class and its instances."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tree_sitter import Node

from hivemind_helper.languages.resolver import FOREIGN

if TYPE_CHECKING:
    from hivemind_helper.languages.infer.source import SourceFile

SELF = "Self"
_MAX_ALTERNATIVES = 120
_MAX_NESTING = 3


class Atom:
    """One alternative. Two are equal only if they are the same, since comparing nested types can take for ever."""


Type = tuple[Atom, ...]  # Empty if nothing is known.

Bindings = Mapping[str, Type]
_Atom = TypeVar("_Atom", bound=Atom)


class Definition(NamedTuple):
    """The node that declares a name."""

    source: "SourceFile"
    node: Node


@dataclass(eq=False)
class Named(Atom):
    """A type's name. It stands beside what it names, or alone if that is not to be found."""

    name: str
    path: str = FOREIGN
    definition: Definition | None = None


@dataclass(eq=False)
class Guess(Atom):
    """Something of which only the name is known, and what it is a member of."""

    name: str
    owner: Type = ()


@dataclass(eq=False)
class Written(Atom):
    """Something that the project's code defines, with what its generic parameters stand for."""

    source: "SourceFile"
    node: Node
    bindings: Bindings = field(default_factory=dict)


class Shape(Written):
    """A class, interface, struct or object literal."""

    def members(self, name: str) -> list[Definition]:
        """Its own declarations of that name."""
        return self.source.members(self.node, name)


class Function(Written):
    pass


@dataclass(eq=False)
class Module(Atom):
    importer: "SourceFile"
    place: str

    @property
    def files(self) -> list[str]:
        return self.importer.resolver.files(self.place)


@dataclass(eq=False)
class TypeVariable(Atom):
    """A generic's parameter."""

    name: str


@dataclass(eq=False)
class Signature(Atom):
    parameters: tuple[Type, ...]
    result: Type = ()


@dataclass(eq=False)
class TupleOf(Atom):
    items: tuple[Type, ...]


@dataclass(eq=False)
class Options(Atom):
    """An object that a library takes or gives."""

    members: Bindings


@dataclass(eq=False)
class Holder(Atom):
    content: Type


@dataclass(eq=False)
class Many(Holder):
    """A list, or a map."""

    key: Type | None = None  # None for a list


class Box(Holder):
    """A library's wrapper, such as a query or a response. It passes for its content, or for many of them."""


@dataclass(eq=False)
class Subset(Holder):
    """Some of its content's members."""

    only: frozenset[str] | None = None
    without: frozenset[str] = frozenset()
    optional: bool = False


PLAIN: Type = (Named(""),)  # a number, a string and the like


def union(types: Iterable[Type]) -> Type:
    return tuple(dict.fromkeys(atom for each in types for atom in each))[:_MAX_ALTERNATIVES]


def type_of(definitions: Iterable[Definition]) -> Type:
    return union(source.value(node) for source, node in definitions)


def only(class_: type[_Atom], atoms: Iterable[Atom]) -> tuple[_Atom, ...]:
    return tuple(atom for atom in atoms if isinstance(atom, class_))


def is_known(type_: Type) -> bool:
    return any(
        not all(isinstance(inner, Guess | TypeVariable) for inner in atom.content)
        if isinstance(atom, Holder)
        else not isinstance(atom, Guess | TypeVariable)
        for atom in type_
    )


def or_guess(type_: Type, name: str) -> Type:
    return type_ if is_known(type_) else (Guess(name), *type_)


def bind(type_: Type, bindings: Bindings, depth: int = 0) -> Type:
    """With the generics' parameters filled in."""
    if not bindings or depth > _MAX_NESTING:
        return type_
    return union(_bound(atom, bindings, depth + 1) for atom in type_)


def _bound(atom: Atom, bindings: Bindings, depth: int) -> Type:
    match atom:
        case TypeVariable():
            return bindings.get(atom.name, (atom,))
        case Written():
            own = {name: bind(each, bindings, depth + 1) for name, each in atom.bindings.items()}
            return (replace(atom, bindings={**bindings, **own}),)
        case Holder():
            return (replace(atom, content=bind(atom.content, bindings, depth)),)
        case TupleOf():
            return (TupleOf(tuple(bind(each, bindings, depth) for each in atom.items)),)
        case Signature():
            parameters = tuple(bind(each, bindings, depth) for each in atom.parameters)
            return (Signature(parameters, bind(atom.result, bindings, depth)),)
    return (atom,)
