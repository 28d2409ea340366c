"""What frameworks make of a module. That depends on other files too, so it is added once the changed ones are read."""

import re
from collections.abc import Iterable, Iterator

from hivemind_helper.languages.compare.project import FilePair, ParsedFile, Project, Reading, read_each
from hivemind_helper.languages.limits import MAX_HOPS
from hivemind_helper.languages.typescript import drizzle, express, nestjs, nestjs_requests, nextjs
from hivemind_helper.languages.typescript.constants import Constants
from hivemind_helper.languages.typescript.routes import Matching, add_routes, keep_answered, take_routes

_MAX_DEPENDENTS = 300
_HEIR = re.compile(r"\b(?:class|interface) (\w+)\s+extends ([^{]{1,300})")


def add_to(reading: Reading, earlier: Project, later: Project) -> None:
    before, after, pairs = Constants(earlier), Constants(later), reading.pairs
    changed = {file.path for pair in pairs for file in pair} | {path for pair in reading.unread for path in pair}
    dependents = sorted(set(_dependents(before, after, pairs)) - changed)[:_MAX_DEPENDENTS]
    pairs += read_each(earlier, later, [(path, path) for path in dependents]).pairs
    for constants, files in ((before, [pair.old for pair in pairs]), (after, [pair.new for pair in pairs])):
        for file in files:
            add_routes(file, take_routes(file))  # Those of Express.
            drizzle.read_tables(constants, file)
        nextjs.read_routes(constants, files)
    for pair in pairs:
        nestjs.read_routes(before, after, pair)

    def matching_in(path: str) -> Matching:
        return (
            Matching(case=True, trailing_slash=False)
            if nextjs.may_be_route(path)
            else express.matching(after.text(path))
        )

    keep_answered(pairs, matching_in)
    nestjs_requests.align(pairs)


def _dependents(before: Constants, after: Constants, pairs: list[FilePair]) -> Iterator[str]:
    """The controllers and tables that may be built from what has changed: a prefix, a body's type, shared columns."""
    texts = [before.text(old.path) + after.text(new.path) for old, new in pairs]
    if any(word in text for text in texts for word in nestjs.APP_SETTINGS):
        yield from after.project.containing(nestjs.CONTROLLER)
    types = {name for pair in pairs for name in _changed_types(*pair)}
    if types and after.project.containing(nestjs.CONTROLLER):
        yield from _naming(after.project, nestjs.CONTROLLER, _with_heirs(after, types))
    schemas = [pair.old for pair, text in zip(pairs, texts, strict=True) if re.search(r"drizzle-orm/\w+-core", text)]
    if shared := [name for file in schemas for name, each in file.declarations.items() if each.public]:
        yield from _naming(after.project, "table(", shared)


def _changed_types(old: ParsedFile, new: ParsedFile) -> Iterator[str]:
    for name in old.declarations.keys() & new.declarations.keys():
        sides = old.declarations[name], new.declarations[name]
        was, now = (
            [(each.shape, each.required) for each in side.members.values() if each.kind == "field"] for side in sides
        )
        if was != now or sides[0].bases != sides[1].bases:
            yield name


def _with_heirs(constants: Constants, types: set[str]) -> set[str]:
    """Also by `extends PartialType(NewUser)`."""
    texts = map(constants.text, constants.project.containing(" extends "))
    heads = [(heir, set(re.findall(r"\w+", bases))) for text in texts for heir, bases in _HEIR.findall(text)]
    for _ in range(MAX_HOPS):
        types = types | {heir for heir, bases in heads if bases & types}
    return types


def _naming(project: Project, word: str, names: Iterable[str]) -> list[str]:
    pattern = rf"\b({'|'.join(map(re.escape, names))})\b"
    return [path for path in project.containing(word) if project.matches(path, pattern)]
