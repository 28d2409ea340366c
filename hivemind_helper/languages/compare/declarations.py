"""What every reader turns its text into."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hivemind_helper.languages.records import Kind

Files = Sequence[tuple[str, str]]
Flow = Literal["in", "out", "both"]  # Whether its users supply it or receive it.
DEFAULT = " = …"  # Shapes leave the machine, so this stands for every value.
OBJECT = "{}"  # In a type: the object whose fields are the declaration's members.


class Base(NamedTuple):
    name: str
    only: frozenset[str] | None = None
    without: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class Declaration:
    name: str
    kind: Kind
    shape: str = ""  # Empty for a name that exists, but that we cannot see into.
    line: int = 0
    type: frozenset[str] = frozenset()  # The alternatives of a union. Empty if it is not stated.
    required: bool = False
    built: bool = False  # Users build it from its fields. On a field: they so build its owner.
    members: dict[str, "Declaration"] = field(default_factory=dict)
    parameters: list["Declaration"] | None = None
    bases: tuple[Base, ...] = ()
    flow: Flow = "both"
    mode: str = ""  # What else must stay as it is, if both sides state it: `async`, a name in JSON.
    slot: str = ""  # What users reach it by, if not by its name: a parameter's position, a default export.
    trace: str = ""  # What survives a rename, such as a route's handler. It may be a value, so it is never shown.
    public: bool = True
    structural: bool = False  # Its name and its definition can stand for each other.
    path: str = ""
    removed_in: str = ""  # The file that would remove it, if that is not its own: a migration.

    @property
    def identity(self) -> str:
        return self.slot or self.name


def by_identity(declarations: Iterable[Declaration]) -> dict[str, Declaration]:
    return {declaration.identity: declaration for declaration in declarations}


def union(alternatives: Iterable[str]) -> str:
    return " | ".join(sorted(alternatives, key=lambda text: (text in ("None", "null", "undefined"), text)))


def quoted(text: str) -> str:
    """A string in a shape, from the source between its quotes. Its end must be clear, so that it can be hidden."""
    return '"' + re.sub(r'(\\.)|"', lambda found: found[1] or '\\"', text) + '"'


def typed(name: str, alternatives: Iterable[str]) -> str:
    return f"{name}: {text}" if (text := union(alternatives)) else name


class Route(NamedTuple):
    router: str
    method: str
    path: str
    handler: Declaration


class Mount(NamedTuple):
    parent: str
    child: str
    prefix: str | None  # None if the text does not show it.
    replaces: bool = False  # the child's own prefix


class ImportedName(NamedTuple):
    module: str  # as it is written
    name: str  # Empty for the whole module.


@dataclass
class ParsedFile:
    """One file. A member that is declared apart from its owner is listed by its whole key."""

    declarations: dict[str, Declaration] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)  # The text around what the grammar rejects.
    imports: dict[str, ImportedName] = field(default_factory=dict)
    routers: dict[str, str | None] = field(default_factory=dict)  # with their own prefixes
    routes: list[Route] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)
    path: str = ""


Finder = Callable[[str, str], Declaration | None]  # The type that a name stands for in a file. May be Unreadable.


class FilePair(NamedTuple):
    """The two sides of a file."""

    old: ParsedFile
    new: ParsedFile


class Reading(NamedTuple):
    edits: list[FilePair]
    unread: list[tuple[str, str]]
    find_old: Finder = lambda path, name: None
    find_new: Finder = lambda path, name: None
