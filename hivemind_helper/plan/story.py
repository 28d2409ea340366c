"""What each operation did. That depends on what it wrote over: setting a task open may release or reopen it."""

from dataclasses import dataclass

from hivemind_helper.plan.crossings import restated, status_of
from hivemind_helper.plan.fold import surviving
from hivemind_helper.plan.history import ancestors
from hivemind_helper.plan.member import takes_up_an_import
from hivemind_helper.plan.operation import Operation
from hivemind_helper.plan.wording import KEPT_BOTH, UNDONE, verb, withdraws

_CONFIRMED, _NOTED_GOAL = "confirmed the claim to", "noted the goal of"
_PART = "wrote more of the same change to"
_UPHELD = "upheld the status of"
# By the landing or the place that an update of a tie gives.
_CODE_VERBS = {
    "unmerged": "tied unmerged code to",
    "tree": "changed the code of",
    "commit": "committed the code of",
    "host": "pushed the code of",
    "deleted": "recorded the deleted branch of",
    "merged": "recorded the merge of",
    "abandoned": "recorded the abandonment of",
    "reverted": "recorded the revert of",
}
_BY_A_COMMIT = {"doing": "saw a commit take", "done": "saw a merge finish", "open": "saw a branch release"}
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
        # A first tie, or a move.
        is_no_news = code is not None and not self.operation["set"] and not (code["turn"] and "landing" in code)
        return is_no_news or self.verb in (_CONFIRMED, _NOTED_GOAL, _PART)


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
    fields = operation["set"]
    if _is_a_part(operation, parents):
        return Deed(operation, _PART)
    if "code" in operation and fields.get("status") in _BY_A_COMMIT:
        return Deed(operation, _BY_A_COMMIT[fields["status"]])
    if special := _special_verb(operation):
        return Deed(operation, special)
    if operation.get("reason") == UNDONE:
        return Deed(operation, _undo_verb(operation, parents))
    if not parents:
        return Deed(operation, verb(operation["kind"], None, "open"))  # An import may add what is done already.
    if not fields or fields.get("retired"):
        return Deed(operation, "retired" if fields else "updated")
    retirements = [each.operation["set"]["retired"] for each in parents if "retired" in each.operation["set"]]
    if "retired" in fields and retirements and retirements[0]:
        return Deed(operation, "restored")
    if winner := restated(history, operation):
        rival = status_of(winner)["owner"] or winner["by"]
        return Deed(operation, _UPHELD) if rival == operation["by"] else Deed(operation, "gave way on", rival)
    if "status" in fields:
        return _status_deed(operation, surviving(ancestors(history, operation), "status"))
    return Deed(operation, _edit_verb(operation))


def _special_verb(operation: Operation) -> str:
    """For a purge, a receipt, an update of a tie or a withdrawal. Empty for an operation that only sets fields."""
    if "purge" in operation:
        return "purged"
    if "ack" in operation:
        return "adapted to" if operation["ack"]["verdict"] == "adapted" else "is unaffected by"
    if "code" in operation:
        where = operation["code"].get("landing", operation["code"].get("place", ""))
        return "lost track of the code of" if where is None else _CODE_VERBS.get(str(where), "moved the code of")
    if operation.get("reason") == UNDONE:
        return "withdrew a change to" if withdraws(operation) and operation.get("breaking") else ""
    if "stands" in operation:
        return "withdrew a change to" if withdraws(operation) else "reinstated a change to"
    return ""


def _undo_verb(operation: Operation, parents: list[Deed]) -> str:
    undone = next((deed for deed in parents if deed.operation["set"].keys() >= operation["set"].keys()), None)
    if undone and undone.operation.get("reason") == UNDONE:
        return "redid a change to"
    return _UNDOING.get(undone.verb if undone else "", "undid a change to")


def _is_a_part(operation: Operation, parents: list[Deed]) -> bool:
    """Of a write that took several operations, which all have its time."""
    whole = parents[0].operation if len(parents) == 1 else None
    return bool(whole and operation["set"] and all(whole.get(name) == operation.get(name) for name in ("batch", "at")))


def _status_deed(operation: Operation, earlier: list[Operation]) -> Deed:
    fields, before = operation["set"], earlier[0]["set"] if earlier else {}
    was, holder = before.get("status", "open"), before.get("owner") or ""
    if fields["status"] != "doing":
        return Deed(operation, verb(operation["kind"], None if was == "answered" else was, fields["status"]))
    if was != "doing" or takes_up_an_import(holder, fields.get("owner")):
        return Deed(operation, "claimed")
    if holder != fields.get("owner") or before.get("worktree") != fields.get("worktree"):
        return Deed(operation, "took over", holder)
    return Deed(operation, _CONFIRMED if fields.get("confirmed") and not before.get("confirmed") else "resumed")


def _edit_verb(operation: Operation) -> str:
    fields = operation["set"]
    changed = fields.keys() - {"retired"}
    if operation.get("reason") == KEPT_BOTH:
        return "kept"
    if changed == {"goal"}:
        return "kept" if "retired" in fields else _NOTED_GOAL
    if changed - {"to_worktree"} == {"to"} and operation["kind"] == "task":
        return "assigned" if fields["to"] else "unassigned"
    if not changed:
        return "reported progress on" if operation["kind"] == "task" else "kept"
    return "updated"
