"""Where this checkout stands to the team's code: `hivemind check` and `hivemind uses`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from hivemind_helper.briefing import advice, authors
from hivemind_helper.briefing.conflicts import lines_on
from hivemind_helper.clone.git import GitError
from hivemind_helper.code import parsing
from hivemind_helper.code.breaks import detect, search
from hivemind_helper.code.breaks.impact import CheckoutView
from hivemind_helper.code.conflicts.forecast import Rivalry
from hivemind_helper.code.conflicts.rules import Conflict
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.daemon.survey import at_work
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.languages.records import Comparison, InterfaceChange, Query, Use
from hivemind_helper.plan import inputs
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.operation import FORMAT
from hivemind_helper.plan.text import clean, clean_key, listed
from hivemind_helper.plan.wording import worded
from hivemind_helper.store import detected
from hivemind_helper.store.records import DETECTED, Change


def _change_json(change: InterfaceChange) -> dict[str, object]:
    return {name: value for name, value in change.items() if name in ("key", "path", "old", "new", "breaking", "how")}


def _conflict_json(conflict: Conflict) -> dict[str, object]:
    rival = conflict["rival"]
    where = {"line": conflict["line"] or None, "function": conflict["function"] or None}
    who = {"member": rival["member"], "branch": rival["branch"], "tasks": rival["tasks"]}
    return {
        "path": conflict["path"],
        **who,
        "merged": rival["kind"] in ("merged", "pulled"),
        "how": conflict["how"],
        **where,
    }


def _change_line(change: InterfaceChange) -> str:
    new, old = (clean(shape or "") for shape in (change["new"], change["old"]))
    head = f"{'BREAKING ' if change['breaking'] else ''}{change['how']} `{clean_key(change['key'])}`"
    return worded(f"{head} in {clean(change['path'])}", new, [old and f"was: {old}"])


@dataclass
class Findings:
    summary: str
    view: CheckoutView
    unadapted: list[tuple[Change, list[Use]]]
    own: list[Change]  # the contract changes that this line carries
    compared: Comparison  # its interfaces, against its base
    conflicts: list[Conflict]

    def to_json(self) -> dict[str, Any]:
        uses = [
            {
                "key": change["key"],
                "path": path,
                "line": line,
                "landing": change["code"] and change["code"]["landing"],
                "in_checkout": change["code"] and self.view.is_here(change),
            }
            for change, places in self.unadapted
            for path, line in places
        ]
        changes, unread = self.compared
        found = {"format": FORMAT, "changes": [*map(_change_json, changes)], "unadapted": uses}
        found["conflicts"] = [*map(_conflict_json, self.conflicts)]
        return found | ({"unread": unread} if unread else {})

    def _change_lines(self) -> list[str]:
        changes, unread = self.compared
        result = ["Interface changes:"] if changes else []
        result += [
            f"   {_change_line(change)}" for change in sorted(changes, key=lambda change: not change["breaking"])
        ]
        result += [authors.used_by(user, changes) for user, changes in authors.users_of_ours(self.view).items()]
        names = listed([*map(clean, unread)], quote="")
        return result + ([f"Not read, for a syntax error or its size: {names}."] if unread else [])

    def lines(self) -> list[str]:
        result = [self.summary, *(advice.headline(change, self.view) for change in self.own), *self._change_lines()]
        for change, places in self.unadapted:
            what_to_do = advice.what_to_do(change, self.view, how_to_ack="run `hivemind ack`")
            result.append(advice.headline(change, self.view))
            result += [
                f"   {line}"
                for line in (*advice.details(change), *(clean(str(place)) for place in places), what_to_do)
                if line
            ]
        keys = list(dict.fromkeys(change["key"] for change, _ in self.unadapted))
        way_out = "If these are no real uses, `hivemind ack KEY --unaffected` says so."
        result.append(f"Not adapted to {listed(keys)}. {way_out}" if keys else "Nothing is left to adapt.")
        if self.conflicts:
            result += ["Merge conflicts ahead:", *(line for each in self.conflicts for line in lines_on(each))]
        return result


def check(hive: Hive, base: str | None) -> Findings:
    """With `base`, there need be no plan and no remote."""
    if base is None:
        hive.require_remote()
    if hive.store.has_remote:
        hive.connection.catch_up(with_code=True)
        hive.read(lambda _: None)
    with _comparing(hive) as work:
        if base is not None:
            work.base = _commit(work, base)
        line = work.in_worktree(hive.clone)
        if base is None and hive.store.writable and hive.store.settings.detection:
            detect.detect(work, [line])
        view = search.standpoint(work, hive.clone, [], also=_merged_since(hive, work, line))
        own = [r for r in view.changes if r["kind"] not in ("task", DETECTED) and view.is_own(r) and not r["withdrawn"]]
        unmerged = [change for change in own if change["code"] and change["code"]["landing"] == "unmerged"]
        compared = parsing.changes(line, parsing.COMMAND_SECONDS)
        summary = _summary(line, base or work.trunk.branch)
        return Findings(summary, view, view.unadapted(), unmerged, compared, _conflicts(work, line, base))


def _conflicts(work: RepoSnapshot, line: Line, base: str | None) -> list[Conflict]:
    """None in the middle of a merge or a rebase, when the files are not the work's own."""
    rivalry = Rivalry(work, at_work(work.clone), base or "")
    return rivalry.forecast(line)[1]["conflicts"] if any(each is line for each in rivalry.lines) else []


@contextmanager
def _comparing(hive: Hive) -> Iterator[RepoSnapshot]:
    try:
        with closing(RepoSnapshot(hive.store)) as work:
            yield work
    except GitError as error:
        cause = f"git cannot compare this checkout: {clean(str(error))}."
        raise Refusal(cause, "Check that `git status` works.") from None
    except parsing.ParserError as error:
        raise Refusal(f"The code could not be parsed: {error}.", "Please report it.") from None


def _merged_since(hive: Hive, work: RepoSnapshot, line: Line) -> list[Change]:
    """What the branch that it is compared with has broken since it left it, and no daemon has told."""
    tip, store = work.base or work.trunk.tip, hive.store
    if not (store.settings.detection and tip and line.base not in ("", tip)):
        return []
    known = {(each["change"]["key"], each["code"]["landing"]) for each in detected.read_ledger(hive.clone)["changes"]}
    found = detect.between(work, line.base, tip, parsing.COMMAND_SECONDS)
    found = [each for each in found if known.isdisjoint((each["change"]["key"], s) for s in ("merged", "unmerged"))]
    if store.writable and os.path.isdir(hive.clone.home):
        detected.note_checked(hive.clone, found)
    contracts = store.read(lambda plan: plan.open_entries("contract")) if found and store.has_remote else []
    return detected.records(hive.clone, found, store.changes(), contracts)


def _commit(work: RepoSnapshot, name: str) -> str:
    commit, head = work.trees.commit(name), work.trees.commit("HEAD")
    if not commit:
        raise Refusal(f"There is no commit `{clean(name)}` here.", "Give --base a branch that you have fetched.")
    if head and not work.trees.merge_base(commit, head):
        raise Refusal(
            f"`{clean(name)}` shares no history with HEAD.", "In a shallow clone, run `git fetch --unshallow`."
        )
    return commit


def _summary(line: Line, base: str) -> str:
    count, cut = len(line.names), ", and more that were not read" if line.unread_names else ""
    if not (count or cut):
        return f"This checkout changes nothing against {clean(base) or 'its last commit'}."
    changed = f"{count} file{'' if count == 1 else 's'}{cut}"
    return f"{clean(line.branch) or 'This checkout'} changes {changed} against {clean(base) or 'its last commit'}."


def uses_of(hive: Hive, key: str, path: str | None) -> list[Use]:
    """It needs no plan and no remote. A contract's key stands for its symbols too."""
    key, store = inputs.key(key), hive.store
    has_plan = store.repository.exists and path is None
    contracts = store.read(lambda plan: candidates(plan, key, "contract")) if has_plan else []
    symbols = dict.fromkeys([key, *(symbol for entry in contracts for symbol in entry.symbols if symbol)])
    with _comparing(hive) as work:
        defined_in = hive.clone.resolve(path, hive.folder) if path else ""
        is_missing = defined_in and not os.path.isfile(f"{hive.clone.root}/{defined_in}")
        if is_missing and not work.trees.maybe("rev-list", "-1", "--all", "--", defined_in):  # It may be deleted.
            raise Refusal(
                f"There is no file {clean(defined_in)}.", "Give --path the file that defines it, or leave it out."
            )
        line = Line(work.trees, "", "", "", hive.clone)
        found = parsing.uses(line, [Query(symbol, defined_in) for symbol in symbols], None, parsing.COMMAND_SECONDS)
    return sorted({use for each in found for use in each})
