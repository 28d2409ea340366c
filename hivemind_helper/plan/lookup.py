"""Reading the plan, and finding the entry that someone means."""

import difflib
from typing import Protocol

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import inputs
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.operation import KINDS, Kind, Name, Operation


class Plan(Protocol):
    def get(self, kind: str, key: str) -> Entry | None: ...

    def named(self, folded_key: str) -> list[Entry]:
        """Entries of every kind and status whose key folds to this."""

    def open_entries(self, kind: Kind | None = None) -> list[Entry]:
        """Unfinished entries, oldest first. Notes come only when asked for."""

    def goals(self) -> list[Entry]:
        """Of any status, oldest first."""

    def crossed_entries(self) -> list[Entry]:
        """Those that have `successors`."""

    def operations(self, kind: str, key: str) -> list[Operation]: ...

    def team(self) -> list[str]:
        """The people who have written or shared their presence, and this clone's."""

    def batch(self, batch: str) -> list[Name]: ...

    def imported_tasks(self) -> list[Entry]:
        """Of any status, those with an operation that has an `origin`. Oldest first."""


def find(plan: Plan, reference: str, kind: Kind | None = None, *, field: str = "key") -> Entry:
    """The entry called KEY or KIND:KEY. Case matters only where it tells two entries apart."""
    prefix, _, rest = reference.strip().partition(":")
    qualified = prefix in KINDS and kind in (None, prefix) and bool(rest.strip())
    key = f"{prefix}:{inputs.key(rest, field)}" if qualified else inputs.key(reference, field)
    literal = candidates(plan, key, kind)
    by_kind = candidates(plan, key.removeprefix(f"{prefix}:"), prefix) if qualified else []
    # A key may itself begin like a kind. Such an entry is reached with its own kind in front.
    matches = (literal or by_kind) if kind else (by_kind or literal)
    if len(matches) == 1:
        return matches[0]
    if matches:
        names = ", ".join(f"{entry.kind}:{entry.key}" for entry in matches)
        raise Refusal(f"`{key}` names more than one entry.", f"Pick one of: {names}.", field=field)
    raise _unknown(plan, key, kind, field)


def candidates(plan: Plan, key: str, kind: str | None) -> list[Entry]:
    matches = [entry for entry in plan.named(inputs.folded(key)) if kind in (None, entry.kind)]
    return [entry for entry in matches if entry.key == key] or matches


def replaced_by(key: str) -> str:
    """The reason for which a replaced entry is retired."""
    return f"replaced by `{key}`"


def replacing_key(reason: str | None) -> str:
    """The key in such a reason. Empty for any other."""
    key = (reason or "").partition("`")[2][:-1]
    return key if reason == replaced_by(key) else ""


def replacement(plan: Plan, entry: Entry) -> Entry | None:
    """What took its place. If that was replaced in turn, the last of them."""
    line = [entry]
    while (last := line[-1]).status == "retired" and (key := replacing_key(last.reason)):
        found = [each for each in candidates(plan, key, None) if last.reason == replaced_by(each.key)]
        found = [each for each in found if all(each.name != earlier.name for earlier in line)]
        if not found:
            break
        line.append(min(found, key=lambda each: (last.key not in each.replaces, each.kind != last.kind)))
    return line[-1] if line[1:] else None


def _unknown(plan: Plan, key: str, kind: Kind | None, field: str) -> Refusal:
    wanted = inputs.folded(key)
    if others := plan.named(wanted):
        return Refusal(f"`{key}` is a {others[0].kind}, not a {kind}.", f"Give a {kind}'s key.", field=field)
    keys = {inputs.folded(entry.key): entry.key for entry in plan.open_entries(kind)}
    near = difflib.get_close_matches(wanted, keys) or [other for other in keys if wanted in other][:3]
    cause = f"There is no {kind or 'entry'} `{key}`."
    if near:
        return Refusal(f"{cause} Did you mean {' or '.join(f'`{keys[other]}`' for other in near)}?", field=field)
    return Refusal(cause, "`hivemind plan` lists the keys.", tool_fix="plan_get lists the keys.", field=field)
