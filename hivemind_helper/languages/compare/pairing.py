"""Which removed declaration is which added one: moves and renames."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from hivemind_helper.languages.compare.declarations import Declaration

_MAX_CANDIDATES = 50  # More than this for one move or rename are not weighed against each other.
Pairs = dict[Declaration, Declaration]
Siblings = dict[str, Declaration]


def _likeness(old: Declaration, new: Declaration) -> float:
    """The share of their members that two types have in common."""
    names = old.members.keys() | new.members.keys()
    return len(old.members.keys() & new.members.keys()) / len(names) if names else 1.0


def _grouped(
    gone: Iterable[Declaration], added: Iterable[Declaration], mark: Callable[[Declaration], Hashable]
) -> list[tuple[list[Declaration], list[Declaration]]]:
    groups: dict[Hashable, tuple[list[Declaration], list[Declaration]]] = defaultdict(lambda: ([], []))
    for side, declarations in enumerate((gone, added)):
        for declaration in declarations:
            groups[mark(declaration)][side].append(declaration)
    return [(olds, news) for key, (olds, news) in groups.items() if key and olds and news]


def moves(gone: Sequence[Declaration], added: Sequence[Declaration]) -> Pairs:
    """Between files. Unrelated types share a name, so they must also share members. Copies may merge into one."""
    pairs = {}
    for olds, news in _grouped(gone, added, lambda d: (d.kind, d.slot if d.kind == "route" else d.name)):
        for old in olds:
            ending = old.path.rpartition("/")[2]
            ranks = {
                new: (_likeness(old, new), new.shape == old.shape, new.path.endswith(ending))
                for new in news[:_MAX_CANDIDATES]
            }
            best = max(ranks, key=ranks.__getitem__)
            likeness, same_shape, _ = ranks[best]
            is_alone = len(olds) == len(news) == 1
            if (likeness >= 0.5 and same_shape) or (is_alone and (likeness >= 0.3 or old.bases != best.bases)):
                pairs[old] = best
    return pairs


def _places(siblings: Siblings, others: Siblings) -> dict[Declaration, tuple[str, int]]:
    """For each one: the nearest unchanged declaration above it, and how many places below that it is."""
    places, anchor, distance = {}, "", 0
    for identity, declaration in siblings.items():
        anchor, distance = (identity, 0) if identity in others else (anchor, distance + bool(declaration.shape))
        places[declaration] = anchor, distance
    return places


def _form(declaration: Declaration) -> Hashable:
    """Its type, parameters and members. None if it has none of those to be recognised by."""
    parameters = tuple((part.name, part.type) for part in declaration.parameters or ())
    if declaration.kind == "route" or not (declaration.type or parameters or declaration.members):
        return None
    return declaration.type, parameters, frozenset(declaration.members)


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name.rpartition(".")[2])}


def _may_replace(old: Declaration, new: Declaration) -> bool:
    """Whether one that stands in the other's place is the same thing."""
    if old.kind == "route":
        return old.name.split()[0] == new.name.split()[0] or old.name.split()[1:] == new.name.split()[1:]
    if old.kind == "type":
        return _likeness(old, new) >= 0.5
    return _form(old) == _form(new) or bool(_words(old.name) & _words(new.name))


def renames(gone: Sequence[Declaration], added: Sequence[Declaration], old: Siblings, new: Siblings) -> Pairs:
    """Within one owner or one file, on the strongest evidence first, and only where one candidate fits."""
    places = _places(old, new) | _places(new, old)
    pairs: Pairs = {}

    def pair_by(evidence: Callable[[Declaration], Hashable], fits: Callable[[Declaration, Declaration], bool]) -> None:
        taken = {*pairs, *pairs.values()}
        left = ([d for d in side if d not in taken] for side in (gone, added))
        for olds, news in _grouped(next(left), next(left), lambda d: evidence(d) and (d.kind, evidence(d))):
            if len(olds) == len(news) == 1 and fits(olds[0], news[0]):
                pairs[olds[0]] = news[0]

    pair_by(lambda d: d.rename_clue, lambda *_: True)
    pair_by(places.get, lambda one, other: _form(one) == _form(other) and _may_replace(one, other))
    pair_by(_form, lambda one, other: one.kind == "field" or bool(one.parameters or one.members))
    pair_by(places.get, _may_replace)
    return pairs
