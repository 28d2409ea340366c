"""Whether two names may be names of one thing, which is the evidence for most renames."""

import re
from difflib import SequenceMatcher

from hivemind_helper.languages.naming import flat, stem, words

_FILLERS = {"a", "the", "is", "has", "at", "on", "of"}
# They say what sort of value it is, and not which: `user_id` and `team_id` have nothing else in common.
_SORTS = {
    *("id", "key", "token", "secret", "url", "path", "host", "port", "type", "code", "status", "count", "number"),
    *("date", "time", "size", "value", "data", "list", "enabled", "by"),
}
_SYNONYMS = (
    {"id", "identifier", "key", "uid", "uuid"},
    {"name", "title", "label", "caption", "heading", "display"},
    {"description", "summary", "about", "bio"},
    {"body", "content", "text"},
    {"url", "uri", "dsn", "link", "href", "endpoint"},
    {"key", "token", "secret"},
    {"token", "code"},
    {"kind", "type", "category"},
    {"state", "status"},
    {"config", "settings", "options"},
    {"create", "add", "new", "make", "insert"},
    {"get", "fetch", "find", "load", "read"},
    {"update", "edit", "modify", "change"},
    {"delete", "remove", "destroy"},
)
_MIN_SPELLING_RATIO = 0.85  # `colour` and `color` pass, `height` and `weight` do not.
_MIN_LETTERS_CUT = 3  # `auth` is short for `authentication`, but `car` is not for `card`.


def says_the_same(one: str, other: str) -> bool:
    """Word for word, as `DB_URL` and `DATABASE_URL` do."""
    return flat(one) == flat(other) or (_is_part_of(one, other) and _is_part_of(other, one))


def one_adds_words(one: str, other: str) -> bool:
    """As `STRIPE_SECRET_KEY` does to `STRIPE_KEY`."""
    return _is_part_of(one, other) or _is_part_of(other, one)


def end_in_the_same_noun(one: str, other: str) -> bool:
    """As `full_name` and `display_name` do."""
    last, other_last = _words(one)[-1], _words(other)[-1]
    is_same = stem(last) == stem(other_last) or _are_synonyms(last, other_last)
    return is_same and {stem(last), stem(other_last)}.isdisjoint(map(stem, _SORTS))


def _words(name: str) -> list[str]:
    said = words(name.rpartition(".")[2])
    return [word for word in said if word not in _FILLERS] or said


def _is_part_of(short: str, long: str) -> bool:
    """Synonyms stand for each other only between names of one length, or `id` would be a part of `api_key`."""
    few, many = _words(short), _words(long)
    return all(
        any(_is_same_word(word, other) or (len(few) == len(many) and _are_synonyms(word, other)) for other in many)
        for word in few
    )


def _are_synonyms(one: str, other: str) -> bool:
    return any(one in group and other in group for group in _SYNONYMS)


def _is_same_word(one: str, other: str) -> bool:
    """In another form, spelled another way, numbered or abbreviated."""
    short, long = sorted((one, other), key=len)
    if _root(short) == _root(long) or SequenceMatcher(None, short, long).ratio() >= _MIN_SPELLING_RATIO:
        return True
    if long.startswith(short):
        if long.removeprefix(short).isdecimal():
            return True
        return len(short) >= 3 and len(long) - len(short) >= _MIN_LETTERS_CUT
    letters = iter(long)
    is_consonants = len(short) >= 2 and not re.search(r"[aeiou\d]", short[1:])  # `db`, `msg`, `img`
    return is_consonants and short[0] == long[0] and all(letter in letters for letter in short)


def _root(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ed|ing|ion|e)$", "", stem(word))
