"""Gathering what a page or a form shows. Nothing here waits for the network, and every list has a limit."""

import re
from typing import Any

from hivemind_helper.dashboard import attention, board, feed, graph, live, team
from hivemind_helper.dashboard.actions import goals_version
from hivemind_helper.dashboard.address import FILTERED_KINDS, VIEWS, Address, Filters, filters_in_use
from hivemind_helper.dashboard.queue import Outlook
from hivemind_helper.dashboard.rendering import render
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.inputs import folded
from hivemind_helper.plan.lookup import replacement
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import KINDS
from hivemind_helper.plan.reverting import latest_change
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import DETECTED
from hivemind_helper.sync.presence import members
from hivemind_helper.views.detail import Readers
from hivemind_helper.views.listing import CodeView
from hivemind_helper.views.status import Status, status

_PAGE = 50
_HISTORY_PAGE = 15
_OVERVIEW_ACTIVITY = 8
_TEMPLATES = dict.fromkeys(("contracts", "decisions", "questions"), "entries")


def page(hive: Hive, address: Address) -> str:
    stamp = live.stamp(hive.clone)  # Taken first, so that a change during the reads makes the page ask again.
    entries, opened = hive.store.read(lambda plan: (plan.open_entries(), plan.get(address.kind, address.key)))
    state, outlook = status(hive, entries), live.lookout(hive.clone).latest()
    shown = [*entries, *filter(None, [opened])]
    _follow_branches(shown, state)
    code = CodeView(
        hive, [entry for entry in shown if entry.kind in ("task", "contract")], asked=filter(None, [opened])
    )
    content = hive.store.read(lambda plan: _content(hive, plan, address, entries, code, outlook))
    return render(
        f"views/{_TEMPLATES.get(address.view, address.view)}.html",
        stamp=stamp,
        here=address,
        views=VIEWS,
        project=_project(hive),
        status=state,
        outlook=outlook,
        code=code,
        detail=opened and hive.store.read(lambda plan: _detail(hive, plan, opened, address)),
        detected=[
            e for e in (outlook or Outlook()).detected if (DETECTED, e.change["key"]) == (address.kind, address.key)
        ],
        people=team.people(state, entries),
        overlaps=team.overlaps(state),
        **content,
    )


def _project(hive: Hive) -> str:
    """The repository's name on the remote, which is the same for the whole team."""
    url = dict(hive.store.git_config).get(f"remote.{hive.store.settings.remote}.url", "")
    named = re.search(r"[/:](\w[\w.-]*?)(/?\.git)?/*$", url.partition("?")[0])
    return named[1] if named else hive.store.code_repository["name"]


def _follow_branches(entries: list[Entry], state: Status) -> None:
    """A task is often claimed first, and its branch made afterwards."""
    oldest_first = sorted(state.unmerged, key=lambda line: line.changed)
    branches = {(line.member, key): line.branch for line in oldest_first for key in line.tasks}
    branches |= {(live["member"], key): live["branch"] for live in state.live for key in live["tasks"]}
    for task in entries:
        if task.status == "doing":
            task.branch = branches.get((task.owner or "", task.key)) or task.branch


def _content(
    hive: Hive, plan: Index, address: Address, entries: list[Entry], code: CodeView, outlook: Outlook | None
) -> dict[str, Any]:
    me, limit = person_of(hive.store.member), _PAGE * address.pages
    filters = Filters(address, entries, hive.store.code_repository["name"])
    needs = attention.needs(hive.clone, plan, entries, me, code, outlook or Outlook())
    by_kind = {kind: [entry for entry in entries if entry.kind == kind] for kind in KINDS}
    return {
        "me": me,
        "limit": limit,
        "filters": filters,
        "by_kind": by_kind,
        "is_empty": not plan.has_entries(),
        "goals_version": goals_version(by_kind["goal"]),
        "needs": needs,
        "board": board.build(plan, entries, limit, code, filters),
        **_for_view(plan, entries, address, limit, filters, needs),
    }


def _for_view(
    plan: Index, entries: list[Entry], address: Address, limit: int, filters: Filters, needs: attention.Needs
) -> dict[str, Any]:
    """A list with one more than the limit tells the template to offer more."""
    admitted = filters.applied_to(entries)
    match address.view:
        case "overview":
            return {"activity": feed.latest(plan, entries, _OVERVIEW_ACTIVITY)}
        case "activity":
            return {"activity": feed.latest(plan, entries, limit + 1)}
        case "dependencies":
            pictures, left_out = graph.pictures(plan, admitted, 2 * limit)
            return {"pictures": pictures, "left_out": left_out, "box_width": graph.WIDTH}
        case "contracts" | "decisions":
            kind = FILTERED_KINDS[address.view]
            listed = sorted((entry for entry in admitted if entry.kind == kind), key=lambda entry: -entry.updated)
            return {"listed": listed, "endings": {}}
        case "questions":
            answered = plan.latest_closed("question", "answered", -1 if filters.chosen else limit + 1)
            answered = filters.applied_to(answered)[: limit + 1]
            return {
                "listed": [*filters.applied_to(needs.questions), *answered],
                "endings": feed.endings(plan, answered),
            }
        case "notebook":
            return {"notes": plan.search("", notes=True, limit=limit + 1)}
        case "search":
            found = _search(plan, entries, address.q, limit + 1)
            return {"found": found, "endings": feed.endings(plan, found)}
    return {}


def _search(plan: Index, entries: list[Entry], query: str, limit: int) -> list[Entry]:
    """The index knows keys, texts, answers and reasons. Open entries are also found by their other fields."""
    words = folded(query).split()
    if not words:
        return []

    def matches(e: Entry) -> bool:
        parts = [e.key, e.text, e.author, e.owner, e.to, e.quote, e.reason, e.area, e.elsewhere, e.branch]
        parts += [e.code and e.code["branch"], *e.paths, *e.symbols, *e.conflicts]
        text = folded("\n".join(filter(None, parts)))
        return all(word in text for word in words)

    found = {entry.name: entry for entry in (*filter(matches, entries), *plan.search(query, notes=False, limit=limit))}
    return sorted(found.values(), key=lambda e: (words[0] not in folded(e.key), not e.is_open, -e.updated))[:limit]


def _detail(hive: Hive, plan: Index, entry: Entry, address: Address) -> dict[str, Any]:
    history = in_order(plan.operations(*entry.name))
    return {
        "entry": entry,
        "breaks": attention.breaks_of(Readers(hive.clone, plan), plan, entry) if entry.breaking else [],
        "ending": feed.endings(plan, [entry]).get(entry.name),
        "after": {key: plan.get("task", key) for key in entry.after},
        "steps": feed.steps(history, _HISTORY_PAGE * address.history),
        "undoable": latest_change(history)["id"],
        "total": len(history),
    }


def form(hive: Hive, name: str, address: Address) -> str:
    entry, entries, everyone = hive.store.read(
        lambda plan: (plan.get(address.kind, address.key), plan.open_entries(), members(hive.clone, plan))
    )
    if name != "add" and (entry is None or name not in ("edit", "answer", "retire", "purge")):
        raise Refusal("There is no such entry or form.", "Reload the page.")
    return render(
        "form.html",
        form=name,
        entry=None if name == "add" else entry,
        kind=address.kind if address.kind in KINDS else "task",
        kinds=KINDS,
        here=address,
        successor=_live_successor(hive, entry) if entry and name == "edit" else None,
        repository=(ours := hive.store.code_repository["name"]),
        in_use=filters_in_use(entries, ours),
        goals=[other for other in entries if other.kind == "goal"],
        tasks=[other for other in entries if other.kind == "task"],
        is_local=hive.store.is_local,
        team=sorted(set(map(person_of, everyone))),
    )


def newer(hive: Hive, entry: Entry, action: str) -> str:
    """For a form whose entry is no longer as the person saw it."""
    return render("newer.html", entry=entry, action=action, successor=_live_successor(hive, entry))


def _live_successor(hive: Hive, entry: Entry) -> Entry | None:
    found = hive.store.read(lambda plan: replacement(plan, entry))
    return found if found and found.status != "retired" else None
