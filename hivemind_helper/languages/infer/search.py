"""Finding a key's uses in a project."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import basename, dirname

from hivemind_helper.languages.infer.importers import Importers
from hivemind_helper.languages.infer.source import Program, SourceFile, TooHard
from hivemind_helper.languages.infer.uses import FieldUses, Lacking, NameUses, Owner, carriers
from hivemind_helper.languages.kinds import kind_of, language_of, queried_language_of
from hivemind_helper.languages.limits import text_or_empty
from hivemind_helper.languages.queried.uses import QueriedSearch
from hivemind_helper.languages.records import Query, Snapshot, Use
from hivemind_helper.languages.resolver import module_name
from hivemind_helper.languages.schemas import queries
from hivemind_helper.languages.schemas.embedded import ENDINGS as GRAPHQL_ENDINGS
from hivemind_helper.languages.schemas.operations import Operations
from hivemind_helper.languages.syntax import child, child_text, descendants, parts, text_of
from hivemind_helper.languages.text import (
    FieldMatcher,
    Matcher,
    NameMatcher,
    RouteMatcher,
    lines_using,
    matchers,
    symbols_of,
    uses_in,
)

_NO_CODE = re.compile(
    r"(?i)(\.(csv|tsv|jsonl|ndjson|geojson|har|log|svg|map|snap|po|pot|ipynb|sum|patch|diff|min\.js|min\.css)"
    r"|[.-]lock(b|file|\.json|\.yaml|\.hcl)?|shrinkwrap\.json|(^|/)(changelog|license|readme|authors))$"
)
_MAX_DATA_CHARS = 20_000  # A longer JSON or YAML file is data, not configuration.
_MAX_ROUNDS = 4
_MAX_DEFINING_FILES = 5
_OPERATION_WORDS = ("query", "mutation", "subscription")
_ROUTERS = re.compile(r"(?i)(app|router|routes?|server|mux|group|bp|blueprint)$")


class Search:
    """What it has parsed for one query serves the next."""

    def __init__(self, project: Snapshot) -> None:
        self._project = project
        self._program = Program(project)
        self._queried, self._operations = QueriedSearch(project), Operations(project)

    def uses(self, query: Query, within: Sequence[str] | None = None) -> list[Use]:
        """In these files, or in all. Sorted."""
        if query.imported_as and queried_language_of(query.defined_in):
            return sorted(self._queried.refined(set(), query, within))
        if query.imported_as:
            return sorted(set(self._importers(query, within)))
        if query.arguments:
            keys = (f"{query.key}.{argument}" for argument in query.arguments.split())
            return sorted({use for key in keys for use in self._in_operations(query._replace(key=key), within)})
        if not (table := queries.table_key(query, self._project)):
            return self._by_key(query, within)
        in_any_schema = self._by_key(query._replace(key=table.unqualified), within)
        return [use for use in in_any_schema if table.is_meant_at(self._text(use.path), use.line)]

    def _by_key(self, query: Query, within: Sequence[str] | None) -> list[Use]:
        found: set[Use] = set()
        for matcher in matchers(symbols_of(query.key, [])):
            for home in [query.defined_in] if query.defined_in else self._defining_files(matcher) or [""]:
                self._program.begin(home)
                with suppress(TooHard, RecursionError):
                    if matcher.needle.strip():
                        found.update(self._uses(matcher, query._replace(defined_in=home), within))
            if isinstance(matcher, FieldMatcher) and not query.defined_in:
                with suppress(TooHard, RecursionError):
                    found.update(self._as_no_field(matcher, within))
        return sorted({*self._queried.refined(found, query, within), *self._in_operations(query, within)})

    def _in_operations(self, query: Query, within: Sequence[str] | None) -> Iterator[Use]:
        """GraphQL's. A type from code may be served through a schema too, and a table or a variable is not."""
        if kind_of(query.defined_in) in ("sql", "env", "openapi"):
            return
        words = _OPERATION_WORDS if query.lacking else re.findall(r"\w+", query.key)[-2:]
        for path in self._containing(words, within):
            text = self._program.source(path).text if language_of(path) else self._text(path)
            lines = self._operations.lines_using(query.key, path, text, lacking=query.lacking)
            yield from (Use(path, line) for line in lines)

    def _importers(self, query: Query, within: Sequence[str] | None) -> Iterator[Use]:
        self._program.begin(query.defined_in)
        word = module_name(query.defined_in) if query.imported_as == "default" else query.key
        for source in self._sources(self._containing([word], within)):
            if language_of(source.path) == language_of(query.defined_in):
                yield from _located(source, Importers(query).offsets(source))

    def _as_no_field(self, matcher: FieldMatcher, within: Sequence[str] | None) -> Iterator[Use]:
        """As an event's name, or as a module's function. Imports are followed where the module is the project's."""
        paths = self._containing([matcher.field], within)
        for source in self._sources(paths):
            lines = lines_using([matcher.as_written], _without_comments(source))
            yield from (Use(source.path, line) for line in lines)
        modules = [path for path in self._project.paths if language_of(path) and _is_module(path, matcher.owner)]
        for module in list({dirname(path): path for path in modules}.values())[:_MAX_DEFINING_FILES]:
            self._program.begin(module)
            uses = self._named(matcher.field, module, paths, whole=within is None)
            yield from (use for use in uses if language_of(use.path) == language_of(module))

    def _defining_files(self, matcher: Matcher) -> list[str]:
        """Those that declare a type with this field, or else without it. An empty path searches by name alone."""
        if not isinstance(matcher, FieldMatcher):
            return []
        self._program.begin("")
        declares = re.compile(rf"\b(?:class|interface|type|enum|const|model|input) +{re.escape(matcher.owner)}\b")
        paths = [path for path in self._containing([f" {matcher.owner}"]) if declares.search(self._text(path))]
        schemas = [path for path in paths if kind_of(path) in ("prisma", "graphql")]
        code = [path for path in paths if language_of(path)]
        homes = [path for path in code if Owner(self._program, matcher.owner, path).has(matcher.field)]
        if not (schemas or homes) and len(code) <= _MAX_DEFINING_FILES:
            return ["", *code]
        return [*schemas, *homes] if len(homes) <= _MAX_DEFINING_FILES else []

    def _uses(self, matcher: Matcher, query: Query, within: Sequence[str] | None) -> Iterator[Use]:
        if isinstance(matcher, FieldMatcher):
            owner = Owner(self._program, matcher.owner, query.defined_in)
            if query.lacking:
                yield from self._lacking(owner, matcher.field, within)
                return
            field = FieldUses(owner, matcher.field, query.only)
            paths = self._containing(field.needles, within)
            yield from (use for source in self._sources(paths) for use in _located(source, field.offsets(source)))
        elif isinstance(matcher, NameMatcher) and matcher.name.replace("$", "_").isidentifier():
            paths = self._containing([matcher.name], within)
            yield from self._named(matcher.name, query.defined_in, paths, whole=within is None)
        else:
            paths = self._containing([matcher.needle], within)
            yield from (use for source in self._sources(paths) for use in _in_code_text(matcher, source))
        for path in paths:
            if not language_of(path) and path != query.defined_in and not path.endswith(GRAPHQL_ENDINGS):
                yield from (Use(path, line) for line in uses_in([matcher], path, self._text(path)))

    def _containing(self, words: Iterable[str], within: Sequence[str] | None = None) -> list[str]:
        if within is None:
            within = [path for word in words if word.isprintable() for path in self._project.containing(word)]
        return sorted({path for path in within if not _NO_CODE.search(path)})

    def _sources(self, paths: Iterable[str]) -> list[SourceFile]:
        return [self._program.source(path) for path in paths if language_of(path)]

    def _text(self, path: str) -> str:
        text = text_or_empty(self._project, path)
        return "" if path.endswith((".json", ".xml", ".yaml", ".yml")) and len(text) > _MAX_DATA_CHARS else text

    def _named(self, name: str, defined_in: str, paths: list[str], *, whole: bool) -> Iterator[Use]:
        finder = NameUses(Owner(self._program, name, defined_in))
        searched = {name}
        for _ in range(_MAX_ROUNDS):
            for source in self._sources(paths):
                yield from _located(source, finder.offsets(source, every_import=not whole))
                is_default = any(text_of(node) == name for node in source.exports("default")) if whole else False
                for importer in self._sources(
                    self._containing([module_name(source.path) or source.path]) if is_default else ()
                ):
                    yield from _located(importer, finder.offsets(importer, every_import=True))
            paths = self._containing(sorted(finder.aliases - searched)) if whole else []
            searched |= finder.aliases

    def _lacking(self, owner: Owner, field: str, within: Sequence[str] | None) -> Iterator[Use]:
        paths = self._containing([owner.needle], within)
        for path in paths:
            text = _without_comments(self._program.source(path)) if language_of(path) else self._text(path)
            if owner.may_be_table and (language_of(path) or not path.endswith((".md", ".rst", ".txt"))):
                yield from (Use(path, line) for line in queries.inserts_without(text, owner.name, field))
        sources = self._sources(paths) if within is not None else self._builders(owner, self._sources(paths))
        yield from (use for source in sources for use in _located(source, Lacking(owner, field).offsets(source)))

    def _builders(self, owner: Owner, naming_it: list[SourceFile]) -> list[SourceFile]:
        """Also the files that name a type or a function which takes the owner."""
        everything = self._sources(self._containing((), self._project.paths))
        found, names, known = dict.fromkeys(naming_it), {owner.name}, set[str]()
        for _ in range(_MAX_ROUNDS):
            mentions = [(source, name) for source in everything for name in sorted(names) if source.mentions(name)]
            found.update(dict.fromkeys(source for source, _ in mentions))
            known |= names
            names = {each for source, name in mentions for each in carriers(source, name)} - known
        return list(found)


def _located(source: SourceFile, offsets: Iterable[int]) -> Iterator[Use]:
    line, counted = 1, 0
    for offset in sorted(offsets):
        line, counted = line + source.data.count(b"\n", counted, offset), offset
        yield Use(source.path, line)


def _is_module(path: str, name: str) -> bool:
    return name == (basename(dirname(path)) if path.endswith(".go") else module_name(path))


def _without_comments(source: SourceFile) -> str:
    """Nor docstrings. The lines keep their numbers."""
    data = bytearray(source.data)
    for mark in re.finditer(rb"#|//|/\*|\"\"\"|'''", source.data):
        if data[mark.start()] != ord(" "):
            node = source.at(mark.start())
            node = source.up(node) if node.type == "string_start" else node
            if node.type == "comment" or (node.type == "string" and source.up(node).type == "expression_statement"):
                data[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", node.text or b"")
    return data.decode(errors="replace")


def _in_code_text(matcher: Matcher, source: SourceFile) -> Iterator[Use]:
    if matcher.needle not in source.text.lower():
        return
    lines = uses_in([matcher], source.path, _without_comments(source))
    is_route = lines and isinstance(matcher, RouteMatcher)
    declaring = set(_located(source, _route_declarations(source) if is_route else ()))
    yield from (use for line in lines if (use := Use(source.path, line)) not in declaring)


def _route_declarations(source: SourceFile) -> Iterator[int]:
    """Where a path is given to a decorator, or to a router together with its handler."""
    for node in descendants(source.root):
        if node.type in ("import_statement", "export_statement") and (module := child(node, "source")):
            yield module.start_byte  # `./users` is a file.
        elif arguments := parts(child(node, "arguments")):
            router, _, verb = child_text(node, "function")[-80:].rpartition(".")
            is_routing = verb.startswith("Handle") or verb in ("path", "re_path") or _ROUTERS.search(router)
            has_handler = is_routing and (len(arguments) > 1 or verb == "route")
            if has_handler or source.up(node).type == "decorator":
                yield from (each.start_byte for each in descendants(arguments[0]))
