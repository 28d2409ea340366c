"""Which of the old routes a JavaScript server still answers, though none is spelled as it was."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.project import FilePair, ParsedFile

ANY_METHOD = "ALL"
_ONE, _REST = "{}", "{...}"  # In a slot: one segment of the path, and all that follow.
_WILDCARD = re.compile(r"\{\.\.\.[^}]*\}|(?::\w+)?\(\.\*\)|:\w+[*+]|(?<=/)\*\w*")
_PARAMETER = re.compile(r"\{[^}]+(?<!\.\.\.)\}|:\w+")
_OPTIONAL = re.compile(r"(/:\w+(?:\([^/]*\))?)\?|\{([/.*][^.{}][^{}]*|/)\}")  # in Express 4, and in 5
_MAX_OPTIONAL = 3


class Matching(NamedTuple):
    """What a router tells apart in a path."""

    case: bool
    trailing_slash: bool


def route(method: str, path: str, handler: Declaration) -> Declaration:
    name = f"{method.upper()} {path}"
    return replace(handler, name=name, kind="route", shape=name + handler.shape, slot=name)


def add_routes(file: ParsedFile, routes: Iterable[Declaration]) -> None:
    """A path with an optional part is two routes. What a parameter is called makes no difference."""
    for each in routes:
        for number, name in enumerate(_spelled_out(each.name)):
            slot, shape = _PARAMETER.sub(_ONE, _WILDCARD.sub(_REST, name)), each.shape.replace(each.name, name, 1)
            found = replace(each, name=name, shape=shape, slot=slot, path=file.path)
            found.rename_clue += " " * number
            file.declarations.setdefault(slot, found)


def _spelled_out(name: str, depth: int = _MAX_OPTIONAL) -> Iterator[str]:
    if depth and (optional := _OPTIONAL.search(name)):
        for part in (optional[1] or optional[2], ""):
            yield from _spelled_out(name[: optional.start()] + part + name[optional.end() :], depth - 1)
    else:
        yield f"{name}/" if name.endswith(" ") else name


def routes_of(file: ParsedFile) -> list[Declaration]:
    return [each for each in file.declarations.values() if each.kind == "route"]


def take_routes(file: ParsedFile) -> list[Declaration]:
    return [file.declarations.pop(key) for key, each in list(file.declarations.items()) if each.kind == "route"]


def keep_answered(pairs: list[FilePair], matching_in: Callable[[str], Matching]) -> None:
    """A new route takes the slot of an old one that it equals, and an old one that a new one covers is left out."""
    old_slots = {each.slot for pair in pairs for each in routes_of(pair.old)}
    new_slots = {each.slot for pair in pairs for each in routes_of(pair.new)}
    gone = [(pair.old, each) for pair in pairs for each in routes_of(pair.old) if each.slot not in new_slots]
    added = [(pair.new, each) for pair in pairs for each in routes_of(pair.new) if each.slot not in old_slots]
    matching = {file.path: matching_in(file.path) for file, _ in added} if gone else {}
    for old_file, old in gone:
        is_covered = _is_implied(old.slot, new_slots)
        for new_file, new in added:
            was, now = (_normal(each.slot, matching[new_file.path]) for each in (old, new))
            if was == now and new.slot in new_file.declarations:
                del new_file.declarations[new.slot]
                new_file.declarations[old.slot] = replace(new, slot=old.slot)
                is_covered = False
                break
            is_covered = is_covered or _covers(now, was)
        if is_covered:
            del old_file.declarations[old.slot]


def _normal(slot: str, matching: Matching) -> str:
    method, _, path = slot.partition(" ")
    path = path if matching.trailing_slash else path.removesuffix("/")
    return f"{method} {path if matching.case else path.lower()}"


def _is_implied(old: str, slots: set[str]) -> bool:
    """Servers answer HEAD and OPTIONS by themselves. A handler for every method does not say which were meant."""
    method, _, path = old.partition(" ")
    methods = {slot.partition(" ")[0] for slot in slots if slot.partition(" ")[2] == path}
    return "GET" in methods if method == "HEAD" else bool(methods) and method in ("OPTIONS", ANY_METHOD)


def _covers(new: str, old: str) -> bool:
    """A parameter does not stand in for a word: `/users/:id` would take `/users/me` and do something else with it."""
    (method, _, path), (old_method, _, old_path) = new.partition(" "), old.partition(" ")
    if method not in (old_method, ANY_METHOD) or path == f"/{_REST}":  # That is for the page that says "not found".
        return False
    if not old_path.startswith(path.partition("{")[0]):  # Most end here, without a pattern to compile.
        return False
    pattern = re.escape(path).replace(re.escape(_REST), ".+").replace(re.escape(_ONE), r"\{\}(?:\([^/]*\))?")
    return bool(re.fullmatch(pattern, old_path))
