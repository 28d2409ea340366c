"""Where this line of work stands to the team's code: `hivemind check`."""

from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from hivemind_helper.briefing import advice
from hivemind_helper.briefing.cleaning import clean
from hivemind_helper.briefing.shapes import Followed
from hivemind_helper.briefing.standpoint import Standpoint
from hivemind_helper.briefing.text import listed
from hivemind_helper.checkout import seen
from hivemind_helper.checkout.lines import Line, Work
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.operation import FORMAT
from hivemind_helper.store.git import GitError


@dataclass
class Findings:
    summary: str
    view: Standpoint
    unadapted: list[tuple[Followed, list[str]]]
    own: list[Followed] = field(default_factory=list)  # the contract changes that this line carries

    def to_json(self) -> dict[str, Any]:
        uses = [
            {
                "key": record["key"],
                "path": path,
                "line": int(line),
                "landing": record["code"] and record["code"]["landing"],
                "in_checkout": record["code"] and self.view.is_here(record),
            }
            for record, places in self.unadapted
            for path, _, line in (place.rpartition(":") for place in places)
        ]
        return {"format": FORMAT, "changes": [], "unadapted": uses, "conflicts": []}

    def lines(self) -> list[str]:
        result = [self.summary, *(advice.headline(record, self.view) for record in self.own)]
        for record, places in self.unadapted:
            what_to_do = advice.what_to_do(record, self.view).replace("call contract_ack", "run `hivemind ack`")
            headline = advice.headline(record, self.view)
            result += (headline + advice.details(record, headline)).splitlines()
            result += [*(f"   {clean(place)}" for place in places), *what_to_do.splitlines()[1:]]
        keys = list(dict.fromkeys(record["key"] for record, _ in self.unadapted))
        way_out = "If these are no real uses, `hivemind ack KEY --unaffected` says so."
        return [*result, f"Not adapted to {listed(keys)}. {way_out}" if keys else "Nothing is left to adapt."]


def check(hive: Hive, base: str | None) -> Findings:
    """With `base`, there need be no plan and no remote."""
    if base is None:
        hive.require_remote()
    if hive.store.has_remote:
        hive.read(lambda _: None)
    try:
        with closing(Work(hive.store)) as work:
            if base is not None:
                work.base = _commit(work, base)
            view = seen.standpoint(work, hive.clone, [])
            own = [
                r for r in view.followed if r["code"] and r["kind"] != "task" and view.is_own(r) and not r["withdrawn"]
            ]
            unmerged = [record for record in own if record["code"] and record["code"]["landing"] == "unmerged"]
            return Findings(
                _summary(work.in_worktree(hive.clone), base or work.trunk.branch), view, view.unadapted(), unmerged
            )
    except GitError as error:
        raise Refusal(
            f"git cannot compare this checkout: {clean(str(error))}.", "Check that `git status` works."
        ) from None


def _commit(work: Work, name: str) -> str:
    commit, head = work.trees.commit(name), work.trees.commit("HEAD")
    if not commit:
        raise Refusal(f"There is no commit `{clean(name)}` here.", "Give --base a branch that you have fetched.")
    if head and not work.trees.maybe("merge-base", commit, head):
        raise Refusal(
            f"`{clean(name)}` shares no history with HEAD.", "In a shallow clone, run `git fetch --unshallow`."
        )
    return commit


def _summary(line: Line, base: str) -> str:
    count, cut = len(line.names), ", and more that were not read" if line.has_unread_names else ""
    changed = f"{count} file{'' if count == 1 else 's'}{cut}"
    return f"{clean(line.branch) or 'This checkout'} changes {changed} against {clean(base) or 'its last commit'}."
