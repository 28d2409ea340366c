"""Which entries are about the same thing as a text, in any language and without a model."""

import math
import re
from collections import Counter

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.inputs import folded

_COMPARED_CHARS = 400
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORDS = rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]{{2,}})"  # Compiling it takes 7 ms, so only on use.
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = "the and for with use uses used are is be we our all not now to of in on an as at by it or from that this no"
_STOP_WORDS = frozenset(_FILLER.split())


def words(text: str) -> set[str]:
    found: set[str] = set()
    for unspaced, word in re.findall(_WORDS, folded(_HUMPS.sub(" ", text))):
        if unspaced:
            found.update(unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1)))
        elif word not in _STOP_WORDS:
            found.add(word.removesuffix("s") if len(word) > 3 else word)
    return found


def related(text: str, entries: list[Entry], limit: int = 5) -> list[Entry]:
    """The entries that share words with the text, best first. Rare words and words of the key count most."""
    wanted = words(text)
    shared = [words(f"{entry.key} {entry.text[:_COMPARED_CHARS]}") & wanted for entry in entries]
    spread = Counter(word for common in shared for word in common)

    def score(entry: Entry, common: set[str]) -> float:
        in_key = words(entry.key)
        return sum(math.log(1 + len(entries) / spread[word]) * (2 if word in in_key else 1) for word in common)

    scored = [(score(entry, common), entry) for entry, common in zip(entries, shared, strict=True) if common]
    return [entry for _, entry in sorted(scored, key=lambda pair: -pair[0])[:limit]]
