"""Names of people and of their clones."""

import unicodedata
from collections.abc import Collection
from functools import cache

_MAX_PERSON_BYTES = 60
_HEX = frozenset("0123456789abcdef")


def slug(name: str) -> str:
    """A person's name in any script, safe inside a ref name."""
    text = unicodedata.normalize("NFC", name).lower()
    kept = "".join(c if unicodedata.category(c) in ("Nd", "Mn", "Mc") or c.isalpha() else " " for c in text)
    return "-".join(kept.split()).encode()[:_MAX_PERSON_BYTES].decode(errors="ignore").strip("-")


def person_of(member: str) -> str:
    person, _, suffix = member.rpartition("-")
    return person if person and len(suffix) == 6 and _HEX.issuperset(suffix) else member


def people_called(name: str, people: Collection[str]) -> list[str]:
    """The person of exactly this name, or else all who have each of its words, or those words run together."""
    if name in people:
        return [name]
    wanted = _plain_words(name)
    return sorted(
        person for person in people if set(wanted) <= set(words := _plain_words(person)) or wanted == ["".join(words)]
    )


@cache
def _plain_words(name: str) -> list[str]:
    """Without accents, which teammates often leave out."""
    return "".join(c for c in unicodedata.normalize("NFD", name) if not "\u0300" <= c <= "\u036f").split("-")


def one_called(name: str | None, people: Collection[str]) -> str | None:
    """The one person who has this name. If none or several do, the name as it is."""
    found = people_called(name, people) if name else []
    return found[0] if len(found) == 1 else name


def was_imported_for(owner: str | None, member: str | None) -> bool:
    """Another tool knows the person who holds a task, and not the clone."""
    return member is not None and owner == person_of(member) != member


def takes_up_an_import(holder: str | None, member: str | None) -> bool:
    """The same in hindsight, for a holder as the import wrote it: perhaps by a first name."""
    return bool(holder and member and person_of(member) != member and people_called(holder, [person_of(member)]))


def person_meant(typed: str) -> str:
    """From a name, or a member's. The last word of "Ada Decade" only looks like a member's suffix."""
    name = slug(typed)
    names_a_member = len(typed.split()) == 1 and not name[-6:].isalpha()
    return person_of(name) if names_a_member else name


def is_member(name: str) -> bool:
    """Whether a ref's name could be one that hivemind gave to a clone."""
    return slug(name[:-7]) == name[:-7] and slug(name[-6:]) == name[-6:] and name[-7:-6] in ("-", "")
