"""Which entries are about the same thing, in any language and without a model."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hivemind_helper.plan.entry import Entry, same_repository
from hivemind_helper.plan.inputs import folded

_RANKED_CHARS = 400
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORDS = rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]{{2,}})"  # Compiling it takes 7 ms, so only on use.
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = "the and for with use uses used are is be we our all not now to of in on an as at by it or from that this no"
_STOP_WORDS = frozenset(_FILLER.split())
_COMPARED_CHARS = 200
_STEM_CHARS = 5
_MAX_NAMED = 3
_SAME_TASK, _SAME_TOPIC, _SAME_TOPIC_AMONG_FEW = 0.62, 0.43, 0.17  # cosines
_FEW = 5
_TASK_WORDS = "add build create implement make write support new fix update task let can should will when into"
_ROUTE_WORDS = "api endpoint route"
_CONTRACT_WORDS = f"{_ROUTE_WORDS} v1 v2 v3 schema shape type model table dto contract interface"
_ANY_TASK, _A_ROUTE, _ANY_CONTRACT = (frozenset(each.split()) for each in (_TASK_WORDS, _ROUTE_WORDS, _CONTRACT_WORDS))


def words(text: str) -> set[str]:
    found: set[str] = set()
    for unspaced, word in re.findall(_WORDS, folded(_HUMPS.sub(" ", text))):
        if unspaced:
            found.update(unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1)))
        elif word not in _STOP_WORDS:
            found.add(word.removesuffix("s") if len(word) > 3 else word)
    return found


def related(text: str, entries: list[Entry]) -> list[Entry]:
    """The entries that share words with the text, best first. Rare words and words of the key count most."""
    wanted = words(text)
    shared = [words(f"{entry.key} {entry.text[:_RANKED_CHARS]}") & wanted for entry in entries]
    spread = Counter(word for common in shared for word in common)

    def score(entry: Entry, common: set[str]) -> float:
        in_key = words(entry.key)
        return sum(math.log(1 + len(entries) / spread[word]) * (2 if word in in_key else 1) for word in common)

    scored = [(score(entry, common), entry) for entry, common in zip(entries, shared, strict=True) if common]
    return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])]


class _Terms(NamedTuple):
    of_text: set[str]
    with_key: set[str]


def _terms(entry: Entry) -> _Terms:
    """Cut short, so that `invite` meets `invitation`. A word of the key that has a digit is a serial number."""
    named = {word for word in words(entry.key) if not re.search(r"\d", word)}
    text, key = ({w[:_STEM_CHARS] for w in each - _ANY_TASK} for each in (words(entry.text[:_COMPARED_CHARS]), named))
    return _Terms(text, text | key)


class Pool:
    """The entries to compare with, read once for any number of new ones."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = [(entry, _terms(entry)) for entry in entries]
        self._spread = Counter(term for _, terms in self._entries for term in terms.with_key)
        self._naming = Counter(path for entry in entries for path in set(_places(entry)))

    def _weight(self, terms: set[str]) -> float:
        """Words that many entries have say little. A match has one in common, which does not make it common."""
        return sum(1 / (1 + math.log(max(1, self._spread[term]))) for term in terms)

    def _cosine(self, ours: set[str], theirs: set[str]) -> float:
        common = ours & theirs
        return self._weight(common) / math.sqrt(self._weight(ours) * self._weight(theirs)) if common else 0

    def tasks_like(self, task: Entry) -> list[Entry]:
        """By words, or by paths that no third task has. Tasks that wait for each other were planned apart."""
        ours, scored = _terms(task), []
        for other, theirs in self._entries:
            if other.key != task.key and other.key not in task.after and task.key not in other.after:
                # Two names for one task share no word, and one word of a text is no description.
                pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if len(a & b) > 1]
                alike = max((self._cosine(*pair) for pair in pairs), default=0)
                if alike >= _SAME_TASK or self._shares_its_place(task, other):
                    scored.append((alike, other))
        return _best(scored)

    def _shares_its_place(self, task: Entry, other: Entry) -> bool:
        ours, theirs = set(_places(task)), set(_places(other))
        theirs_alone = [path for path in ours & theirs if self._naming[path] == 1]
        return (
            bool(theirs_alone)
            and 2 * len(ours & theirs) >= len(ours | theirs)
            and same_repository(task.repository, other.repository)
        )

    def on_the_topic_of(self, entry: Entry) -> list[Entry]:
        """For a contract or a decision. Among a few entries a weaker match counts, since they are soon read."""
        ours, scored = _terms(entry), []
        enough = _SAME_TOPIC if len(self._entries) >= _FEW else _SAME_TOPIC_AMONG_FEW
        for other, theirs in self._entries:
            alike = self._cosine(ours.with_key, theirs.with_key)
            if _name_one_thing(entry, other) if entry.kind == other.kind == "contract" else alike > enough:
                scored.append((alike, other))
        return _best(scored)


def _best(scored: list[tuple[float, Entry]]) -> list[Entry]:
    return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])[:_MAX_NAMED]]


def _places(task: Entry) -> list[str]:
    """Its paths, but for a top-level folder, which may hold anything."""
    paths = (path.rstrip("/*") for path in task.paths)
    return [path for path in paths if "/" in path or "." in path.strip(".")]


def _name_one_thing(one: Entry, other: Entry) -> bool:
    """Contracts share their words, as `id` and `string`, so only their names can tell."""
    if set(one.symbols) & set(other.symbols) or _speaks_of(one, other) or _speaks_of(other, one):
        return True
    first, second = _name(one.key), _name(other.key)
    has_two_methods = first.method and second.method and first.method != second.method
    return (
        bool(first.parts) and (first.is_route, first.parts) == (second.is_route, second.parts) and not has_two_methods
    )


class _Name(NamedTuple):
    is_route: bool
    method: str
    parts: list[set[str]]  # the words of each, and `{}` for a route's parameter


def _name(key: str) -> _Name:
    method, path = re.split(r"^(?:(GET|POST|PUT|PATCH|DELETE) )?", key, maxsplit=1)[1:]
    parts = [{"{}"} if part[:1] in tuple("{:<[") else words(part) - _ANY_CONTRACT for part in path.split("/")]
    is_route = "/" in path or not words(key).isdisjoint(_A_ROUTE)
    return _Name(is_route, method or "", [part for part in parts if part])


def _speaks_of(entry: Entry, other: Entry) -> bool:
    """As `User.id` does of `User`, or a text that begins with the other's route."""
    is_its_route = "/" in other.key and entry.text.startswith((f"{other.key} ", f"{other.key}:"))
    return entry.key.rpartition(".")[0] == other.key or is_its_route
