"""What `hivemind check` has found, as text and as JSON."""

from dataclasses import dataclass
from typing import Any

from hivemind_helper.briefing import advice, authors
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.breaks.impact import CheckoutView
from hivemind_helper.code.conflicts.rules import TRUNKS
from hivemind_helper.code.queue.records import OURS, Clash, Forecast
from hivemind_helper.code.queue.wording import lines_on, step_lines, verdicts
from hivemind_helper.languages.records import Comparison, InterfaceChange, Use
from hivemind_helper.plan.operation import FORMAT
from hivemind_helper.plan.text import clean, clean_key, listed
from hivemind_helper.plan.wording import worded
from hivemind_helper.store.records import Change


def _change_json(change: InterfaceChange) -> dict[str, object]:
    found = {name: value for name, value in change.items() if name in ("key", "path", "old", "new", "breaking", "how")}
    has_moved = change["kind"] == "export" and change["new"]
    return found | ({"path": change["source"], "moved_to": change["path"]} if has_moved else {})


def _conflict_json(conflict: Clash) -> dict[str, object]:
    rival = conflict["rival"]
    where = {"line": conflict["line"] or None, "function": conflict["function"] or None}
    guest = {"member": None, "author": rival["member"]} if rival.get("is_a_guest") else {}
    who = {"member": rival["member"], "branch": rival["branch"], "tasks": rival["tasks"], **guest}
    return {
        "path": conflict["path"],
        **who,
        "merged": rival["kind"] in TRUNKS,
        "how": conflict["how"],
        "yours": conflict["whose"] == OURS,
        **where,
    }


def _change_line(change: InterfaceChange) -> str:
    new, old = (clean(shape or "") for shape in (change["new"], change["old"]))
    if change["kind"] == "export" and new:
        key, paths = f"`{clean_key(change['key'])}`", map(clean, (change["source"], change["path"]))
        return f"BREAKING {advice.moved(key, old, new, *paths)}"
    head = f"{'BREAKING ' if change['breaking'] else ''}{change['how']} `{clean_key(change['key'])}`"
    return worded(f"{head} in {clean(change['path'])}", new, [old and f"was: {old}"])


def unchecked_json(unchecked: list[Unchecked]) -> list[dict[str, str]]:
    return [{name: value for name, value in each._asdict().items() if value} for each in unchecked]


def unchecked_lines(unchecked: list[Unchecked]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for each in unchecked:
        by_reason.setdefault(each.why, []).append(clean(each.path or each.branch))
    rows = [f"   {listed(names, quote='')}: {clean(why)}." for why, names in by_reason.items()]
    return ["Not checked:", *rows] if rows else []


@dataclass
class Findings:
    summary: str
    view: CheckoutView
    unadapted: list[tuple[Change, list[Use]]]
    own: list[Change]  # the contract changes that this line carries
    compared: Comparison  # its interfaces, against its base
    forecast: Forecast
    unchecked: list[Unchecked]

    @property
    def fails(self) -> bool:
        return bool(self.unadapted) or any(each["whose"] == OURS for each in self.forecast["conflicts"])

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
        found["conflicts"] = [*map(_conflict_json, self.forecast["conflicts"])]
        found["next"] = [{"why": step["why"], "run": step["run"] or None} for step in self.forecast["next"]]
        found["unchecked"] = unchecked_json(self.unchecked)
        return found | ({"unread": unread} if unread else {})

    def _change_lines(self) -> list[str]:
        changes = self.compared.changes
        result = ["Interface changes:"] if changes else []
        result += [
            f"   {_change_line(change)}" for change in sorted(changes, key=lambda change: not change["breaking"])
        ]
        result += [authors.used_by(*each, self.view) for each in authors.users_of_ours(self.view).items()]
        return result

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
        all_clear = (
            "Nothing to adapt was found in what could be checked." if self.unchecked else "Nothing is left to adapt."
        )
        result.append(f"Not adapted to {listed(keys)}. {way_out}" if keys else all_clear)
        if clashes := self.forecast["conflicts"]:
            result += ["Merge conflicts ahead:", *(line for each in clashes for line in lines_on(each))]
        steps = self.forecast["next"]
        result += [*verdicts(clashes), *(["Next:", *step_lines(steps)] if steps else [])]
        return result + unchecked_lines(self.unchecked)
