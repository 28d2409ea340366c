"""The lines of GraphQL queries, mutations and fragments that use a key. Importing it loads no parser."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from hivemind_helper.languages.kinds import is_code
from hivemind_helper.languages.limits import MAX_SEARCHED, text_or_empty
from hivemind_helper.languages.records import Snapshot
from hivemind_helper.languages.schemas.embedded import ENDINGS, documents

if TYPE_CHECKING:
    from hivemind_helper.languages.schemas.graphql_types import TypeIndex

_KEY = re.compile(r"@?\w+(\.\w+){0,2}")
_OPERATION = re.compile(r"\b(query|mutation|subscription)\b\s*\w*\s*[({@]|\bfragment\s+\w*\s*on\b|\A(\s|#.*\n)*+\{")
_DEFINITION = re.compile(r"\b(type|interface|input)\s+\w+\s*(\{|@|implements\b)|\bschema\s*\{")


class Operations:
    """It reads the project's schema at most once, and only when an operation has the name that is sought."""

    def __init__(self, project: Snapshot) -> None:
        self._project = project

    def lines_using(self, key: str, path: str, text: str, *, lacking: bool = False) -> list[int]:
        """`key` is a type, a `@directive`, a member such as `User.name` or `Role.ADMIN`, or `Query.users.first`.

        With `lacking`, an input's field is used wherever that input is written out without it.
        """
        key = re.sub(r"\((\w+):?\)$", r".\1", key)  # `Query.users(first:)` is how GraphQL names an argument.
        if not (_KEY.fullmatch(key) and (is_code(path) or path.endswith(ENDINGS))):
            return []
        # An operation relies on an interface without naming it, in a fragment on the type that has it.
        needle = re.compile("" if lacking else rf"{key.rpartition('.')[2]}|\bon\s+{key.partition('.')[0]}\b")
        found = set[int]()
        for lines_before, document in documents(path, text) if needle.search(text) else ():
            if needle.search(document) and _OPERATION.search(document):
                from hivemind_helper.languages.schemas.selections import lines_in

                found.update(lines_before + line for line in lines_in(document, self._types, key, lacking))
        return sorted(found)

    @cached_property
    def _types(self) -> "TypeIndex":
        """From the schema's files, and from code that has its definitions in a string."""
        from hivemind_helper.languages.schemas.graphql_types import TypeIndex

        paths = [path for path in self._project.paths if path.endswith(ENDINGS)]
        in_code = {path for word in ("type Query", "typeDefs") for path in self._project.containing(word)}
        paths += sorted(filter(is_code, in_code.difference(paths)))[:MAX_SEARCHED]
        found = (document for path in paths for _, document in documents(path, text_or_empty(self._project, path)))
        return TypeIndex(filter(_DEFINITION.search, found))
