"""What follows from a change that was read from the code, for others than those who use it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hivemind_helper.briefing import advice
from hivemind_helper.briefing.inbox import Inbox, Item, Rank
from hivemind_helper.clone.session import Reader
from hivemind_helper.code.breaks.impact import HERE, CheckoutView
from hivemind_helper.code.content import read_file, short_hash
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.text import listed
from hivemind_helper.store.records import Change

_RETHINK = "\n   If it need not break, keep the old shape, or both."
_BySubject = dict[tuple[str, ...], list[Change]]


def due(inbox: Inbox) -> list[Item]:
    """Each is told once."""
    if inbox.subagent:
        return []
    reader, view = inbox.reader, inbox.view
    outdated: _BySubject = {}
    unset: _BySubject = {}
    users = users_of_ours(view)
    for change in view.changes:
        if detection := change.get("detection"):
            for key, author in detection["outdates"].items():
                if view.is_own(change) or inbox.holds(*author):
                    outdated.setdefault((key,), []).append(change)
            is_new_variable = detection["kind"] == "variable" and detection["how"] in ("required", "renamed")
            if is_new_variable and not view.is_own(change) and view.stage(change) == HERE and _is_unset(view, change):
                unset.setdefault((detection["path"], detection["how"]), []).append(change)
    return [
        *(
            Item(used_by(user, changes, view) + _RETHINK + _otherwise(user[0]), Rank.FOR_YOU, facts)
            for user, changes, facts in _untold(users, reader)
        ),
        *(
            Item(_outdated(key, changes, view), Rank.FOR_YOU, facts)
            for (key,), changes, facts in _untold(outdated, reader)
        ),
        *(Item(_unset(changes, view), Rank.FOR_YOU, facts) for _, changes, facts in _untold(unset, reader)),
    ]


def users_of_ours(view: CheckoutView) -> _BySubject:
    """Our breaks, by the member, branch and worktree whose work uses them."""
    users: _BySubject = {}
    for change in view.changes:
        for user in change["detection"]["users"] if "detection" in change and view.is_own(change) else ():
            users.setdefault(tuple(user), []).append(change)
    return users


def _is_unset(view: CheckoutView, change: Change) -> bool:
    """Whether there is a `.env` beside the example that lacks this required or renamed variable, and needs it."""
    detection, texts = change["detection"], []
    with suppress(ValueError):
        paths = [os.path.join(os.path.dirname(detection["path"]), file) for file in (".env", ".env.local")]
        texts = [text for path in paths if (text := read_file(view.clone.root, path)) is not None]
    if not texts:
        return False
    names = set(re.findall(r"(?m)^[ \t]*(?:export )?(\w+) *=", "\n".join(texts)))
    if detection["how"] == "required":
        return change["key"] not in names
    is_required = [change["text"]] == change["added"]  # The shape of one with a default ends in `=…`.
    return names.isdisjoint(change["added"]) and (is_required or change["key"] in names)


def _untold(by_subject: _BySubject, reader: Reader) -> Iterator[tuple[tuple[str, ...], list[Change], list[str]]]:
    for subject, changes in by_subject.items():
        # By key, so that reworking a change does not tell it again.
        facts = {f"d{short_hash(change['key'])}{short_hash(repr(subject))}": change for change in changes}
        if untold := [fact for fact in facts if not reader.knows(fact)]:
            yield subject, [facts[fact] for fact in untold], untold


def _keys(changes: list[Change]) -> str:
    return listed([change["key"] for change in changes])


def used_by(user: Sequence[str], changes: list[Change], view: CheckoutView) -> str:
    member, branch, worktree = user
    work = f"{view.seat.calls((member, worktree))}'s work{f' on {branch}' if branch else ''}"
    return f"🎯 {work} uses {_keys(changes)}, which your work breaks."


def _otherwise(member: str) -> str:
    if person_of(member) == member:
        return " Otherwise tell your user: they have no hivemind that would tell them."
    return " Otherwise go on: their agent is told of it."


def _outdated(key: str, changes: list[Change], view: CheckoutView) -> str:
    who = "your work has" if view.is_own(changes[0]) else f"{view.author_of(changes[0])} has"
    more = f", and changed {_keys(changes[1:])}" if changes[1:] else ""
    when = "" if view.is_own(changes[0]) or view.stage(changes[0]) == HERE else f" [{advice.where(changes[0], view)}]"
    return (
        f"❗ The text of contract `{key}` is now out of date: {who} {advice.what_it_does(changes[0])}{more}{when}\n"
        "   If the change is to stay, give the new shape with contract_publish."
    )


def _unset(changes: list[Change], view: CheckoutView) -> str:
    by, detection = view.author_of(changes[0]), changes[0]["detection"]
    if detection["how"] == "renamed":
        did = f"renamed {_keys(changes)} to {listed([name for change in changes for name in change['added']])} in"
    else:
        did = f"added the required {_keys(changes)} to"
    return f"❗ {by} {did} {detection['path']}, and the .env here does not set it.\n   Ask your user for the value."
