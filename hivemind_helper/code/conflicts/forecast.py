"""Setting this clone's worktrees against every unmerged line of work, and preparing the result for hooks."""

import json
import os
import shlex
import time
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from hivemind_helper.clone import files
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.clone.location import Clone, worktrees
from hivemind_helper.clone.session import KEEP_SECONDS
from hivemind_helper.clone.stamps import FORECASTS, base_file, forecast_file, rivals_file
from hivemind_helper.code import sharing
from hivemind_helper.code.conflicts.align import file_of
from hivemind_helper.code.conflicts.contest import Contest, Side
from hivemind_helper.code.conflicts.rivals import conflict_of, read_base, read_forecast
from hivemind_helper.code.conflicts.rules import Conflict, Forecast, Rival, line_hashes
from hivemind_helper.code.content import WorkTree, name_of
from hivemind_helper.code.landing.locate import is_borrowed
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.sharing import Footprint, line_of, on_host
from hivemind_helper.plan.operation import encode
from hivemind_helper.plan.text import brief, clean, clean_key
from hivemind_helper.sync import mainline

_NEVER = float(2**36)
_MAX_PUSHED_COMMITS = 100
_LOCK = "forecasts.lock"
_UNUSED_SECONDS = 86400
_sound: set[str] = set()  # the files of bases that this process has checked


class Rivalry:
    """As of now. `checkouts` are read from the disk, and `base` names what stands in for the default branch."""

    def __init__(self, work: RepoSnapshot, checkouts: Sequence[Clone], base: str = "") -> None:
        self._work, store = work, work.store
        self._held = store.read(lambda plan: plan.held_by(store.member)) if store.has_remote else []
        self._shared = sharing.ours(work.clone)
        self.lines = list(work.readable_lines([each for each in checkouts if not is_half_done(each)]))
        self._live = [(line, self._live_side(line)) for line in self.lines]
        self._ours = [side for line, side in self._live if not self._has_ended(line)]
        self._sides = self._ours + [self._stored_side(member, line) for member, line in self._footprints()]
        name, fetch = brief(base or work.trunk.branch, 100), "" if base else self._fetch(work.trunk.branch)
        merged: Rival = {"kind": "merged", "member": name, "branch": name, "tasks": [], "fetch": fetch, "until": _NEVER}
        self._trunk = merged, work.base or work.trunk.tip

    def _last_shared(self, line: Line) -> Footprint | None:
        return next((each for each in self._shared if line_of(each) == line.id), None)

    def _has_ended(self, line: Line) -> bool:
        """Its footprint is known to be merged or abandoned, and nothing has been done since."""
        old = self._last_shared(line)
        if old is None or sharing.unended(self._work.clone, [old]):
            return False
        return old["files"] == sorted(map(file_of, line.nameable(line.files)), key=name_of)

    def _footprints(self) -> Iterator[tuple[str, Footprint]]:
        work, store = self._work, self._work.store
        ids, read = {line.id for line in self.lines}, {line.worktree for line in self.lines}
        # Those of our lines that were not read from the disk, and are still there.
        own = [each for each in self._shared if line_of(each) not in ids and each["worktree"] not in read]
        own = [e for e in own if (e["branch"] in work.branches if e["branch"] else work.worktree(e["worktree"]))]
        theirs = sharing.theirs(store) if store.has_remote and store.repository.exists else {}
        for member, lines in {**theirs, store.member: own}.items():
            for line in sharing.unended(work.clone, lines):
                if work.is_this_repository(line["repository"], line["base"]):
                    yield member, line

    def _fetch(self, branch: str) -> str:
        arguments = shlex.join([self._work.trunk.source.remote, branch])
        is_there = mainline.is_branch_name(branch) and not self._work.trunk.listing.lacks(branch)
        return arguments if is_there and clean(arguments) == arguments and not branch.startswith("+") else ""

    def _stored_side(self, member: str, line: Footprint) -> Side:
        work, same_host = self._work, line["repository"] == self._work.trunk.source.repository
        who: Rival = {
            "kind": "teammate" if member != work.store.member else "worktree" if line["worktree"] else "branch",
            "member": member,
            "branch": brief(line["branch"], 100),
            "worktree": line["worktree"],
            "tasks": [brief(clean_key(key), 100) for key in line["tasks"]],
            "fetch": self._fetch(on_host(line)) if same_host else "",
            "until": line["at"] + KEEP_SECONDS,
        }
        return Side.of_footprint(who, line, self._pushed_since(line) if same_host else [])

    def _pushed_since(self, line: Footprint) -> list[str]:
        """Commits that its branch has gained, and that may hold what was uncommitted. Our own do not."""
        work = self._work
        tip = work.tracked_branches.get(on_host(line) or line["branch"], line["head"])
        if tip == line["head"] or line["branch"] == work.trunk.branch:
            return []
        log = work.trees.log(f"-{_MAX_PUSHED_COMMITS}", tip, "--")
        return [entry.commit for entry in log if not work.store.is_user(entry.author)]

    def _live_side(self, line: Line) -> Side:
        old = self._last_shared(line)
        held = [task.key for task in self._held if task.worktree == line.worktree]
        who: Rival = {
            "kind": "worktree",
            "member": self._work.store.member,
            "branch": brief(line.branch, 100),
            "worktree": line.worktree,
            "tasks": [brief(clean_key(key), 100) for key in held or (old["tasks"] if old else ())],
            "fetch": self._fetch(on_host(old)) if old else "",
            "until": _NEVER,
        }
        return Side.of_line(who, line, is_borrowed(self._work, line))

    @property
    def sides(self) -> list[Side]:
        """This clone's first."""
        return [side for side in self._sides if not side.is_borrowed]

    def pairs(self) -> Iterator[tuple[Rival, Rival, list[str]]]:
        """Each two lines of work that will conflict, or one and the default branch, and in which files."""
        sides = self.sides
        for index, ours in enumerate(sides):
            others = [side for side in sides[index + 1 :] if not ours.is_redacted or ours.hints & side.hints]
            paths: dict[int, set[str]] = {}
            with suppress(GitError):  # A shallow clone may lack its base.
                contest = Contest(self._work.trees, ours, others, self._trunk, ahead=False)
                for clash in contest.meetings():
                    if clash.how:
                        paths.setdefault(clash.theirs["rival"], set()).add(clash.path)
                yield from ((ours.who, contest.rivals[number], sorted(paths[number])) for number in sorted(paths))

    def forecast(self, line: Line, ahead: bool = False) -> tuple[Contest, Forecast]:
        """For one of `lines`."""
        side = next(side for each, side in self._live if each is line)
        others = [each for each in self._sides if each is not side]
        contest = Contest(self._work.trees, side, others, self._trunk, ahead)
        tree = WorkTree(line.root)
        conflicts, shared = dict[tuple[int, str], Conflict](), dict[str, list[int]]()
        for clash in contest.meetings() if any(side is each for each in self._ours) else ():
            number = clash.theirs["rival"]
            if clash.how:
                text = content.text if (content := tree(clash.path)) else None
                found = conflict_of(contest.rivals[number], clash.theirs, clash.ours, clash.how, text)
                conflicts.setdefault((number, clash.path), found)
            elif contest.rivals[number]["kind"] != "merged":
                shared.setdefault(clash.path, []).append(number)
        in_order = sorted(conflicts.values(), key=lambda conflict: conflict["path"])
        return contest, {"conflicts": in_order, "rivals": contest.rivals if shared else [], "shared": shared}


def update_forecasts(work: RepoSnapshot, checkouts: Sequence[Clone]) -> None:
    """If git fails, this raises, and the last forecast stands."""
    clone = work.clone
    is_on = mainline.follows_code(work.store)
    for path in _files_of(filter(is_half_done, checkouts) if is_on else work.worktrees):
        files.remove(path)
    if not is_on:
        return
    with suppress(files.Taken), files.locked(clone.path(_LOCK), 30):
        # Two threads do this, and what an older look saw must not replace a newer forecast.
        if files.modified(clone.path(_LOCK)) > work.began:
            work.start_over()
        files.make_folder(folder := clone.path(FORECASTS))
        rivalry, present = Rivalry(work, checkouts), {f"{folder}/{name}" for name in os.listdir(folder)}
        needed = _files_of(checkouts)
        _sound.intersection_update(present)
        for line in rivalry.lines:
            if line.checkout:
                contest, forecast = rivalry.forecast(line, ahead=True)
                needed |= _keep_bases(work, contest)
                _prepare(line.checkout, contest, forecast)
        for path in present - needed:
            is_of_a_removed_worktree = path.endswith((".json", ".rivals")) and path not in _files_of(work.worktrees)
            if is_of_a_removed_worktree or files.age(path) > _UNUSED_SECONDS:
                files.remove(path)
        files.date(clone.path(_LOCK), time.time())


def _files_of(checkouts: Iterable[Clone]) -> set[str]:
    return {path for checkout in checkouts for path in (forecast_file(checkout), rivals_file(checkout))}


def _keep_bases(work: RepoSnapshot, contest: Contest) -> set[str]:
    """Returns their files."""
    blobs = {entry["file"]["blob"] for entries in contest.contenders.values() for entry in entries} - {""}
    paths = {base_file(work.clone, blob): blob for blob in blobs}
    for path in paths.keys() - _sound:
        if read_base(work.clone, paths[path]) is not None:
            _sound.add(path)
        elif (text := work.trees.text(paths[path])) is not None:
            hashes = array("I", line_hashes(text)).tobytes()
            files.replace(path, hashes + zlib.crc32(hashes).to_bytes(4))
    return set(paths)


def _prepare(checkout: Clone, contest: Contest, forecast: Forecast) -> None:
    rows = [f"{json.dumps(key)}\t{encode(entries)}\n" for key, entries in contest.contenders.items()]
    _keep(rivals_file(checkout), "".join([f"{encode(contest.rivals)}\n", *rows]) if rows else "")
    _keep(forecast_file(checkout), encode(forecast) if forecast["conflicts"] or forecast["shared"] else "")


def _keep(path: str, text: str) -> None:
    """Untouched if it is the same, since hooks go by its time."""
    if (data := text.encode(errors="replace")) != files.read_bytes(path):
        files.replace(path, data)


def foreseen(clone: Clone) -> list[str]:
    """A name for each conflict with a teammate. They cannot see it until they have our footprint."""
    conflicts = (conflict for checkout in worktrees(clone) for conflict in read_forecast(checkout)["conflicts"])
    return sorted({f"{c['rival']['member']} {c['path']}" for c in conflicts if c["rival"]["kind"] == "teammate"})
