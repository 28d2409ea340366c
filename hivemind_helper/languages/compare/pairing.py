"""Which removed declaration is which added one: moves and renames."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from hivemind_helper.languages.compare.declarations import Declaration
from hivemind_helper.languages.compare.similar_names import end_in_the_same_noun, one_adds_words, says_the_same

_MAX_CANDIDATES = 50  # More than this for one move or rename are not weighed against each other.
_KNOWN_BY_NAME = ("field", "member", "function", "variable")  # A type goes by its members, a route by its handler.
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


def _is_telling(declaration: Declaration) -> bool:
    """Whether its form says more than a plain type or a single parameter, which unrelated things share."""
    is_union_of_many = declaration.kind == "type" and len(declaration.type) > 1
    return bool(declaration.members) or len(declaration.parameters or ()) > 1 or is_union_of_many


def _have_related_names(old: Declaration, new: Declaration) -> bool:
    """`create_user` and `delete_user` end alike too, as do `DB_NAME` and `APP_NAME`, so that counts only for data."""
    is_data = old.kind == "field" and old.parameters is None
    return (
        says_the_same(old.name, new.name)
        or one_adds_words(old.name, new.name)
        or (is_data and end_in_the_same_noun(old.name, new.name))
    )


def _may_replace_route(old: Declaration, new: Declaration) -> bool:
    """Two that end differently, with handlers of different names, are unrelated. A nameless one's clue is its path."""
    (old_method, _, old_path), (new_method, _, new_path) = old.name.partition(" "), new.name.partition(" ")
    endings = (["", *re.findall(r"/(\w[\w-]*)", path)][-1] for path in (old_path, new_path))
    have_handlers = all(route.rename_clue and "/" not in route.rename_clue for route in (old, new))
    return old_path == new_path or (old_method == new_method and (one_adds_words(*endings) or not have_handlers))


def _may_replace(old: Declaration, new: Declaration) -> bool:
    """Whether one that stands in the other's place is the same thing. The place alone proves nothing."""
    if old.kind == "route":
        return _may_replace_route(old, new)
    if old.kind == "type" and (old.members or new.members):
        return _likeness(old, new) >= 0.5
    return _have_related_names(old, new)


def renames(gone: Sequence[Declaration], added: Sequence[Declaration], old: Siblings, new: Siblings) -> Pairs:
    """Within one owner or one file, on the strongest evidence first, and only where one candidate fits.

    Without evidence they stay a removal and an addition, which is never false, while a wrong rename misleads.
    """
    if not (gone and added):
        return {}
    places = _places(old, new) | _places(new, old)
    # What a sibling has too is a habit and no evidence: the value `auto()`, the parameters `(request, response)`.
    kept = [sibling for identity, sibling in old.items() if identity in new and sibling.kind != "route"]
    usual_clues, usual_forms = {sibling.rename_clue for sibling in kept}, set(map(_form, kept))
    pairs: Pairs = {}

    def pair_by(evidence: Callable[[Declaration], Hashable], fits: Callable[[Declaration, Declaration], bool]) -> None:
        taken = {*pairs, *pairs.values()}
        left = ([d for d in side if d not in taken] for side in (gone, added))
        for olds, news in _grouped(next(left), next(left), lambda d: evidence(d) and (d.kind, evidence(d))):
            if max(len(olds), len(news)) <= _MAX_CANDIDATES:
                pairs.update(_unrivalled([(one, other) for one in olds for other in news if fits(one, other)]))

    def form_tells(one: Declaration, other: Declaration) -> bool:
        return _is_telling(one) and _form(one) == _form(other) and _form(one) not in usual_forms

    pair_by(lambda d: d.rename_clue, lambda one, _: one.rename_clue not in usual_clues)
    pair_by(lambda d: d.kind in _KNOWN_BY_NAME, lambda one, other: says_the_same(one.name, other.name))
    pair_by(places.get, lambda one, other: _form(one) == _form(other) and _may_replace(one, other))
    pair_by(places.get, form_tells)
    pair_by(_form, lambda one, other: form_tells(one, other) or _have_related_names(one, other))
    pair_by(places.get, _may_replace)
    pair_by(lambda d: d.kind == "variable" and "_" in d.name, _have_related_names)  # `PORT` is in too many names.
    return pairs


def _unrivalled(candidates: list[tuple[Declaration, Declaration]]) -> Pairs:
    offers = Counter(declaration for pair in candidates for declaration in pair)
    return {old: new for old, new in candidates if offers[old] == offers[new] == 1}
