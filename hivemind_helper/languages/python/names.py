"""Following a name to the statement that defines it, which may be in another file."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tree_sitter import Node

from hivemind_helper.languages.compare.project import ParsedFile, Project
from hivemind_helper.languages.limits import MAX_HOPS, Unreadable
from hivemind_helper.languages.python.expressions import arguments
from hivemind_helper.languages.syntax import child, text_of

IN_MODULE = ":"  # `blog.urls:urlpatterns` is a name in a module that a string refers to, and no import.


@dataclass
class ParsedPython(ParsedFile):
    """It keeps its syntax tree: what depends on other files is read once a change asks for it."""

    root: Node | None = None
    statements: dict[str, Node] = field(default_factory=dict)  # Its classes, functions and assignments, by name.
    has_wildcard_import: bool = False


class PythonProject(Project):
    def follow(self, path: str, name: str) -> tuple[str, str]:
        module, is_in_module, inner = name.partition(IN_MODULE)
        if is_in_module and self._resolver:
            path, name = next(self._resolver.likely_files(path, module), ""), inner
        return super().follow(path, name)


@dataclass(frozen=True)
class Names:
    """Those that one file can use. Without a project none is followed, as while the file is still being parsed."""

    project: Project | None = None
    path: str = ""
    is_imported: bool = False  # We came here from the file that is being compared.

    @property
    def file(self) -> ParsedPython:
        """Empty if it is not there, or does not parse."""
        with suppress(Unreadable):
            if self.project and isinstance(file := self.project.file(self.path), ParsedPython):
                return file
        return ParsedPython()

    def definition(self, name: str) -> "Code | None":
        """A class, a function or an assignment."""
        if not (self.project and name.replace(".", "_").isidentifier()):
            return None
        with suppress(Unreadable):
            path, name = self.project.follow(self.path, name)
            home = self._of(path)
            may_be_imported = home.file.has_wildcard_import and name[:1].isupper() and name not in home.file.statements
            if may_be_imported and (found := self.project.find(path, name)):
                home = self._of(found.path)
            if statement := home.file.statements.get(name):
                return Code(statement, home)
        return None

    def _of(self, path: str) -> "Names":
        return replace(self, path=path, is_imported=self.is_imported or path != self.path)


class Code(NamedTuple):
    """A piece of syntax, with what the names in it mean."""

    node: Node
    names: Names

    @property
    def text(self) -> str:
        return text_of(self.node)

    @property
    def value(self) -> "Code":
        """What a constant stands for. Anything else stands for itself."""
        code = self
        for _ in range(MAX_HOPS):
            definition = code.names.definition(code.text)
            if not (definition and (assigned := child(definition.node, "right"))):
                break
            code = Code(assigned, definition.names)
        return code

    @property
    def positional(self) -> list["Code"]:
        return [Code(node, self.names) for node in arguments(self.node)[0]]

    @property
    def keywords(self) -> dict[str, "Code"]:
        return {name: Code(node, self.names) for name, node in arguments(self.node)[1].items()}


Keywords = dict[str, Code]


def is_set(keywords: Keywords, name: str, to: bool = True) -> bool:
    return name in keywords and keywords[name].value.text == str(to)
