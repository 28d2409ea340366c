"""The words for a merge conflict ahead, and for a file that others are in too. Pure."""

from hivemind_helper.briefing.merging import ADDED, DELETED, DELETING, LINES, MIGRATION, RENAMED
from hivemind_helper.briefing.shapes import Conflict, Rival
from hivemind_helper.briefing.text import listed, shorten, size

_WHO = {
    "worktree": "another worktree of this clone",
    "branch": "another branch of this clone",
    "merged": "the default branch",
    "pulled": "the default branch",
}
_WHERE = {"merged": "merged; not in your checkout yet", "pulled": "merged; in your checkout"}
_WHAT = {
    LINES: "has changed the same lines of {path}",
    DELETED: "has deleted {path}",
    DELETING: "has changed {path}, which you delete,",
    RENAMED: "has renamed {path} to {theirs}",
    ADDED: "has also created {path}",
    MIGRATION: "has a migration with the same number or parent as {path}: {theirs}",
}
_MAX_SHARING_BYTES = 700


def _who(rival: Rival) -> str:
    return _WHO.get(rival["kind"], rival["member"])


def _is_ordinary(path: str) -> bool:
    return len(path) <= 200 and path.isascii() and path.translate(dict.fromkeys(b"/._-")).isalnum()


def _shown(path: str) -> str:
    """A file's name may come from a teammate."""
    if _is_ordinary(path):
        return path
    from hivemind_helper.briefing.cleaning import brief  # Too slow to import for every name.

    return brief(path, 200)


def lines_on(conflict: Conflict) -> list[str]:
    rival, path = conflict["rival"], conflict["path"]
    what = _WHAT[conflict["how"]].format(path=_shown(path), theirs=shorten(conflict["theirs"], 200))
    place = [conflict["function"] and f"`{conflict['function']}`", conflict["line"] and f"line {conflict['line']}"]
    facts = f" ({', '.join(map(str, filter(None, place)))})" if conflict["line"] else ""
    branch = f" on {rival['branch']}" if rival["branch"] else ""
    task = f", for task {listed(rival['tasks'], 2)}" if rival["tasks"] else ""
    where = _WHERE.get(rival["kind"], "" if rival["fetch"] else "not pushed")
    line = f"🎯 {_who(rival)} {what}{facts}{branch}{task}" + (f" [{where}]" if where else "")
    return [
        line,
        *_command(rival, [conflict["theirs"]] if conflict["how"] == MIGRATION else [path, conflict["theirs"]]),
    ]


def _command(rival: Rival, paths: list[str]) -> list[str]:
    paths = [path for path in paths if path]
    if not rival["fetch"] or any(_shown(path) != path or "'" in path for path in paths):
        return []
    names = " ".join(f":/{path}" if _is_ordinary(path) else f"':/{path}'" for path in paths)
    return [f"   Their change: git fetch {rival['fetch']} && git diff HEAD...FETCH_HEAD -- {names}"]


def told(conflicts: list[Conflict], budget: int) -> list[str]:
    lines = list[str]()
    for count, conflict in enumerate(conflicts):
        more = lines_on(conflict)
        if lines and sum(map(size, [*lines, *more])) > budget:
            return [*lines, f"({len(conflicts) - count} more: `hivemind check` lists this branch's conflicts)"]
        lines += more
    return lines


def ways_on(conflicts: list[Conflict], our_branch: str) -> str:
    rivals, hows = [conflict["rival"] for conflict in conflicts], {conflict["how"] for conflict in conflicts}
    others = [rival for rival in rivals if rival["kind"] not in _WHERE]
    pushed = "" if all(rival["fetch"] or rival["kind"] != "teammate" for rival in others) else " once it is pushed"
    ways = ["pull the default branch first"] if any(rival["kind"] == "merged" for rival in rivals) else []
    ways += ["put your code elsewhere"] if hows - {MIGRATION} else []
    ways += ["put your migration after theirs"] if MIGRATION in hows else []
    if others:
        join = "pull their change" if all(r["branch"] == our_branch for r in others) else "build on that branch"
        asked = "them (question_ask with `to`)" if any(r["kind"] == "teammate" for r in others) else "your user"
        ways += [join + pushed, f"ask {asked}"]
    return f"You can {', or '.join(filter(None, [', '.join(ways[:-1]), ways[-1]]))}."


def sharing(files: dict[str, list[Rival]], elsewhere: set[str]) -> list[str]:
    """Files with the same people in them share a line. In those `elsewhere`, their lines are known to be others."""
    groups: dict[tuple[str, bool], list[str]] = {}
    for path, rivals in files.items():
        groups.setdefault((_also_changing(rivals, ""), path in elsewhere), []).append(path)
    lines, left = list[str](), len(files)
    for (_, is_elsewhere), paths in groups.items():
        names = listed([*map(_shown, paths[:4]), *paths[4:]], 4, quote="")
        ending = ", but not your lines" if is_elsewhere else ""
        line = f"[hivemind] A note, not an instruction: {_also_changing(files[paths[0]], names)}{ending}."
        if lines and sum(map(size, [*lines, line])) > _MAX_SHARING_BYTES:
            return [*lines, f"Others are in {left} more of your files."]
        lines.append(line)
        left -= len(paths)
    return lines


def _also_changing(rivals: list[Rival], names: str) -> str:
    people = list(dict.fromkeys(_who(r) + (f" (on {r['branch']})" if r["branch"] else "") for r in rivals))
    if people[1:]:
        return f"{listed(people, 3, quote='')} are also changing {names}"
    task = f" for task {listed(rivals[0]['tasks'], 2)}" if rivals[0]["tasks"] else ""
    branch = f" [on branch {rivals[0]['branch']}]" if rivals[0]["branch"] else ""
    return f"{_who(rivals[0])} is also changing {names}{task}{branch}"
