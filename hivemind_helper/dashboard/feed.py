"""What has been done to the plan lately, an entry's history, and how it came to its end."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.fold import fold_history
from hivemind_helper.plan.history import heads, in_order
from hivemind_helper.plan.lookup import replacement
from hivemind_helper.plan.operation import Name, Operation
from hivemind_helper.plan.story import Deed, deeds
from hivemind_helper.store.index import Index


@dataclass
class FeedItem:
    deed: Deed
    freed: list[str]  # the open tasks that no longer wait for the one that it retired


@dataclass
class Ending:
    operation: Operation  # that answered or retired it
    replacement: Entry | None
    authors: list[str]  # more than one if they did so at once


def latest(plan: Index, entries: list[Entry], limit: int) -> list[FeedItem]:
    """`entries` are the open ones."""

    @cache
    def story(name: Name) -> dict[str, Deed]:
        return {deed.operation["id"]: deed for deed in deeds(in_order(plan.operations(*name)))}

    asked = limit
    while True:
        operations = plan.recent_operations(asked := 2 * asked)
        found = (story((each["kind"], each["key"])).get(each["id"]) for each in operations)
        told = list({_occasion(deed): deed for deed in found if deed and not deed.is_bookkeeping}.values())[:limit]
        if len(told) == limit or len(operations) < asked:
            break
    events = [FeedItem(deed, []) for deed in told]
    for event in events:
        operation = event.deed.operation
        if operation["kind"] == "task" and _cut_short(operation, story(("task", operation["key"])).values()):
            event.freed = [task.key for task in entries if operation["key"] in task.after]
    return events


def _occasion(deed: Deed) -> tuple[str, ...]:
    """One press gives a receipt for each of several breaks."""
    operation = deed.operation
    return operation["kind"], operation["key"], operation["batch"] if "ack" in operation else operation["id"]


def _cut_short(operation: Operation, story: Iterable[Deed]) -> bool:
    """Whether it retired a task that others had to wait for, and that is still retired."""
    history = [deed.operation for deed in story]
    last = next((each for each in reversed(history) if "retired" in each["set"]), None)
    if last is not operation or not operation["set"]["retired"]:
        return False
    before = fold_history(history[: history.index(operation)])
    return before is not None and before.holds_up_others


def endings(plan: Index, entries: Iterable[Entry]) -> dict[Name, Ending]:
    """For those that are answered or retired."""
    found = {}
    for entry in entries:
        if entry.status in ("answered", "retired"):
            field = "retired" if entry.status == "retired" else "answer"
            history = in_order(plan.operations(*entry.name))
            if writes := [each for each in heads(history, field) if each["set"].get(field)]:
                authors = list(dict.fromkeys(each["by"] for each in writes))
                found[entry.name] = Ending(writes[0], replacement(plan, entry), authors)
    return found


@dataclass
class HistoryStep:
    """An operation in an entry's history."""

    deed: Deed
    was: str  # the text that it wrote over, if it changed one


def steps(history: list[Operation], limit: int) -> list[HistoryStep]:
    """The latest of a history that is in order, latest first."""
    texts = {operation["id"]: operation["set"]["text"] for operation in history if "text" in operation["set"]}
    result = []
    for deed in reversed(deeds(history)[-limit:]):
        operation = deed.operation
        text = texts.get(operation["id"])
        earlier = (texts[parent] for parent in operation["parents"] if texts.get(parent, text) != text)
        result.append(HistoryStep(deed, next(earlier, "") if text else ""))
    return result
