"""What every reader turns its text into, and the spelling of shapes that they share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from hivemind_helper.languages.records import Kind

Flow = Literal["in", "out", "both"]  # Whether its users supply it or receive it.
DEFAULT = " = …"  # Shapes leave the machine, so this stands for every value.
OBJECT = "{}"  # In a type: the object whose fields are the declaration's members.


class Base(NamedTuple):
    """A type that another inherits members from: all of them, `only` some, or all but those `without`."""

    name: str
    only: frozenset[str] | None = None
    without: frozenset[str] = frozenset()


@dataclass(eq=False, slots=True)
class Declaration:
    """A type, function, route or variable, or a member or parameter of one, in the same terms for every language."""

    name: str
    kind: Kind
    shape: str = ""  # How it is shown. Empty for a name that exists, but that we cannot see into.
    line: int = 0
    type: frozenset[str] = frozenset()  # The alternatives of a union. Empty if it is not stated.
    required: bool = False
    built: bool = False  # Users build it from its fields, so a new required one breaks them. On a field: its owner.
    members: dict[str, "Declaration"] = field(default_factory=dict)
    parameters: list["Declaration"] | None = None
    bases: tuple[Base, ...] = ()
    # How much it admits, where more is wider: {"length": 50}, or {"minimum": -3} for 3 and up. Absent is no limit.
    limits: dict[str, float] = field(default_factory=dict)
    flow: Flow = "both"
    mode: str = ""  # What else must stay as it is, if both sides state it: `async`, a name in JSON.
    slot: str = ""  # What users reach it by, if not by its name: a parameter's position, a default export.
    rename_clue: str = ""  # What survives a rename, such as a route's handler. It may be a value, so it is never shown.
    public: bool = True
    structural: bool = False  # Its name and its definition can stand for each other, as an alias's do.
    path: str = ""
    removed_in: str = ""  # The file that would remove it, if that is not its own: a migration.
    moved_to: "Declaration | None" = None  # If it has left its namespace: the same in the new one.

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
