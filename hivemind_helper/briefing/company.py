"""Who else is in a file: told once as an agent reads it, or else before an edit that would conflict."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from hivemind_helper.agents.event import Event
from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone.files import modified, read_json
from hivemind_helper.clone.heads import line_id
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import PRESENCE
from hivemind_helper.clone.session import LiveSession, Session
from hivemind_helper.code.conflicts.rivals import MAX_FILES, Presence, Rivals
from hivemind_helper.code.conflicts.rules import ADDED, DELETED, RENAMED, Conflict, Rival, own_branch
from hivemind_helper.code.content import MAX_BYTES, read_file
from hivemind_helper.code.queue.wording import conflict_lines, line_named, owner_of, shown, whereabouts
from hivemind_helper.plan.text import listed, shorten, size

_BUDGET = 1200
_FIELDS = {"member", "worktree", "agent", "branch", "tasks", "paths"}
_GO_ON = "Edit as your task needs: if the two conflict, you are told which goes first."
_DOING = {DELETED: "is deleting", RENAMED: "is renaming", ADDED: "is also creating"}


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


def fact_about(rival: Rival, *parts: object) -> str:
    """A pushed branch is known by its name, since whose it is may be only a guess."""
    line = own_branch(rival) or (rival["member"], line_id(rival["branch"], rival.get("worktree")))
    return f"{zlib.crc32(ascii((line, *parts)).encode()):08x}"


def is_in(rival: Rival, path: str) -> str:
    """The fact that it is in that file."""
    return fact_about(rival, path, "is in")


def at_a_read(inbox: Inbox, event: Event) -> str:
    """Models write all of a feature's edits in one response, so this is the last moment to shape them."""
    if not inbox.pulse.settings.collision_warnings:
        return ""
    paths = [*dict.fromkeys(filter(None, (inbox.clone.relative(path, event.cwd) for path in event.reads)))]
    found = [*_foreseen_in(inbox, paths), *_known_by_name(inbox, paths)]
    untold: dict[tuple[str, str, str], Presence] = {}
    for path, presence in found:
        if not inbox.reader.knows(fact := is_in(presence.rival, path)):
            key = path, fact, presence.rival["branch"]
            untold[key] = _with_both(untold.get(key, presence), presence)
    lines, commands = list[str](), dict[str, str]()
    for (path, fact, _), presence in untold.items():
        if lines and sum(map(size, [*lines, *commands])) > _BUDGET:
            inbox.reader.settled.pop("company", None)
            break
        lines.append(_presence_line(path, presence))
        if run := _way_to_build_on(inbox, presence.rival):
            commands[run] = line_named(presence.rival)
        inbox.reader.tell([fact])
    if not lines:
        return ""
    advice = "If you need the same lines, commit what you have, and build on"
    ways = [f"{advice} {name}.\n   Run: {run}" for run, name in commands.items()]
    is_foreseen = all(presence.rival["kind"] != "live" for presence in untold.values())
    closing = _GO_ON if is_foreseen else "If you need the same lines, ask them first (question_ask with `to`)."
    return "\n".join(["[hivemind] Others are at work in the same files.", *inbox.naming(lines), *(ways or [closing])])


def _way_to_build_on(inbox: Inbox, rival: Rival) -> str:
    """Not on the default branch, which would get it unreviewed. The agent may have left that since the last look."""
    run, (trunk, branch_off) = rival.get("build_on", ""), rival.get("branch_off", ["", ""])
    is_on_the_trunk = inbox.session.branch == trunk != rival["branch"] and rival["kind"] != "merged"
    return f"{branch_off} && {run}" if run and is_on_the_trunk else run


def _with_both(one: Presence, other: Presence) -> Presence:
    """A line that is partly pushed is there twice."""
    return other._replace(functions=one.functions + other.functions, neighbours=one.neighbours + other.neighbours)


def _foreseen_in(inbox: Inbox, paths: list[str]) -> Iterator[tuple[str, Presence]]:
    rivals = Rivals(inbox.clone, inbox.now)
    for path in paths[:MAX_FILES]:
        if untold := [rival for rival in rivals.in_file(path) if not inbox.reader.knows(is_in(rival, path))]:
            try:
                presences = list(rivals.presences(path, read_file(inbox.clone.root, path)))
            except ValueError:  # It is too large, or git is slow.
                presences = []
            yield from ((path, each) for each in presences or [Presence(rival, [], [], "") for rival in untold])


def _known_by_name(inbox: Inbox, read: list[str]) -> Iterator[tuple[str, Presence]]:
    """Those who share no footprint. No conflict with them is foreseen, so the reader's changed files count too."""
    session, reader, inputs = inbox.session, inbox.reader, repr(modified(inbox.clone.path(PRESENCE)))
    inputs += f" {len(session.touched)} {len(reader.written)}"
    if inbox.is_settled("company", inputs) and not read:
        return
    everyone, reader.settled["company"] = live_sessions(inbox.clone, inbox.now), inputs
    ours = {*read, *(reader.written if inbox.subagent else (*session.touched, *(session.changed_in_worktree or ())))}
    for live in everyone:
        is_mapped = inbox.pulse.automatic and (live.get("mapped") or live["member"] == inbox.member)
        if not (is_mapped or inbox.holds(live["member"], live["worktree"]) or "elsewhere" in live):
            rival: Rival = {
                "kind": "worktree" if live["member"] == inbox.member else "live",
                "member": live["member"],
                "branch": shorten(live["branch"], 100),
                "has_a_common_branch": True,  # Presence does not say.
                "worktree": live["worktree"],
                "tasks": live["tasks"],
                "fetch": "",
                "until": live["until"],
            }
            # What the subagent that edited a file has been told, its parent need not hear.
            readers = [reader] if inbox.subagent else session.readers.values()
            for path in sorted(ours.intersection(live["paths"])):
                if path in read or not any(each.knows(is_in(rival, path)) for each in readers):
                    yield path, Presence(rival, [], [], "")


def _presence_line(path: str, presence: Presence) -> str:
    inside = [*dict.fromkeys(filter(None, presence.functions))]
    beside = [name for name in dict.fromkeys(filter(None, presence.neighbours)) if name not in inside]
    places = [f"{word} {listed(names, 4)}" for word, names in (("in", inside), ("at or after", beside)) if names]
    where, doing = f" ({'; '.join(places)})" if places else "", _DOING.get(presence.fate, "is changing")
    return f"- {owner_of(presence.rival)} {doing} {shown(path)}{where}{whereabouts(presence.rival)}"


def _brought_by(inbox: Inbox, event: Event) -> Iterator[Conflict]:
    """By an edit that is yet to be made."""
    rivals = Rivals(inbox.clone, inbox.now)
    inside = {inbox.clone.relative(path, event.cwd): path for path in event.edits if path in event.revisions}
    for path in [path for path in inside if path and rivals.may_contest(path)][:MAX_FILES]:
        with suppress(ValueError):
            before = read_file(inbox.clone.root, path)
            if (after := event.revisions[inside[path]](before)) != before and len(after or "") <= MAX_BYTES:
                yield from rivals.brought_by(path, before, after)


def conflicting_edit(inbox: Inbox, event: Event) -> str:
    """Why this edit must wait: its reader could build on the other code, and has not heard of it. Once for a file."""
    reader = inbox.reader
    conflicts = [
        each
        for each in _brought_by(inbox, event)
        if not (reader.has_read(is_in(each["rival"], each["path"])) or reader.knows(_stopped(each["path"])))
    ]
    if not conflicts:
        return ""
    reader.tell(fact for each in conflicts for fact in (_stopped(each["path"]), is_in(each["rival"], each["path"])))
    commands = {run: line_named(each["rival"]) for each in conflicts if (run := _way_to_build_on(inbox, each["rival"]))}
    ways = [f"To build on {name} first, commit what you have.\n   Run: {run}" for run, name in commands.items()][:3]
    retry = "Or repeat the edit" if ways else "If your task needs those lines, repeat the edit"
    opening = "[hivemind] This edit was not made: it would cause a merge conflict."
    lines = inbox.naming(conflict_lines(conflicts, _BUDGET))
    return "\n".join([opening, *lines, *ways, f"{retry}: it will go through."])


def _stopped(path: str) -> str:
    return f"conflict stop {zlib.crc32(ascii(path).encode()):08x}"
