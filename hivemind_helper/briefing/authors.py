"""What follows from a change that was read from the code, for others than those who use it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hivemind_helper.briefing import advice
from hivemind_helper.briefing.news import FOR_YOU, Item, worded_item
from hivemind_helper.briefing.reader import Reader
from hivemind_helper.code.breaks.impact import HERE, Standpoint
from hivemind_helper.code.content import read_file, short_hash
from hivemind_helper.plan.text import listed
from hivemind_helper.store.records import Followed

_RETHINK = "\n   If it need not break, keep the old shape, or both. Otherwise go on: their agent is told of it."
_Facts = dict[tuple[str, ...], list[Followed]]


def due(reader: Reader, view: Standpoint) -> list[Item]:
    """Each is told once."""
    outdated: _Facts = {}
    unset: _Facts = {}
    users = {} if reader.is_subagent else users_of_ours(view)
    for record in () if reader.is_subagent else view.followed:
        if detection := record.get("detection"):
            for key, author in detection["outdates"]:
                if view.is_own(record) or author == reader.member != record["by"]:
                    outdated.setdefault((key,), []).append(record)
            is_new_variable = detection["kind"] == "variable" and detection["how"] in ("required", "renamed")
            if is_new_variable and not view.is_own(record) and view.stage(record) == HERE and _is_unset(view, record):
                unset.setdefault((detection["path"], detection["how"]), []).append(record)
    return [
        *(_item(marks, used_by(user, records) + _RETHINK) for user, records, marks in _untold(users, reader)),
        *(_item(marks, _outdated(key, records, view)) for (key,), records, marks in _untold(outdated, reader)),
        *(_item(marks, _unset(records)) for _, records, marks in _untold(unset, reader)),
    ]


def users_of_ours(view: Standpoint) -> _Facts:
    """Our breaks, by the member and branch whose work uses them."""
    users: _Facts = {}
    for record in view.followed:
        for member, branch in record["detection"]["users"] if "detection" in record and view.is_own(record) else ():
            users.setdefault((member, branch), []).append(record)
    return users


def _is_unset(view: Standpoint, record: Followed) -> bool:
    """Whether there is a `.env` beside the example that lacks this required or renamed variable, and needs it."""
    detection, texts = record["detection"], []
    with suppress(ValueError):
        paths = [os.path.join(os.path.dirname(detection["path"]), file) for file in (".env", ".env.local")]
        texts = [text for path in paths if (text := read_file(view.clone.root, path)) is not None]
    if not texts:
        return False
    names = set(re.findall(r"(?m)^[ \t]*(?:export )?(\w+) *=", "\n".join(texts)))
    if detection["how"] == "required":
        return record["key"] not in names
    is_required = [record["text"]] == record["added"]  # The shape of one with a default ends in `=…`.
    return names.isdisjoint(record["added"]) and (is_required or record["key"] in names)


def _untold(facts: _Facts, reader: Reader) -> Iterator[tuple[tuple[str, ...], list[Followed], list[str]]]:
    for subject, records in facts.items():
        # By key, so that reworking a change does not tell it again.
        marks = {f"d{short_hash(record['key'])}{short_hash(repr(subject))}": record for record in records}
        if untold := [mark for mark in marks if mark not in reader.known]:
            yield subject, [marks[mark] for mark in untold], untold


def _item(marks: list[str], line: str) -> Item:
    item = worded_item(FOR_YOU, line)
    item.marks = marks
    return item


def _keys(records: list[Followed]) -> str:
    return listed([record["key"] for record in records])


def used_by(user: Sequence[str], records: list[Followed]) -> str:
    member, branch = user
    return f"🎯 {member}'s work{f' on {branch}' if branch else ''} uses {_keys(records)}, which your work breaks."


def _outdated(key: str, records: list[Followed], view: Standpoint) -> str:
    who = "your work has" if view.is_own(records[0]) else f"{records[0]['by']} has"
    more = f", and changed {_keys(records[1:])}" if records[1:] else ""
    when = "" if view.is_own(records[0]) or view.stage(records[0]) == HERE else f" [{advice.where(records[0], view)}]"
    return (
        f"❗ The text of contract `{key}` is now out of date: {who} {advice.what_it_does(records[0])}{more}{when}\n"
        "   If the change is to stay, give the new shape with contract_publish."
    )


def _unset(records: list[Followed]) -> str:
    by, detection = records[0]["by"], records[0]["detection"]
    if detection["how"] == "renamed":
        did = f"renamed {_keys(records)} to {listed([name for record in records for name in record['added']])} in"
    else:
        did = f"added the required {_keys(records)} to"
    return f"❗ {by} {did} {detection['path']}, and the .env here does not set it.\n   Ask your user for the value."
