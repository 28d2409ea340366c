"""What a Go package offers to importers."""

from dataclasses import replace
from posixpath import dirname

from hivemind_helper.languages.compare.exports import Exports, Importing
from hivemind_helper.languages.compare.project import ParsedFile, Project


def _offered(project: Project, file: ParsedFile) -> Exports:
    """A constant's key has its type before it, but importers write just its name. Methods go with their type."""
    public = [each for each in file.declarations.values() if each.public]
    found = [replace(each, name=each.name.rpartition(".")[2]) if each.kind == "member" else each for each in public]
    return {each.name: each for each in found if each.name.isidentifier()}


IMPORTING = Importing(dirname, lambda move: move.takes_along("go.mod"), _offered)
