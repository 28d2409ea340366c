"""What each operation did. That depends on what it wrote over: setting a task open may release or reopen it."""

from dataclasses import dataclass

from hivemind_helper.plan.crossings import restated, status_of
from hivemind_helper.plan.fold import surviving
from hivemind_helper.plan.history import ancestors
from hivemind_helper.plan.member import takes_up_an_import
from hivemind_helper.plan.operation import Operation
from hivemind_helper.plan.wording import KEPT_BOTH, UNDONE, operation_verb, verb

_CONFIRMED, _LEFT_BEHIND = "confirmed the claim to", "noted the goal of"
_PART = "wrote more of the same change to"
_UPHELD = "upheld the status of"
_UNDOING = {
    "added": "undid the adding of",
    "noted": "undid the adding of",
    "claimed": "undid the claim to",
    _CONFIRMED: "undid the claim to",
    "took over": "undid the take-over of",
    "released": "undid the release of",
    "finished": "undid the finish of",
    "reopened": "undid the reopening of",
    "answered": "undid the answer to",
    "retired": "undid the retirement of",
    "restored": "undid the restoring of",
    "assigned": "undid the assignment of",
    "reported progress on": "undid a report on",
    "updated": "undid an edit of",
}


@dataclass
class Deed:
    operation: Operation
    verb: str  # to stand between its author and its entry
    rival: str = ""  # the member whose task it took, or to whose claim it gave way

    @property
    def reason(self) -> str:
        """Unless the verb says it."""
        reason = self.operation.get("reason", "")
        return "" if reason == UNDONE else reason

    @property
    def is_bookkeeping(self) -> bool:
        """Whether it only follows from another deed, so that a feed would tell the same thing twice."""
        code = self.operation.get("code")
        is_no_news = code is not None and not (code["turn"] and "landing" in code)  # A first tie, or a move.
        return is_no_news or self.verb in (_CONFIRMED, _LEFT_BEHIND, _PART)


def deeds(history: list[Operation]) -> list[Deed]:
    """For a history that is in order. Each goes by what its author had seen, which its parents are."""
    found: list[Deed] = []
    places: dict[str, int] = {}
    for operation in history:
        seen = sorted((places[id_] for id_ in operation["parents"] if id_ in places), reverse=True)
        places[operation["id"]] = len(found)
        found.append(_deed(history, operation, [found[place] for place in seen]))
    return found


def _deed(history: list[Operation], operation: Operation, parents: list[Deed]) -> Deed:
    """`parents` has the latest first."""
    fields, plain = operation["set"], operation_verb(operation)
    if _is_a_part(operation, parents):
        return Deed(operation, _PART)
    if plain == "undid a change to":
        undone = next((each for each in parents if each.operation["set"].keys() >= fields.keys()), None)
        is_an_undo = undone and undone.operation.get("reason") == UNDONE
        return Deed(
            operation, "redid a change to" if is_an_undo else _UNDOING.get(undone.verb if undone else "", plain)
        )
    if not parents:
        return Deed(operation, verb(operation["kind"], None, "open"))  # An import may add what is done already.
    if not fields or fields.get("retired") or "stands" in operation:
        return Deed(operation, plain)
    retirements = [each.operation["set"]["retired"] for each in parents if "retired" in each.operation["set"]]
    if "retired" in fields and retirements and retirements[0]:
        return Deed(operation, "restored")
    if winner := restated(history, operation):
        rival = status_of(winner)["owner"] or winner["by"]
        return Deed(operation, _UPHELD) if rival == operation["by"] else Deed(operation, "gave way on", rival)
    if "status" in fields:
        return _move(operation, surviving(ancestors(history, operation), "status"))
    return Deed(operation, _edit(operation))


def _is_a_part(operation: Operation, parents: list[Deed]) -> bool:
    """Of a write that took several operations, which all have its time."""
    whole = parents[0].operation if len(parents) == 1 else None
    return bool(whole and operation["set"] and all(whole.get(name) == operation.get(name) for name in ("batch", "at")))


def _move(operation: Operation, earlier: list[Operation]) -> Deed:
    fields, before = operation["set"], earlier[0]["set"] if earlier else {}
    was, holder = before.get("status", "open"), before.get("owner") or ""
    if fields["status"] != "doing":
        return Deed(operation, verb(operation["kind"], None if was == "answered" else was, fields["status"]))
    if was != "doing" or takes_up_an_import(holder, fields.get("owner")):
        return Deed(operation, "claimed")
    if holder != fields.get("owner"):
        return Deed(operation, "took over", holder)
    return Deed(operation, _CONFIRMED if fields.get("confirmed") and not before.get("confirmed") else "resumed")


def _edit(operation: Operation) -> str:
    fields = operation["set"]
    changed = fields.keys() - {"retired"}
    if operation.get("reason") == KEPT_BOTH:
        return "kept"
    if changed == {"goal"}:
        return "kept" if "retired" in fields else _LEFT_BEHIND
    if changed == {"to"} and operation["kind"] == "task":
        return "assigned" if fields["to"] else "unassigned"
    if not changed:
        return "reported progress on" if operation["kind"] == "task" else "kept"
    return "updated"
