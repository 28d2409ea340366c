"""How other lines of work, and conflicts with them, are named to a reader."""

from collections.abc import Sequence
from posixpath import basename

from hivemind_helper.code.conflicts.rules import (
    ADDED,
    DELETED,
    DELETING,
    DUPLICATE,
    LINES,
    MIGRATION,
    NUMBER,
    RENAMED,
    TRUNKS,
    Conflict,
    Rival,
    own_branch,
)
from hivemind_helper.code.queue.records import NOBODYS, OURS, THEIRS, Clash, Step
from hivemind_helper.plan.text import brief, clean_worktree, default_branch, listed, shorten, size

_WHO = {"branch": "another branch of this clone", **dict.fromkeys(TRUNKS, "the default branch")}
_WHERE = {"merged": "merged; not in your checkout yet", "pulled": "merged; in your checkout"}
_WHAT = {
    LINES: "has changed the same lines of {path}",
    DELETED: "has deleted {path}",
    DELETING: "has changed {path}, which you delete,",
    RENAMED: "has renamed {path} to {theirs}",
    ADDED: "has also created {path}",
    MIGRATION: "has a migration with the same number or parent as {path}: {theirs}",
    NUMBER: "has taken the number of {path} for {theirs}",
    DUPLICATE: "also adds `{theirs}`, as you do in {path}",
}
_REGENERATED_BY = {
    "package-lock.json": "npm install --package-lock-only",
    "npm-shrinkwrap.json": "npm install --package-lock-only",
    "pnpm-lock.yaml": "pnpm install --lockfile-only",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "uv.lock": "uv lock",
    "poetry.lock": "poetry lock",
    "pdm.lock": "pdm lock",
    "Pipfile.lock": "pipenv lock",
    "Cargo.lock": "cargo update --workspace",
    "go.sum": "go mod tidy",
    "Gemfile.lock": "bundle lock",
    "composer.lock": "composer update --lock",
    "mix.lock": "mix deps.get",
    "pubspec.lock": "dart pub get",
    "packages.lock.json": "dotnet restore --force-evaluate",
}


def is_a_lock_file(path: str) -> bool:
    return basename(path) in _REGENERATED_BY or path.endswith((".lock", ".lockfile"))


def how_to_regenerate(path: str) -> str:
    tool = f"`{_REGENERATED_BY[basename(path)]}`" if basename(path) in _REGENERATED_BY else "its own tool"
    return f"Do not merge {shown(path)} by hand: take their side of it, regenerate it with {tool}, and commit."


def shown(path: str) -> str:
    """A file's name may come from a teammate."""
    return brief(path, 200)


def files_named(paths: list[str]) -> str:
    return listed([*map(shown, dict.fromkeys(paths))], 4, quote="")


def owner_of(rival: Rival) -> str:
    if rival["kind"] == "worktree":
        return clean_worktree(rival.get("worktree", ""))
    return _WHO.get(rival["kind"], rival["member"])


def line_named(rival: Rival) -> str:
    """Its branch, or else whose it is. Work on a default branch is known by its owner too."""
    if rival["kind"] in TRUNKS:
        return default_branch(rival["branch"])
    return own_branch(rival) or f"the work of {owner_of(rival)}"


def whereabouts(rival: Rival) -> str:
    """Its branch and tasks, and why its code cannot be had, if it cannot."""
    branch = f" on {rival['branch']}" if rival["branch"] else ""
    task = f", for task {listed(rival['tasks'], 2)}" if rival["tasks"] else ""
    unreached = "pushed to a fork" if rival.get("is_on_a_fork") else "not pushed"
    if "ref" in rival:
        unreached = "" if rival["ref"] else "not all committed"
    where = _WHERE.get(rival["kind"], "" if rival["fetch"] or rival["kind"] in ("pushed", "live") else unreached)
    return f"{branch}{task}" + (f" [{where}]" if where else "")


def lines_on(conflict: Conflict) -> list[str]:
    rival, path = conflict["rival"], conflict["path"]
    is_ours_alone = conflict["how"] == DUPLICATE and rival["kind"] == "pulled"
    sentence = "has `{theirs}` already, and you add another in {path}" if is_ours_alone else _WHAT[conflict["how"]]
    what = sentence.format(path=shown(path), theirs=shorten(conflict["theirs"], 200))
    place = [conflict["function"] and f"`{conflict['function']}`", conflict["line"] and f"line {conflict['line']}"]
    facts = f" ({', '.join(map(str, filter(None, place)))})" if conflict["line"] else ""
    their_files = {MIGRATION: [conflict["theirs"]], NUMBER: [conflict["theirs"]], DUPLICATE: list[str]()}
    paths = their_files.get(conflict["how"], [path, conflict["theirs"]])
    return [f"🎯 {owner_of(rival)} {what}{facts}{whereabouts(rival)}", *_how_to_see(rival, [*filter(None, paths)])]


def conflict_lines(conflicts: Sequence[Conflict], budget: int) -> list[str]:
    lines = list[str]()
    for count, conflict in enumerate(conflicts):
        more = lines_on(conflict)
        if lines and sum(map(size, [*lines, *more])) > budget:
            return [*lines, f"({len(conflicts) - count} more: `hivemind check` lists this branch's conflicts)"]
        lines += more
    return lines


def step_lines(steps: Sequence[Step]) -> list[str]:
    lines = []
    for number, step in enumerate(steps, 1):
        lines.append(f"{number}. {step['why']}" if steps[1:] else step["why"])
        lines += [f"   Run: {step['run']}"] if step["run"] else []
    return lines


def verdicts(clashes: Sequence[Clash], is_agreed: bool = True) -> list[str]:
    """On those that are not the reader's to resolve. Until the order `is_agreed`, each clone may put its own first."""
    theirs, nobodys = (
        listed([*dict.fromkeys(line_named(each["rival"]) for each in clashes if each["whose"] == whose)], 3, quote="")
        for whose in (THEIRS, NOBODYS)
    )
    if not is_agreed:
        verdict = f"Do not merge {theirs} now. Which goes first is not settled yet: you are told if it falls to you."
    elif any(each["whose"] == OURS and each["rival"]["kind"] not in TRUNKS for each in clashes):
        verdict = f"Your work goes before {theirs}, so do not merge that: that side resolves the conflict."
    else:
        verdict = f"Your work goes first, so do not merge {theirs}: that side resolves the conflict."
    sentences = [
        theirs and verdict,
        nobodys and f"No task or agent is behind {nobodys}, so do not merge it. Tell your user of the conflict.",
    ]
    return [*filter(None, sentences)]


def _how_to_see(rival: Rival, paths: list[str]) -> list[str]:
    can_be_shown = paths and all(shown(path) == path and "'" not in path for path in paths)
    if not (can_be_shown and (rival["fetch"] or rival.get("ref"))):
        return []
    names = " ".join(f":/{path}" if _is_ordinary(path) else f"':/{path}'" for path in paths)
    if ref := rival.get("ref"):
        return [f"   Their change: git diff HEAD...{ref} -- {names}"]
    return [f"   Their change: git fetch {rival['fetch']} && git diff HEAD...FETCH_HEAD -- {names}"]


def _is_ordinary(path: str) -> bool:
    return len(path) <= 200 and path.isascii() and path.translate(dict.fromkeys(b"/._-")).isalnum()
