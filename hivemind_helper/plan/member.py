"""Names of people and of their clones."""

import unicodedata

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
