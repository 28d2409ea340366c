"""When two names mean the same thing, as a person would read them."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
# What a type's name may add to that of the thing it describes.
_ROLE = re.compile(
    r"(public|read|out|response|dto|schema|model|type|row|record|entity|table|getpayload|select"
    r"|(unchecked)?(create|update|where|orderby)\w*input)$"
)
_QUALIFIERS = {"by", "for", "from", "of", "with", "or", "in", "to"}
_COLLECTIONS = {"list", "map", "data", "obj", "row", "record", "info"}


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)] or [name.lower()]


def flat(name: str) -> str:
    """The same for `full_name`, `fullName` and `FullName`."""
    return name.replace("_", "").lower()


def stem(name: str) -> str:
    """The same for `Category` and `categories`."""
    return re.sub(r"(ie|(?<=[sxh])e)?s$|(?<=[sxh])e$|y$", "", flat(name)).rstrip("s") or flat(name)


def _unmarked(type_name: str) -> str:
    return re.sub("^I(?=[A-Z][a-z])", "", type_name)


def _subject(type_name: str) -> str:
    return stem(_ROLE.sub("", flat(_unmarked(type_name))) or type_name)


@lru_cache(maxsize=4096)
def mirrors(type_name: str, owner: str) -> bool:
    """Whether a type in another language describes the owner: `User` and `UserPublic` do for `users`."""
    return stem(owner) in (stem(type_name), _subject(type_name))


@lru_cache(maxsize=4096)
def suggests(name: str, owner: str, *, in_any_role: bool) -> bool:
    """`current_user`, `users` and `getUserById` suggest a `User`. `superuser` and `user_order` do not."""
    said = words(name)
    said = said[: next((index for index, word in enumerate(said) if index and word in _QUALIFIERS), None)]
    readings = [said, said[:-1]] if said[-1] in _COLLECTIONS else [said]
    endings = {stem("".join(each[start:])) for each in readings for start in range(len(each))}
    return not endings.isdisjoint((stem(owner), _subject(owner) if in_any_role else stem(_unmarked(owner))))
