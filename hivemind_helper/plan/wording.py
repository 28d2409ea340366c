"""The words for an entry and for a change, wherever they are shown. Cleaning the parts is the caller's job."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from hivemind_helper.plan.operation import MAIN_WORKTREE, Code, Operation

# Reasons that the rules write, and by which they know those operations again.
UNDONE = "undone"
KEPT_GOAL = "kept as the team's goal"
KEPT_BOTH = "kept beside its replacement"
TRAILER = "Hivemind-Task"  # of a commit that takes a task


def label(kind: str, key: str) -> str:
    return f"{kind} `{key}`"


def worktree_label(name: str) -> str:
    return "the main worktree" if name == MAIN_WORKTREE else f"worktree {name}"


def head_of(worktree: str) -> str:
    """What git calls its commit, in any worktree of the clone."""
    return "main-worktree/HEAD" if worktree == MAIN_WORKTREE else f"worktrees/{worktree}/HEAD"


def local_ref(branch: str, worktree: str = "") -> str:
    """As an argument in a command: a branch of this clone, or the commit of a worktree that is on none."""
    name = f"refs/heads/{branch}" if branch.startswith("-") else branch or head_of(worktree or MAIN_WORKTREE)
    return shlex.quote(name)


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


def maker(code: Code) -> str:
    """Who has unpushed code."""
    is_a_siblings = code.get("in_this_clone") and code["worktree"]
    return worktree_label(code["worktree"]) if is_a_siblings else code["member"]


def is_a_merge_away(code: Code) -> bool:
    """Whether the reader's own clone has it in a commit that the host's default branch lacks."""
    is_a_siblings = code["landing"] == "unmerged" and code["place"] == "commit" and code.get("in_this_clone", False)
    return is_a_siblings or "merged_here_at" in code


def merge_of(code: Code) -> str:
    """The command for such code."""
    branch = code.get("into", "") if "merged_here_at" in code else code["branch"]
    return f"git merge {local_ref(branch, code['worktree'])}"


def whereabouts(code: Code, in_checkout: bool | None = None) -> str:
    """Where a tie's code is, as a mark."""
    landing, branch = str(code["landing"]), f"on branch {code['branch']}" if code["branch"] else "on no branch"
    if landing == "unmerged" and code["place"] == "tree":
        landing += f": uncommitted in {'' if maker(code) != code['member'] else 'the tree of '}{maker(code)}, {branch}"
    elif landing == "unmerged":
        is_on_a_fork = code["place"] == "commit" and code.get("on_fork")
        unpushed = "" if code["place"] == "host" or code.get("has_no_host") else ", not pushed"
        landing += f": in {maker(code)}" if code.get("in_this_clone") and not code["branch"] else f": {branch}"
        landing += ", pushed to a fork" if is_on_a_fork else unpushed
    elif "merged_here_at" in code and not code.get("has_no_host"):
        landing += " in this clone"
    if "elsewhere" in code:
        return f"{landing} in repository {code['elsewhere']}" if landing in ("merged", "reverted") else landing
    if in_checkout:
        return f"{landing}; {'in' if code['landing'] in ('merged', 'unmerged') else 'still in'} your checkout"
    is_lacking = in_checkout is False and code["landing"] == "merged"
    return f"{landing}; not in your checkout yet" if is_lacking else landing


def ready_once(key: str, code: Code) -> str:
    """What a task waits for, whose prerequisite is done and has not landed."""
    if code["landing"] != "unmerged":
        return f"needs `{key}`, whose code was {code['landing']}: reopen that task"
    if code["place"] == "host" and "elsewhere" in code:
        return f"ready once `{key}` is merged in repository {code['elsewhere']}, or go by its branch {code['branch']}"
    if code["place"] == "host":
        return f"ready once `{key}` is merged, or build on {code['branch']}"
    if is_a_merge_away(code):
        return f"ready once `{key}` is merged, or build on it with `{merge_of(code)}`"
    if code.get("in_this_clone") and code["place"] == "tree":
        return f"ready once `{key}` is merged; {maker(code)} has not committed it"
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
