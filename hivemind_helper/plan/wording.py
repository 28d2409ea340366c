"""The words for an entry and for a change, wherever they are shown. Cleaning the parts is the caller's job."""

from collections.abc import Iterable, Mapping
from typing import Any

from hivemind_helper.plan.operation import Code, Operation

# Reasons that the rules write, and by which they know those operations again.
UNDONE = "undone"
KEPT_GOAL = "kept as the team's goal"
KEPT_BOTH = "kept beside its replacement"
TRAILER = "Hivemind-Task"  # of a commit that takes a task


def label(kind: str, key: str) -> str:
    return f"{kind} `{key}`"


def first_few(names: list[str], limit: int = 5, *, quote: str = "`") -> str:
    shown = ", ".join(f"{quote}{name}{quote}" for name in names[:limit])
    return shown + (f" and {len(names) - limit} more" if len(names) > limit else "")


def one_of(name: str, namesakes: list[str]) -> str:
    """A person's name, with those whom it could mean if that is unclear."""
    return (
        f"{name}, who could be {' or '.join(namesakes[:5])}{' or others' if namesakes[5:] else ''}"
        if namesakes
        else name
    )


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


def withdraws(operation: Operation) -> bool:
    return not all(operation.get("stands", {}).values())


def is_about_code(operation: Operation) -> bool:
    """Whether hivemind wrote it for what it saw in git. Such writes share their source with a tidy's."""
    return operation["source"] == "tidy" and bool(operation.keys() & {"code", "stands", "ack"})


def announces_a_break(operation: Operation) -> bool:
    """The withdrawal of a breaking change is marked as breaking too, and announces none."""
    return bool(operation.get("breaking")) and not withdraws(operation)


def whereabouts(code: Code, in_checkout: bool | None = None) -> str:
    """Where a tie's code is, as a mark."""
    landing, branch = str(code["landing"]), f"on branch {code['branch']}" if code["branch"] else "on no branch"
    if landing == "unmerged":
        landing += {
            "tree": f": uncommitted in the tree of {code['member']}, {branch}",
            "host": f": {branch}",
            "commit": f": {branch}, {'pushed to a fork' if code.get('on_fork') else 'not pushed'}",
        }.get(code["place"], f": {branch}, not pushed")
    if "elsewhere" in code:
        return f"{landing} in repository {code['elsewhere']}" if landing in ("merged", "reverted") else landing
    if in_checkout:
        return f"{landing}; {'in' if code['landing'] in ('merged', 'unmerged') else 'still in'} your checkout"
    return f"{landing}; not in your checkout yet" if in_checkout is False and landing == "merged" else landing


def ready_once(key: str, code: Code) -> str:
    """What a task waits for, whose prerequisite is done and has not landed."""
    if code["landing"] != "unmerged":
        return f"needs `{key}`, whose code was {code['landing']}: reopen that task"
    if code["place"] == "host" and "elsewhere" in code:
        return f"ready once `{key}` is merged in repository {code['elsewhere']}, or go by its branch {code['branch']}"
    if code["place"] == "host":
        return f"ready once `{key}` is merged, or build on {code['branch']}"
    where = f"{code['member']} has {'pushed it to a fork' if code.get('on_fork') else 'not pushed it'}" + (
        f" from {code['branch']}" if code["branch"] else ""
    )
    return f"ready once `{key}` is merged; {where}"


def by_trailer(key: str) -> str:
    """For a clone whose writes the remote refuses."""
    return (
        f"If you can push branches, end a commit's message with the line `{TRAILER}: {key}` and push it. "
        "Teammates then see the task as taken, and its merge finishes it."
    )


def untraced(branch: str) -> str:
    """The mark for code whose fate cannot be told."""
    where = f" on branch {branch}" if branch else ""
    return f"not known to be merged: its code{where} is gone, and was not found on the default branch"


def waited_for(wait: Mapping[str, Any]) -> str:
    return label(wait["kind"], wait["key"]) if wait["kind"] else "a ready task"
