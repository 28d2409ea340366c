"""What an agent is told of others' work in its files: an edit that would conflict, a conflict, and a shared file."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from hivemind_helper.agents.event import Event
from hivemind_helper.briefing.inbox import Inbox, heading
from hivemind_helper.clone import files
from hivemind_helper.clone.files import modified, read_json
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PRESENCE
from hivemind_helper.clone.session import LiveSession, Reader, Session
from hivemind_helper.clone.stamps import forecast_file, head_stamp
from hivemind_helper.code.checkouts import read_checkout
from hivemind_helper.code.conflicts.rivals import MAX_FILES, Rivals, read_forecast
from hivemind_helper.code.conflicts.rules import (
    ADDED,
    DELETED,
    DELETING,
    DUPLICATE,
    LINES,
    MIGRATION,
    NUMBER,
    RENAMED,
    Conflict,
    Rival,
)
from hivemind_helper.code.content import MAX_BYTES, Hunk, read_file
from hivemind_helper.plan.text import brief, clean_worktree, default_branch, listed, shorten, size

_BUDGET = 1200
_FIELDS = {"member", "worktree", "agent", "branch", "tasks", "paths"}
_WHO = {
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
    NUMBER: "has taken the number of {path} for {theirs}",
    DUPLICATE: "also adds `{theirs}`, as you do in {path}",
}
_MAX_SHARING_BYTES = 700


def live_sessions(clone: Clone, now: float) -> list[LiveSession]:
    sessions: list[LiveSession] = read_json(clone.path(PRESENCE)).get("sessions", [])
    try:
        return [live for live in sessions if live["until"] > now and live.keys() >= _FIELDS]
    except (KeyError, TypeError):
        return []  # Damaged. The next sync round writes it again.


def adopt_shell_edits(session: Session, everyone: list[LiveSession], member: str) -> None:
    """No hook names what a shell command changed, but the daemon's look at the worktree does."""
    here = [live for live in everyone if (live["member"], live["worktree"]) == (member, session.worktree)]
    if here:
        changed = sorted({path for live in here for path in live["paths"]})
        if (known := session.changed_in_worktree) is not None:
            session.touch([path for path in changed if path not in known and path not in session.touched])
        session.changed_in_worktree = changed


def _brought_by(inbox: Inbox, event: Event) -> Iterator[tuple[str, Conflict, list[Hunk]]]:
    """The new conflicts of an edit that is yet to be made, each with the text that it writes and their side of it."""
    rivals = Rivals(inbox.clone, inbox.now)
    inside = {inbox.clone.relative(path, event.cwd): path for path in event.edits if path in event.revisions}
    for path in [path for path in inside if path and rivals.may_contest(path)][:MAX_FILES]:
        with suppress(ValueError):
            before = read_file(inbox.clone.root, path)
            if (after := event.revisions[inside[path]](before)) != before and len(after or "") <= MAX_BYTES:
                yield from ((event.edits[inside[path]], *found) for found in rivals.brought_by(path, before, after))


def conflicting_edit(inbox: Inbox, event: Event) -> str:
    """Why this edit must wait: it would not merge with someone's work. Once for each place that they have changed."""
    reader, found, conflicts = inbox.reader, list(_brought_by(inbox, event)), list[Conflict]()
    known = {fact for _, conflict, hunks in found for fact in _stop_facts(conflict, hunks) if reader.has_read(fact)}
    stops = []
    for written, conflict, hunks in found:
        edit, places = _fact("edit", conflict["path"], written), _stop_facts(conflict, hunks)
        if not reader.knows(edit) and not known.issuperset(places):
            conflicts.append(conflict)
            stops += [edit, *places, _fact("file", conflict["path"])]
    # Another edit of the same response was written without sight of the stop, and is no retry.
    (reader.tell if inbox.session.reports_steps else reader.learn)(stops)
    if not conflicts:
        _note_as_told(reader, [conflict for _, conflict, _ in found])  # It goes ahead knowingly.
        return ""
    header = heading("This edit was not made: it would cause a merge conflict.")
    ways = ways_on(conflicts, inbox.view.branch)
    return "\n".join([header, *conflict_lines(conflicts, _BUDGET), f"{ways} Or repeat the edit: it will go through."])


def _stop_facts(conflict: Conflict, theirs: list[Hunk]) -> list[str]:
    """Their old lines stay the same wherever they move. An insertion has only its place."""
    places = [[(start < stop and old_lines) or start] for start, stop, _, old_lines, _ in theirs]
    return [_conflict_fact(conflict, "stop", *place) for place in places or [[]]]


def news(inbox: Inbox) -> str:
    """The conflicts and shared files that this reader has not been told of. A subagent hears of those it has edited."""
    clone, session, reader, member = inbox.clone, inbox.session, inbox.reader, inbox.member
    inputs = repr([files.modified(path) for path in (clone.path(PRESENCE), forecast_file(clone))])
    if (inbox.is_settled("conflicts", inputs) and not reader.unexamined) or (inbox.subagent and inbox.needs_briefing):
        return ""  # A subagent's briefing has no room to spare.
    everyone, unexamined = live_sessions(clone, inbox.now), reader.unexamined
    reader.settled["conflicts"], reader.unexamined = inputs, []
    adopt_shell_edits(session, everyone, member)
    if not inbox.pulse.settings.collision_warnings:
        return ""
    conflicts, shared = _foreseen(inbox, unexamined)
    untold = [each for each in conflicts if not reader.knows(_conflict_fact(each, each["function"]))]
    fresh = [*{_conflict_fact(each): each for each in untold}.values()]
    _note_as_told(reader, fresh)
    parts = []
    if fresh:
        header = heading("Your work will not merge cleanly.")
        parts = [header, *conflict_lines(fresh, _BUDGET), ways_on(fresh, inbox.view.branch)]
    # Those who share footprints are known better by them.
    unmapped = [e for e in everyone if not (inbox.pulse.automatic and (e.get("mapped") or e["member"] == member))]
    return "\n".join(filter(None, [*parts, _shared_files(inbox, unmapped, shared)]))


def _foreseen(inbox: Inbox, just_edited: list[str]) -> tuple[list[Conflict], dict[str, list[Rival]]]:
    forecast, is_subagent, rivals = read_forecast(inbox.clone), inbox.subagent, Rivals(inbox.clone, inbox.now)
    conflicts = forecast["conflicts"]
    shared = {path: [forecast["rivals"][number] for number in numbers] for path, numbers in forecast["shared"].items()}
    # Until the daemon has seen a pull, what that brought would pass for our own changes.
    if just_edited and read_checkout(inbox.clone)["stamp"] == head_stamp(inbox.clone):
        for path in [*filter(rivals.may_contest, just_edited)][:MAX_FILES]:
            with suppress(ValueError):
                conflicts = [*conflicts, *rivals.conflicts(path, read_file(inbox.clone.root, path))]
                shared[path] = [rival for rival in rivals.in_file(path) if rival["kind"] != "merged"]
    if is_subagent:
        conflicts = [each for each in conflicts if _may_have_written(inbox, each["path"])]
        shared = {path: shared[path] for path in inbox.reader.written if path in shared}
    return (
        [each for each in conflicts if rivals.is_current(each["rival"])],
        {path: [*filter(rivals.is_current, found)] for path, found in shared.items()},
    )


def _may_have_written(inbox: Inbox, path: str) -> bool:
    """No hook says whose shell command has changed a file."""
    reader, is_anyones = inbox.reader, path in inbox.session.written
    by_a_command = reader.runs_commands and modified(f"{inbox.clone.root}/{path}") > reader.began
    return path in reader.written or (by_a_command and not is_anyones)


def _shared_files(inbox: Inbox, everyone: list[LiveSession], shared: dict[str, list[Rival]]) -> str:
    """One line for a file, once, however many are in it. Of those in `shared` we know that their lines are others."""
    session, reader, sharers = inbox.session, inbox.reader, {path: [*rivals] for path, rivals in shared.items()}
    ours = set(reader.written) if inbox.subagent else {*session.touched, *(session.changed_in_worktree or ())}
    for live in everyone:
        if not inbox.holds(live["member"], live["worktree"]) and "elsewhere" not in live:
            for path in ours.intersection(live["paths"]):
                sharers.setdefault(path, []).append(_as_rival(live, inbox.member))
    # What the subagent that edited a file has been told, its parent need not hear.
    readers = [reader] if inbox.subagent else list(session.readers.values())
    fresh = {
        path: rivals
        for path, rivals in sorted(sharers.items())
        if rivals and not any(each.knows(_fact("file", path)) for each in readers)
    }
    reader.tell(_fact("file", path) for path in fresh)
    return "\n".join(sharing(fresh, {path for path, rivals in shared.items() if rivals == sharers[path]}))


def _as_rival(live: LiveSession, member: str) -> Rival:
    return {
        "kind": "worktree" if live["member"] == member else "teammate",
        "member": live["member"],
        "branch": shorten(live["branch"], 100),
        "worktree": live["worktree"],
        "tasks": live["tasks"],
        "fetch": "",
        "until": live["until"],
    }


def _fact(*parts: object) -> str:
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


def _conflict_fact(conflict: Conflict, *place: object) -> str:
    """A teammate's work stays the same work when it moves to another branch."""
    rival = conflict["rival"]
    line = "" if rival["kind"] in ("teammate", "pushed") else line_id(rival["branch"], rival.get("worktree"))
    return _fact(rival["member"], line, conflict["path"], *place)


def _note_as_told(reader: Reader, conflicts: list[Conflict]) -> None:
    for each in conflicts:
        reader.tell([_conflict_fact(each, each["function"]), _fact("file", each["path"])])


def _who(rival: Rival) -> str:
    if rival["kind"] == "worktree":
        return clean_worktree(rival.get("worktree", ""))
    return _WHO.get(rival["kind"], rival["member"])


def _is_ordinary(path: str) -> bool:
    return len(path) <= 200 and path.isascii() and path.translate(dict.fromkeys(b"/._-")).isalnum()


def _shown(path: str) -> str:
    """A file's name may come from a teammate."""
    return brief(path, 200)


def lines_on(conflict: Conflict) -> list[str]:
    rival, path = conflict["rival"], conflict["path"]
    what = _WHAT[conflict["how"]].format(path=_shown(path), theirs=shorten(conflict["theirs"], 200))
    place = [conflict["function"] and f"`{conflict['function']}`", conflict["line"] and f"line {conflict['line']}"]
    facts = f" ({', '.join(map(str, filter(None, place)))})" if conflict["line"] else ""
    branch = f" on {rival['branch']}" if rival["branch"] else ""
    task = f", for task {listed(rival['tasks'], 2)}" if rival["tasks"] else ""
    unreached = "pushed to a fork" if rival.get("is_on_a_fork") else "not pushed"
    if "ref" in rival:
        unreached = "" if rival["ref"] else "not all committed"
    where = _WHERE.get(rival["kind"], "" if rival["fetch"] or rival["kind"] == "pushed" else unreached)
    line = f"🎯 {_who(rival)} {what}{facts}{branch}{task}" + (f" [{where}]" if where else "")
    return [
        line,
        *_command(rival, [conflict["theirs"]] if conflict["how"] == MIGRATION else [path, conflict["theirs"]]),
    ]


def _command(rival: Rival, paths: list[str]) -> list[str]:
    paths = [path for path in paths if path]
    if not (rival["fetch"] or rival.get("ref")) or any(_shown(path) != path or "'" in path for path in paths):
        return []
    names = " ".join(f":/{path}" if _is_ordinary(path) else f"':/{path}'" for path in paths)
    if ref := rival.get("ref"):
        return [f"   Their change: git diff HEAD...{ref} -- {names}"]
    return [f"   Their change: git fetch {rival['fetch']} && git diff HEAD...FETCH_HEAD -- {names}"]


def conflict_lines(conflicts: list[Conflict], budget: int) -> list[str]:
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
    pushed = (
        ""
        if all(rival["fetch"] or rival["kind"] != "teammate" or rival.get("is_on_a_fork") for rival in others)
        else " once it is pushed"
    )
    ways = [_catch_up_with(rival) for rival in rivals if rival["kind"] == "merged"][:1]
    ways += ["put your code elsewhere"] if hows - {MIGRATION} else []
    ways += ["put your migration after theirs"] if MIGRATION in hows else []
    if others and all(
        rival["kind"] == "pushed" and not rival["tasks"] and rival["branch"] != our_branch for rival in others
    ):
        ways += ["ask your user"]  # Nothing says that such a branch is ever to be merged.
    elif others:
        is_one_branch = our_branch and all(rival["branch"] == our_branch for rival in others)
        join = "pull their change" if is_one_branch else "build on that branch"
        if len(refs := {rival.get("ref") for rival in others}) == 1 and (ref := refs.pop()) is not None:
            join = f"build on it with `git merge {ref}`" if ref else "build on it once it is committed"
        can_answer = any(rival["kind"] in ("teammate", "worktree") for rival in others)
        ways += [join + pushed, f"ask {'them (question_ask with `to`)' if can_answer else 'your user'}"]
    return f"You can {', or '.join(filter(None, [', '.join(ways[:-1]), ways[-1]]))}."


def _catch_up_with(trunk: Rival) -> str:
    return (
        f"run `git merge {trunk['ref']}` first" if trunk.get("ref") else f"pull {default_branch(trunk['branch'])} first"
    )


def sharing(by_file: dict[str, list[Rival]], elsewhere: set[str]) -> list[str]:
    """Files with the same people in them share a line. In those `elsewhere`, their lines are known to be others."""
    groups: dict[tuple[str, bool], list[str]] = {}
    for path, rivals in by_file.items():
        groups.setdefault((_also_changing(rivals, ""), path in elsewhere), []).append(path)
    lines, left = list[str](), len(by_file)
    for (_, is_elsewhere), paths in groups.items():
        names = listed([*map(_shown, paths[:4]), *paths[4:]], 4, quote="")
        ending = ", but not your lines" if is_elsewhere else ""
        line = f"[hivemind] A note, not an instruction: {_also_changing(by_file[paths[0]], names)}{ending}."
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
