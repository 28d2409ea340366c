"""What goes into the parsers and comes out of them. Importing it loads no parser."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypedDict

# A member is an enum's. An export is a name as one module offers it, wherever it is defined.
Kind = Literal["type", "field", "member", "function", "route", "variable", "export"]
How = Literal["added", "removed", "renamed", "retyped", "required", "relaxed"]
# `json` reads a model's JSON, and `json or input` may also build the model, by the names that JSON has.
Users = Literal["", "readers", "attribute", "json", "json or input"]
DEFAULT_EXPORT, PASSED_ON = "default ", "re-exported "  # how the shape of such an export begins


class Snapshot(Protocol):
    """A project's files at one moment. Paths are from its root."""

    @property
    def paths(self) -> Sequence[str]: ...

    def read(self, path: str) -> str | None:
        """With plain line ends and no byte order mark. None if it is not there. Raises ValueError if it is huge."""

    def containing(self, word: str) -> Sequence[str]:
        """The text files that have this, in any case."""


class InterfaceChange(TypedDict):
    key: str  # as code names it: `User.id`, `POST /api/login`, `DATABASE_URL`
    kind: Kind
    how: How
    breaking: bool
    old: str | None  # its shape on one line, without any default value. None if it is new.
    new: str | None  # None if it is gone. After a rename, the shape under the new name.
    now: str  # its new key after a rename, and otherwise empty
    path: str  # of the file that defines it, or last did
    source: str  # of the file that defined it before
    old_line: int  # in `source`, from 1. Zero if the changed files do not show it.
    new_line: int  # in `path`, likewise


class Comparison(NamedTuple):
    changes: list[InterfaceChange]
    unread: list[str]  # files of a known kind that do not parse, or are past a limit


class Definition(NamedTuple):
    """Two with one `scope` and `name` cannot both work."""

    scope: str  # a module, a class, a Go package or an app
    name: str  # `count_items`, `Cart.total`, `GET /api/items/{id}`
    mark: str  # by which `marks.marks` knows it
    path: str


class Query(NamedTuple):
    key: str
    defined_in: str = ""  # the file that defines it, or did until it was removed
    lacking: bool = False  # for a newly required field: where its owner is built without it
    imported_as: str = ""  # for an export: its name, `default` or `shop.Cart`. Only imports of that count.
    only: Users = ""  # for a field that changes for just some of its users
    arguments: str = ""  # for a GraphQL field of which only these change, with spaces between them


class Use(NamedTuple):
    path: str
    line: int  # from 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"
