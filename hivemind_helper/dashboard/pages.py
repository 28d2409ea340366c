"""Gathering what a page or a form shows. Nothing here waits for the network, and every list has a limit."""

import os
import re
import time
from typing import Any

from hivemind_helper.dashboard import attention, board, changes, graph, live, people
from hivemind_helper.dashboard.actions import goals_version
from hivemind_helper.dashboard.address import VIEWS, Address
from hivemind_helper.dashboard.rendering import render
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.inputs import folded
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.operation import KINDS
from hivemind_helper.store.index import Index
from hivemind_helper.views.status import status
from hivemind_helper.views.team import members, receipts

_PAGE = 50
_HISTORY_PAGE = 15
_OVERVIEW_ACTIVITY = 8


def page(hive: Hive, address: Address) -> str:
    stamp = live.stamp(hive.clone)  # Taken first, so that a change during the reads makes the page ask again.
    state = status(hive)
    content = hive.store.read(lambda plan: _content(hive, plan, address))
    return render(
        f"views/{address.view}.html",
        stamp=stamp,
        here=address,
        views=VIEWS,
        project=_project(hive),
        status=state,
        people=people.people(state, content["entries"]),
        overlaps=people.overlaps(state),
        **content,
    )


def _project(hive: Hive) -> str:
    """The repository's name on the remote, which is the same for the whole team."""
    url = dict(hive.store.git_config).get(f"remote.{hive.store.settings.remote}.url", "")
    named = re.search(r"[/:](\w[\w.-]*?)(/?\.git)?/*$", url.partition("?")[0])
    return named[1] if named else os.path.basename(hive.clone.root)


def _content(hive: Hive, plan: Index, address: Address) -> dict[str, Any]:
    entries, me, limit = plan.open_entries(), person_of(hive.store.member), _PAGE * address.pages
    by_kind = {kind: [entry for entry in entries if entry.kind == kind] for kind in KINDS}
    return {
        "me": me,
        "limit": limit,
        "entries": entries,
        "by_kind": by_kind,
        "is_empty": not plan.has_entries(),
        "goals_version": goals_version(by_kind["goal"]),
        "needs": attention.needs(hive.clone, plan, entries, me, time.time()),
        "board": board.build(plan, entries, limit),
        "detail": _detail(hive, plan, address),
        **_for_view(plan, entries, address, limit),
    }


def _for_view(plan: Index, entries: list[Entry], address: Address, limit: int) -> dict[str, Any]:
    """A list with one more than the limit tells the template to offer more."""
    match address.view:
        case "overview":
            return {"activity": plan.recent_operations(_OVERVIEW_ACTIVITY)}
        case "activity":
            return {"activity": plan.recent_operations(limit + 1)}
        case "dependencies":
            pictures, left_out = graph.pictures(plan, entries, 2 * limit)
            return {"pictures": pictures, "left_out": left_out, "box": (graph.WIDTH, graph.HEIGHT)}
        case "questions":
            return {"answered": plan.closed("question", "answered", limit + 1)[0]}
        case "notebook":
            return {"notes": plan.search("", notes=True, limit=limit + 1)}
        case "search":
            return {"found": _search(plan, entries, address.q, limit + 1)}
    return {}


def _search(plan: Index, entries: list[Entry], query: str, limit: int) -> list[Entry]:
    """The index knows keys, texts and answers. Open entries are also found by their people, paths and rivals."""
    words = folded(query).split()
    if not words:
        return []

    def matches(e: Entry) -> bool:
        parts = [e.key, e.text, e.author, e.owner, e.to, e.quote, *e.paths, *e.symbols, *e.conflicts]
        text = folded("\n".join(filter(None, parts)))
        return all(word in text for word in words)

    found = {entry.name: entry for entry in (*filter(matches, entries), *plan.search(query, notes=False, limit=limit))}
    return sorted(found.values(), key=lambda e: (words[0] not in folded(e.key), not e.is_open, -e.updated))[:limit]


def _detail(hive: Hive, plan: Index, address: Address) -> dict[str, Any] | None:
    entry = plan.get(address.kind, address.key)
    if entry is None:
        return None
    history = in_order(plan.operations(*entry.name))
    return {
        "entry": entry,
        "receipts": receipts(hive.clone, plan, entry),
        "steps": changes.steps(history, _HISTORY_PAGE * address.history),
        "total": len(history),
    }


def form(hive: Hive, name: str, address: Address) -> str:
    entry, entries, team = hive.store.read(
        lambda plan: (plan.get(address.kind, address.key), plan.open_entries(), members(hive.clone, plan))
    )
    if name != "add" and (entry is None or name not in ("edit", "answer", "retire")):
        raise Refusal("There is no such entry or form.", "Reload the page.")
    return render(
        "form.html",
        form=name,
        entry=None if name == "add" else entry,
        kind=address.kind if address.kind in KINDS else "task",
        kinds=KINDS,
        goals=[other for other in entries if other.kind == "goal" and not other.area],
        tasks=[other for other in entries if other.kind == "task"],
        team=sorted(set(map(person_of, team))),
    )
