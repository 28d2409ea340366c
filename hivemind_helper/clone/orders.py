"""The orders that agents have been told, or a person has given. They wait here until the remote has them."""

import time
from collections.abc import Iterable
from typing import TypedDict

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import URGENT
from hivemind_helper.clone.session import KEEP_SECONDS

FILE = "orders.json"
EVERY_OTHER = "*"
MAX_ORDERS = 300


class Order(TypedDict):
    """One line of work goes before another. docs/reference/format.md describes it."""

    first: str
    second: str  # or EVERY_OTHER
    turn: int  # A higher one overrules a lower.
    at: float


def combined(earlier: Iterable[Order], later: Iterable[Order]) -> list[Order]:
    """One for each two lines of work. Of two with the same turn, the earlier stands."""
    by_pair: dict[frozenset[str], Order] = {}
    for order in (*earlier, *later):
        pair = frozenset((order["first"], order["second"]))
        is_current = abs(time.time() - order["at"]) < KEEP_SECONDS
        if is_current and (pair not in by_pair or by_pair[pair]["turn"] < order["turn"]):
            by_pair[pair] = order
    return list(by_pair.values())[-MAX_ORDERS:]


def noted(clone: Clone) -> list[Order]:
    stored = files.read_json(clone.path(FILE)).get("orders")
    try:
        return combined([each for each in stored or () if each.keys() >= Order.__required_keys__], [])
    except (AttributeError, TypeError):
        return []  # Damaged. The remote has those that were sent.


def note(clone: Clone, orders: Iterable[Order]) -> None:
    with files.locked(clone.path(f"{FILE}.lock"), patience=1):
        dated: list[Order] = [{**order, "at": round(time.time())} for order in orders]
        files.write_json(clone.path(FILE), {"orders": combined(noted(clone), dated)})
    files.touch(clone.path(URGENT))
