"""Whether a title in a file is an earlier one, corrected. One word can make it other work, so the test is strict."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from itertools import islice

SMALL_WORDS = frozenset(("a", "an", "and", "the", "to", "of", "for", "in", "on", "with"))
_NEGATIONS = frozenset(("no", "not", "never", "dont", "don", "without", "stop", "undo", "revert", "cancel", "skip"))
_COMPARED_CHARS = 300
_MAX_COMPARISONS = 50_000
_CLOSEST = 5
_LETTERS_PER_SLIP = 3.5


def close_pairs(earlier: Sequence[str], now: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of titles that look alike. In a large list only the first of the earlier ones are compared."""
    places: dict[str, list[int]] = {}
    for place, title in enumerate(now):
        places.setdefault(title[:_COMPARED_CHARS], []).append(place)
    for number, title in islice(enumerate(earlier), _MAX_COMPARISONS // max(1, len(places))):
        for close in get_close_matches(title[:_COMPARED_CHARS], places, _CLOSEST):
            yield from ((number, place) for place in places[close])


def sole_pairs(earlier: Sequence[str], now: Sequence[str], fits: Callable[[int, int], bool]) -> list[tuple[int, int]]:
    """The close pairs that fit, where neither title fits any other."""
    pairs = [pair for pair in close_pairs(earlier, now) if fits(*pair)]
    of_earlier, of_now = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
    return [pair for pair in pairs if of_earlier[pair[0]] == of_now[pair[1]] == 1]


def is_corrected(old: str, new: str, *, only_spelling: bool = False) -> bool:
    """By mending typos, and by adding or dropping some words. Not by swapping a word, or by negating it."""
    before, after = (re.findall(r"[^\W_]+[+#]*", title[:_COMPARED_CHARS]) for title in (old, new))
    added, dropped = list[str](), list[str]()
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, come = before[start:end], after[new_start:new_end]
        if "".join(gone) != "".join(come):
            for word in [*gone]:
                if mended := next((other for other in come if _is_a_slip(word, other)), None):
                    gone.remove(word)
                    come.remove(mended)
            is_a_swap = len(gone) == len(come) and not SMALL_WORDS.issuperset(gone + come)
            dropped += [word for word in gone if is_a_swap or word not in SMALL_WORDS]
            added += [word for word in come if is_a_swap or word not in SMALL_WORDS]
    changed, kept = len(added) + len(dropped), len(set(before) - SMALL_WORDS) - len(dropped)
    if not changed:
        return kept > 0
    is_turned_round = not _NEGATIONS.isdisjoint(added + dropped)
    return not (only_spelling or is_turned_round or (added and dropped)) and kept >= max(2, changed)


def _is_a_slip(one: str, other: str) -> bool:
    """A letter or, in a long word, a few. Numbers count, and so does the `de` of `decrypt`."""
    longest = max(len(one), len(other))
    if longest < 3 or re.findall(r"\d+", one) != re.findall(r"\d+", other):
        return False
    edits = [each for each in SequenceMatcher(None, one, other, autojunk=False).get_opcodes() if each[0] != "equal"]
    slips = sum(max(end - start, new_end - new_start) for _, start, end, new_start, new_end in edits)
    slips -= sorted(one) == sorted(other)  # A letter in the wrong place is dropped and added, but is one slip.
    allowed = max(1, int(longest / _LETTERS_PER_SLIP)) if one[0] == other[0] and one.isascii() else 1
    return slips <= min(allowed, 3)
