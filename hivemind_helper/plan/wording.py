"""The words for an entry and for a change, wherever they are shown. Cleaning the parts is the caller's job."""

from collections.abc import Iterable, Mapping
from typing import Any


def label(kind: str, key: str) -> str:
    return f"{kind} `{key}`"


def worded(head: str, text: str, facts: Iterable[str] = (), marks: Iterable[str] = ()) -> str:
    """`head: text (fact; fact) [mark] [mark]`, without the parts that are empty."""
    line = ": ".join(filter(None, (head, text)))
    if told := "; ".join(filter(None, facts)):
        line += f" ({told})"
    return line + "".join(f" [{mark}]" for mark in marks if mark)


def verb(kind: str, was: str | None, now: str, *, new_owner: bool = False) -> str:
    """For an entry whose status went from `was` to `now`. A new entry had None."""
    if now == "doing" and was == now and new_owner:
        return "took over"
    if was == now:
        return "updated"
    if now != "open":
        return {"doing": "started", "done": "finished"}.get(now, now)
    if was is None:
        return "noted" if kind == "note" else "added"
    return {"doing": "released", "retired": "restored"}.get(was, "reopened")


def operation_verb(operation: Mapping[str, Any]) -> str:
    """The same for one operation, which does not say what the status was."""
    fields = operation["set"]
    if "purge" in operation:
        return "purged"
    if "ack" in operation:
        return "adapted to" if operation["ack"]["verdict"] == "adapted" else "is unaffected by"
    if operation.get("reason") == "undone":
        return "undid a change to"
    now = "retired" if fields.get("retired") else fields.get("status")
    was = "unknown" if now else "open"
    return verb(operation["kind"], was if operation["parents"] else None, now or "open")
