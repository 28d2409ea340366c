"""Which uses of a name a change breaks. Teammates have only its two shapes to go by. Importing it loads no parser."""

import re

from hivemind_helper.languages.kinds import kind_of, queried_language_of
from hivemind_helper.languages.records import DEFAULT_EXPORT, Query, Users

_NULL = re.compile(r" \| (?:None|null)\b|(?<=\w)\?(?= |$)")  # The last is Prisma's.
_NOT_NULL, _DEFAULT = " NOT NULL", " = …"
_GO_TAG = re.compile(r'`json:"\w[^"]*"`')
_ARGUMENT = re.compile(r"(\w+): ([^,)]+)")


def query_for(key: str, kind: str, how: str, old: str, new: str, defined_in: str) -> Query:
    if kind == "export":
        asked_for = old if queried_language_of(defined_in) else "default" if DEFAULT_EXPORT in old else key
        return Query(key, defined_in, imported_as=asked_for)
    if kind != "field":
        return Query(key, defined_in)
    if kind_of(defined_in) == "graphql" and (arguments := _changed_arguments(old, new)):
        return Query(key, defined_in, arguments=" ".join(arguments))
    if how == "required":
        return Query(key, defined_in, lacking=True)
    return Query(key, defined_in, only=_users(key, old, new))


def _users(key: str, old: str, new: str) -> Users:
    if (tag := _GO_TAG.search(old)) and tag[0] in new and old.split()[1:] == new.split()[1:]:
        return "attribute"
    if " in JSON" not in old:
        return "readers" if _only_becomes_nullable(old, new) else ""
    if not old.startswith('"'):
        return "attribute"
    is_still_accepted = f'"{key.rpartition(".")[2]}"' in new.partition(" in JSON")[0]
    return "json" if is_still_accepted else "json or input"


def _only_becomes_nullable(old: str, new: str) -> bool:
    was, now = (shape.replace(_DEFAULT, "") for shape in (old, new))
    return was != now and (was == _NULL.sub("", now) or was.replace(_NOT_NULL, "") == now)


def _changed_arguments(old: str, new: str) -> list[str]:
    """Nothing if the change also concerns a query that passes none of them."""
    (was, _, old_result), (now, _, new_result) = old.rpartition(": "), new.rpartition(": ")
    before, after = (dict(_ARGUMENT.findall(each.partition("(")[2])) for each in (was, now))
    needs_more = any(type_.endswith("!") and not before.get(name, "").endswith("!") for name, type_ in after.items())
    if old_result != new_result or needs_more or "…" in (was + now).replace(_DEFAULT, ""):  # That marks a cut.
        return []
    return [name for name, type_ in before.items() if after.get(name) != type_]
