"""Telling of a break, and of code that has moved since the reader last knew: merged, pulled in here, or withdrawn.

The latter is state, not news. It is worked out from the plan and the checkout, and only for those whom it affects.
"""

from hivemind_helper.briefing import advice, authors
from hivemind_helper.briefing.inbox import Inbox, Item, Rank, fitting, heading, uses_fact
from hivemind_helper.clone import files
from hivemind_helper.clone.session import break_fact
from hivemind_helper.clone.stamps import CHECKOUTS, head_stamp
from hivemind_helper.code.breaks.impact import AGREED, HERE, LEAVING, MERGED, UNMERGED, WITHDRAWN, CheckoutView
from hivemind_helper.languages.records import Use
from hivemind_helper.plan.text import default_branch, indented, listed, shorten
from hivemind_helper.plan.wording import is_a_merge_away, label, merge_of, ready_once, worded
from hivemind_helper.store.records import BREAKING_SECONDS, Card, Change, is_current

_HEADER = heading("Changes in the code affect your work.")
_STAGE = "stage "


def stage_fact(change: Change, view: CheckoutView) -> str:
    return f"{_STAGE}{change['id']}:{_stage(change, view)}"


def _stage(change: Change, view: CheckoutView) -> str:
    """It is news that a task's code can be had, or that a command now brings another worktree's."""
    stage, code = view.stage(change), change["code"]
    is_in_reach = code and ((code["place"] == "host" and change["kind"] == "task") or is_a_merge_away(code))
    return "pushed" if stage == UNMERGED and is_in_reach else stage


def broken_symbols(change: Change) -> list[str]:
    """Its code, where that is known, says more exactly what breaks."""
    return change["removed"] + change["reshaped"] if change["code"] else change["symbols"]


def break_item(change: Change, view: CheckoutView, places: list[Use] | None = None) -> Item:
    """Every break is told through this, whether it was published or detected, and is news or has been missed."""
    overlap = view.scan.files.under(change["paths"])
    places = places or view.scan.uses(broken_symbols(change), change)
    lines = [*advice.details(change), *advice.places_lines(overlap, places)]
    lines += [advice.what_to_do(change, view)] if overlap or places else []
    facts, named = [break_fact(change["id"]), stage_fact(change, view)], [change["id"]] if places else []
    item = Item(indented(advice.headline(change, view), *lines), Rank.BREAKING, facts, named)
    item.change, item.places, item.affects_us = change, places, bool(overlap or places)
    # An inferred one only ever informs, and while its code is unmerged the old shape is the right one here.
    item.may_interrupt = not change["inferred"] and view.stage(change) != UNMERGED
    return item


def joined_moves(items: list[Item], view: CheckoutView) -> list[Item]:
    """The names that have gone from one module to another are one piece of news."""
    groups: dict[object, list[Item]] = {}
    for item in items:
        groups.setdefault(_move_of(item.change, view) if item.change and item.places else id(item), []).append(item)
    for first, *others in groups.values():
        if first.change and others:
            keys = [item.change["key"] for item in (first, *others) if item.change]
            first.places = sorted({place for item in (first, *others) for place in item.places})
            first.facts += [fact for item in others for fact in item.facts]
            first.uses_of += [id_ for item in others for id_ in item.uses_of]
            lines = [*advice.places_lines([], first.places), advice.what_to_do(first.change, view)]
            first.line = indented(advice.headline(first.change, view, keys=keys), *lines)
    return [group[0] for group in groups.values()]


def _is_an_export(change: Change) -> bool:
    return "detection" in change and change["detection"]["kind"] == "export"


def _move_of(change: Change, view: CheckoutView) -> object:
    """The same for changes that are worded alike but for their keys."""
    if not _is_an_export(change) or change["withdrawn"]:
        return change["id"]
    return advice.headline(change, view, keys=["*"]), advice.what_to_do(change, view)


def recently_broken(inbox: Inbox) -> list[Card]:
    """Latest first, with all that the reader has missed since it began."""
    reader = inbox.reader

    def matters(card: Card) -> bool:
        id_, at = card["latest_break"]["id"], card["latest_break"]["at"]
        is_missed = 0 < reader.began <= at and not reader.knows(break_fact(id_))
        return is_missed or inbox.now - at < BREAKING_SECONDS

    cards = [card for card in inbox.state["cards"] if "latest_break" in card and matters(card)]
    return sorted(cards, key=lambda card: -card["latest_break"]["at"])


def of_cards(inbox: Inbox, ids: list[str]) -> list[Item]:
    """Those of these breaks that are still the latest of an open entry."""
    cards = {card["latest_break"]["id"]: card for card in inbox.state["cards"] if "latest_break" in card} if ids else {}
    items = []
    for id_ in dict.fromkeys(ids):
        if (card := cards.get(id_)) and (change := inbox.change(card["kind"], card["key"], id_)):
            items.append(break_item(change, inbox.view))
            items[-1].facts.append(card["fact"])
    return items


def tell_owed(inbox: Inbox, budget: int) -> str:
    items = of_cards(inbox, inbox.reader.owed)
    inbox.reader.owed = [item.change["id"] for item in items if item.change]
    return inbox.tell(items, heading("More recent breaking changes."), budget)


def tell_moved_code(inbox: Inbox, budget: int, *, briefed: bool = False) -> str:
    """With `briefed`, the reader is just now being given the whole plan."""
    if not inbox.pulse.changes_checksum:
        return ""
    checkout = files.modified(inbox.clone.path(CHECKOUTS)), head_stamp(inbox.clone), inbox.session.touched[-1:]
    inputs = repr((inbox.pulse.changes_checksum, *checkout))
    if inbox.is_settled("code", inputs) and not briefed:
        return ""
    items = sorted([*_due(inbox, briefed), *authors.due(inbox)], key=lambda item: item.rank)
    is_all = len(fitting(items, _HEADER, budget)) == len(items)
    inbox.reader.settled["code"] = inputs if is_all else ""
    return inbox.tell(items, _HEADER, budget)


def _due(inbox: Inbox, briefed: bool) -> list[Item]:
    reader, view, items = inbox.reader, inbox.view, list[Item]()
    changes = [change for change in view.changes if _concerns(change, inbox)]
    kept = {_STAGE + change["id"] for change in changes}
    kept |= set() if briefed else {uses_fact(change["id"]) for change in changes}
    for name in [name for name in reader.told if name.startswith((_STAGE, uses_fact(""))) and name not in kept]:
        del reader.told[name]  # If one comes back, it is news again.
    for change in changes:
        stage, is_known = _stage(change, view), reader.knows(break_fact(change["id"]))
        was = stage if briefed else reader.told.get(_STAGE + change["id"], AGREED if is_known else "")
        if change["kind"] == "task":
            item = _prerequisite(change, inbox) if was not in ("", stage) else None
        elif change["withdrawn"]:
            item = _withdrawal(change, inbox, was)
        elif view.is_own(change):
            item = None
        elif change["breaking"]:
            item = _break(change, inbox, has_moved=(was or AGREED) != stage)
        else:
            item = _addition(change, view) if was not in ("", stage) else None
        if item:
            item.facts.append(stage_fact(change, view))
            _add(items, item, view)
        elif briefed or not was or not change["breaking"]:
            reader.learn([stage_fact(change, view)])  # A break is left as it was known, in case it comes to be used.
    return joined_moves(items, view)


def _concerns(change: Change, inbox: Inbox) -> bool:
    reader, view = inbox.reader, inbox.view
    # The line of work is the session's, and a subagent may only be there to read.
    if not is_current(change, inbox.now) or (inbox.subagent and not reader.knows(uses_fact(change["id"]))):
        return False
    if _is_an_export(change) and change["code"] and change["code"]["landing"] == "reverted":
        return False  # Its old import works again, or a later move speaks for it. Whoever has adapted may stay so.
    if "detection" not in change or _STAGE + change["id"] in reader.told:
        return True
    # Detected changes are many. Where one's code is matters only to whoever uses it.
    places = view.scan.uses(change["added"], change) if change["withdrawn"] else view.uses(change)
    return bool(places) and not view.is_own(change)


def _add(items: list[Item], item: Item, view: CheckoutView) -> None:
    """A later break of the same entry speaks for an earlier one whose lines it names too."""

    def subject(each: Item) -> object:
        return each.change and (each.change["key"], view.stage(each.change))

    covering = (each for each in items if item.places and set(item.places) <= set(each.places))
    if later := next((each for each in covering if subject(each) == subject(item)), None):
        later.facts += [fact for fact in item.facts if fact.startswith(_STAGE)]
        later.uses_of += item.uses_of
    else:
        items.append(item)


def _break(change: Change, inbox: Inbox, has_moved: bool) -> Item | None:
    reader, view = inbox.reader, inbox.view
    if not view.names_at_stake(change) or (reader.knows(uses_fact(change["id"])) and not has_moved):
        return None
    places = view.uses(change)
    if not has_moved and not view.bars_a_name(change) and reader.knows(break_fact(change["id"])):
        # What the agent has written since it was told is written for the new shape.
        places = [place for place in places if place.path not in view.written]
    affected = places or (has_moved and not change["removed"] and view.overlap(change))
    return break_item(change, view, places) if affected else None


def _addition(change: Change, view: CheckoutView) -> Item | None:
    places = view.scan.uses(change["symbols"]) if view.stage(change) != HERE else []
    return Item(_with_advice(change, view, advice.places_lines([], places)), Rank.OVERLAP) if places else None


def _withdrawal(change: Change, inbox: Inbox, was: str) -> Item | None:
    view, was_named = inbox.view, inbox.reader.knows(uses_fact(change["id"]))
    if change["withdrawn_by"] == {"member": inbox.member, "session": inbox.name} or (
        was == view.stage(change) and was_named
    ):
        return None
    is_news, is_recent = was not in ("", LEAVING, WITHDRAWN), inbox.now - change["at"] < BREAKING_SECONDS
    may_have_adapted = is_news or (view.verdict(change) == "adapted" and is_recent) or (was_named and was == LEAVING)
    if adapted := view.scan.uses(change["added"] or (change["symbols"] if may_have_adapted else []), change):
        line = _with_advice(change, view, advice.places_lines([], adapted, "check"))
        return Item(line, Rank.FOR_YOU, uses_of=[change["id"]])
    code = change["code"]  # Without one a person withdrew it, which is news for everyone who knew the change.
    is_involved = code is None or was_named or inbox.holds(change["by"], change["worktree"]) or view.overlap(change)
    if is_news and (is_involved or (code and view.scan.uses([*change["symbols"], *code["removed"]], change))):
        return Item(advice.headline(change, view), Rank.FOR_YOU)
    return None


def _with_advice(change: Change, view: CheckoutView, lines: list[str]) -> str:
    return indented(advice.headline(change, view), *lines, advice.what_to_do(change, view))


def _prerequisite(change: Change, inbox: Inbox) -> Item | None:
    """For whoever works on a task that waits for it, or is free to."""
    view, code, waiting = inbox.view, change["code"], change["dependants"]
    stage, has_task = view.stage(change), inbox.clone.worktree in inbox.pulse.held
    ours = [task["key"] for task in waiting if inbox.holds(task["owner"], task["worktree"])]
    is_merged_elsewhere = stage == HERE and "elsewhere" in (code or ())
    is_ready = (stage == MERGED or is_merged_elsewhere) and not has_task
    free = [task["key"] for task in waiting if not (task["owner"] or task["waits_for_more"])] if is_ready else []
    if code is None or (stage == HERE and not is_merged_elsewhere) or not (ours or free):
        return None
    line = worded(label("task", change["key"]), shorten(change["text"], 200), marks=[advice.where(change, view)])
    if is_merged_elsewhere:
        outcome = f"No longer waiting for it: {listed(ours or free)}."
    elif stage == MERGED and is_a_merge_away(code):
        run = f"`{merge_of(code)}`"
        outcome = (
            f"Run {run} to get it for your task {listed(ours)}." if ours else f"Ready after {run}: {listed(free)}."
        )
    elif stage == MERGED:
        branch = default_branch(code.get("into", ""))
        outcome = (
            f"Pull {branch} to get it for your task {listed(ours)}."
            if ours
            else f"Ready after a pull of {branch}: {listed(free)}."
        )
    else:
        outcome = f"Your task {listed(ours)}: {ready_once(change['key'], code)}."
    return Item(indented(f"❗ {line}", outcome), Rank.FOR_YOU)
