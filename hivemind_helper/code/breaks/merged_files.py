"""The files on the clone's own default branch that another worktree's break may leave broken.

Merged code is nobody's line of work, and whoever breaks a name adapts the uses that they have. But git merges a break
cleanly with a use that its author has never seen.
"""

from collections.abc import Mapping, Sequence

from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.languages.kinds import is_code
from hivemind_helper.plan.operation import Code
from hivemind_helper.store.detected import last_word
from hivemind_helper.store.records import Change

_MAX_FILES = 100  # for one change, and for all that are merged


def by_change(
    work: RepoSnapshot, trunk: Line, changes: Sequence[Change], before: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """By id. `before` is the last answer: once a change is merged, its branch no longer says what it had seen."""
    breaks = [(change, code) for change in changes if change["breaking"] and (code := change["code"])]
    merged = [change for change, code in breaks if "merged_here_at" in code]
    mentioning = _mentioning(trunk, sorted({last_word(name) for change in merged for name in change["removed"]} - {""}))
    found = {each["id"]: mentioning if each["removed"] else before.get(each["id"], []) for each in merged}
    for change, code in breaks:
        if code["landing"] == "unmerged" and code.get("in_this_clone"):
            found[change["id"]] = _unseen_by(work, trunk, code)
    return {id_: paths for id_, paths in found.items() if paths}


def _unseen_by(work: RepoSnapshot, trunk: Line, code: Code) -> list[str]:
    """What has been merged since that code's line of work began, and that it leaves alone."""
    line = work.line(code["branch"], code["worktree"])
    if line is None or line.base in ("", trunk.head) or line.id == trunk.id:
        return []
    changed = work.trees.paths_changed(line.base, trunk.head)
    return trunk.handwritten([path for path in changed if is_code(path) and path not in line.paths][:_MAX_FILES])


def _mentioning(trunk: Line, words: list[str]) -> list[str]:
    def ask_git() -> list[str]:
        options = "-z", "-l", "-I", "-w", "-F", "--no-textconv", *(part for word in words for part in ("-e", word))
        rows = trunk.trees.maybe("grep", *options, trunk.head, "--").split("\0")
        return [path for row in rows if is_code(path := row.partition(":")[2])][:_MAX_FILES]

    return (
        trunk.handwritten(MEMORY.recall((trunk.trees.scope, "mentioning", trunk.head, words), ask_git)) if words else []
    )
