"""Forecasting merge conflicts from this clone's worktrees and everyone's footprints, and preparing that for hooks."""

import json
import os
import shlex
import zlib
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress

from hivemind_helper.briefing.cleaning import brief, clean, clean_key
from hivemind_helper.briefing.definitions import enclosing
from hivemind_helper.briefing.evidence import WorkTree
from hivemind_helper.briefing.merging import LINES, line_hashes, moved_to
from hivemind_helper.briefing.rivals import read_base, read_forecast
from hivemind_helper.briefing.shapes import Conflict, Forecast, Rival
from hivemind_helper.checkout import trunk
from hivemind_helper.checkout.footprint import Footprint, on_host
from hivemind_helper.checkout.forecast import Clash, Contest, Side
from hivemind_helper.checkout.lines import Line, Listings, Work, is_half_done
from hivemind_helper.local import files
from hivemind_helper.local.checkouts import FORECASTS, base_file, forecast_file, rivals_file
from hivemind_helper.local.clone import Clone, worktrees
from hivemind_helper.local.session import KEEP_SECONDS
from hivemind_helper.plan.operation import encode
from hivemind_helper.store.git import GitError
from hivemind_helper.store.store import Store
from hivemind_helper.sync import footprints
from hivemind_helper.sync.landings import follows_code

_LOCK = "forecasts.lock"
_UNUSED_SECONDS = 86400
_NEVER = float(2**36)
_sound: set[str] = set()  # the files of bases that this process has checked


class Field:
    """Every unmerged line of work in this repository, as of now. `checkouts` are read from the disk."""

    def __init__(self, work: Work, checkouts: Sequence[Clone], base: str = "") -> None:
        """`base` names what stands in for the default branch."""
        self._work, store = work, work.store
        self._held = store.read(lambda plan: plan.held_by(store.member)) if store.has_remote else []
        self.lines = list(work.readable_lines([each for each in checkouts if not is_half_done(each)]))
        ours = footprints.ours(work.clone)
        self._live = [self._side(line, ours) for line in self.lines]
        self._ended = {
            index
            for index, side in enumerate(self._live)
            for old in ours
            if (old["branch"], old["head"]) == (self.lines[index].branch, self.lines[index].head)
            and not footprints.unended(work.clone, [old])
            and old["files"] == sorted(side.since(side.base, True) or [], key=lambda f: f["path"] or f["source"])
        }
        self._stored = [
            Side.of_footprint(self._rival(member, line), line)
            for member, line in self._footprints(ours)
            # A fork has another address, and the same commits.
            if line["repository"] == work.trunk.source.repository or work.trees.commit(line["base"])
        ]
        name = brief(base or work.trunk.branch, 100)
        fetch = "" if base else self._fetch(work.trunk.branch)
        merged: Rival = {"kind": "merged", "member": name, "branch": name, "tasks": [], "fetch": fetch, "until": _NEVER}
        self._trunk = merged, work.base or work.trunk.tip

    def _footprints(self, ours: list[Footprint]) -> Iterator[tuple[str, Footprint]]:
        work, store = self._work, self._work.store
        read = {line.checkout.worktree for line in self.lines if line.checkout}
        branches = work.branches.keys() - {line.branch for line in self.lines}
        own = [e for e in ours if e["worktree"] not in read and (e["branch"] in branches or not e["branch"])]
        theirs = footprints.theirs(store) if store.has_remote and store.repository.exists else {}
        for member, lines in {**theirs, store.member: own}.items():
            yield from ((member, line) for line in footprints.unended(work.clone, lines))

    def _fetch(self, branch: str) -> str:
        arguments = shlex.join([self._work.trunk.source.remote, branch])
        is_there = trunk.is_branch_name(branch) and not self._work.trunk.listing.lacks(branch)
        return arguments if is_there and clean(arguments) == arguments and not branch.startswith("+") else ""

    def _rival(self, member: str, line: Footprint) -> Rival:
        same_host = line["repository"] == self._work.trunk.source.repository
        return {
            "kind": "teammate" if member != self._work.store.member else "worktree" if line["worktree"] else "branch",
            "member": member,
            "branch": brief(line["branch"], 100),
            "tasks": [brief(clean_key(key), 100) for key in line["tasks"]],
            "fetch": self._fetch(on_host(line)) if same_host else "",
            "until": line["at"] + KEEP_SECONDS,
        }

    def _side(self, line: Line, ours: list[Footprint]) -> Side:
        old = next((each for each in ours if each["branch"] == line.branch), None)
        held = [task.key for task in self._held if line.checkout and task.worktree == line.checkout.worktree]
        who: Rival = {
            "kind": "worktree",
            "member": self._work.store.member,
            "branch": brief(line.branch, 100),
            "tasks": [brief(clean_key(key), 100) for key in held or (old["tasks"] if old else ())],
            "fetch": self._fetch(on_host(old)) if old else "",
            "until": _NEVER,
        }
        return Side.of_line(who, line)

    @property
    def _sides(self) -> list[Side]:
        return [*(side for index, side in enumerate(self._live) if index not in self._ended), *self._stored]

    def pairs(self) -> Iterator[tuple[Rival, Rival, list[str]]]:
        """Each two lines of work that will conflict, or one and the default branch, and in which files."""
        sides = self._sides
        for index, ours in enumerate(sides):
            others = [side for side in sides[index + 1 :] if index < len(self._live) or ours.hints & side.hints]
            with suppress(GitError):  # A shallow clone may lack its base.
                contest, paths = (
                    Contest(self._work.trees, ours, others, self._trunk, ahead=False),
                    dict[int, set[str]](),
                )
                for clash in contest.meetings():
                    if clash.how:
                        paths.setdefault(clash.theirs["rival"], set()).add(clash.path)
                yield from ((ours.who, contest.rivals[number], sorted(paths[number])) for number in sorted(paths))

    def forecast(self, line: Line, ahead: bool = False) -> tuple[Contest, Forecast]:
        """For one of `lines`."""
        side = next(side for side, each in zip(self._live, self.lines, strict=True) if each is line)
        others = [each for each in self._sides if each is not side]
        contest = Contest(self._work.trees, side, others, self._trunk, ahead)
        tree, has_ended = WorkTree(line.checkout.root if line.checkout else ""), len(others) == len(self._sides)
        conflicts, shared = dict[tuple[int, str], Conflict](), dict[str, list[int]]()
        for clash in () if has_ended else contest.meetings():
            number, path = clash.theirs["rival"], clash.path
            if clash.how:
                conflicts.setdefault((number, path), _conflict(clash, contest.rivals[number], tree))
            elif contest.rivals[number]["kind"] != "merged":
                shared.setdefault(path, []).append(number)
        in_order = sorted(conflicts.values(), key=lambda conflict: conflict["path"])
        return contest, {"conflicts": in_order, "rivals": contest.rivals if shared else [], "shared": shared}


def _conflict(clash: Clash, rival: Rival, tree: WorkTree) -> Conflict:
    path, other = clash.path, clash.theirs["file"]["path"]
    found: Conflict = {
        "rival": rival,
        "path": path,
        "how": clash.how,
        "line": 0,
        "function": "",
        "theirs": clean(other) if other != path else "",
    }
    if clash.how == LINES and (content := tree(path)):
        index = moved_to(clash.hunks[0][0], clash.ours["edits"])
        found |= {"line": index + 1, "function": enclosing(content.lines, index)}
    return found


def update(store: Store, listings: Listings, checkouts: Sequence[Clone]) -> None:
    """Under a lock and from a look of its own, so that an older forecast never replaces a newer one."""
    clone = store.clone
    if not follows_code(store):
        for checkout in worktrees(clone):
            files.remove(forecast_file(checkout))
            files.remove(rivals_file(checkout))
        return
    with suppress(files.Taken), files.locked(clone.path(_LOCK), patience=30), closing(Work(store, listings)) as work:
        os.makedirs(folder := clone.path(FORECASTS), mode=0o700, exist_ok=True)
        field, present = Field(work, checkouts), {f"{folder}/{name}" for name in os.listdir(folder)}
        needed = {name(checkout) for checkout in checkouts for name in (forecast_file, rivals_file)}
        _sound.intersection_update(present)
        for line in field.lines:
            if line.checkout:
                contest, forecast = field.forecast(line, ahead=True)
                needed |= _keep_bases(work, contest)
                _prepare(line.checkout, contest, forecast)
        for path in present - needed:
            if files.age(path) > _UNUSED_SECONDS:
                files.remove(path)


def _keep_bases(work: Work, contest: Contest) -> set[str]:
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
