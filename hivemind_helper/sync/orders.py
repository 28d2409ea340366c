"""The team's orders, on one ref that moves by compare-and-swap. So two clones that decide at once still agree."""

from functools import cache
from typing import cast

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.clone import files, orders
from hivemind_helper.clone.orders import Order
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.plan.operation import FORMAT, encode
from hivemind_helper.plan.schema import TIME, record, text
from hivemind_helper.store.health import READ_ONLY
from hivemind_helper.store.store import Store
from hivemind_helper.sync import remote
from hivemind_helper.sync.remote import RemoteError, Update
from hivemind_helper.sync.syncer import Syncer

REF = f"{remote.QUEUE}orders"
_MAX_BYTES = 256 * 1024
_ATTEMPTS = 4
_REFUSED = "orders-refused"  # Only its time matters.
_AFTER_A_REFUSAL_SECONDS = 3600


@cache
def _validator() -> SchemaValidator:
    line, turn = text(64), schema.int_schema(ge=0, le=2**53)
    order = record({"first": line, "second": line, "turn": turn, "at": TIME}, {})
    return SchemaValidator(record({"format": schema.literal_schema([FORMAT]), "orders": schema.list_schema(order)}, {}))


def tip(store: Store) -> str:
    """As last fetched. Empty if there is none."""
    return (store.repository.exists and store.repository.tip(remote.mirror_of(REF))) or ""


def _on_the_remote(store: Store) -> list[Order]:
    if not (commit := tip(store)):
        return []
    with store.repository.objects() as objects:
        data = objects.read(f"{commit}:{orders.FILE}", "blob", _MAX_BYTES) or b""
    try:
        return orders.combined(cast(list[Order], _validator().validate_json(data)["orders"]), [])
    except ValidationError:
        return []


def can_be_sent(store: Store) -> bool:
    """Presence names the same branches, and an order has only hashes of them."""
    pulse, is_refused = read_pulse(store.clone), files.age(store.clone.path(_REFUSED)) < _AFTER_A_REFUSAL_SECONDS
    may_push = store.uses_a_remote and store.health().push.trouble != READ_ONLY
    return bool(pulse and pulse.shares) and store.settings.presence and may_push and not is_refused


def in_force(store: Store) -> tuple[list[Order], list[Order]]:
    """All, those that reached the remote first coming first. And those of them that the team will not get."""
    theirs = _on_the_remote(store)
    every = orders.combined(theirs, orders.noted(store.clone))
    ours = [order for order in every if order not in theirs]
    return every, ours if ours and not can_be_sent(store) else []


def unsent(store: Store) -> list[Order]:
    """Of those that can be sent."""
    if not ((ours := orders.noted(store.clone)) and can_be_sent(store)):
        return []
    theirs = _on_the_remote(store)
    return [order for order in orders.combined(theirs, ours) if order not in theirs]


def send(syncer: Syncer) -> None:
    """It needs the syncer's lock. A host that refuses this ref may still take the rest, so that is no trouble."""
    store = syncer.store
    for _ in range(_ATTEMPTS):
        if not (new := unsent(store)):
            return
        before, content = tip(store), {"format": FORMAT, "orders": orders.combined(_on_the_remote(store), new)}
        if syncer.push_quietly({REF: Update(syncer.loose_commit({orders.FILE: encode(content).encode()}), before)}):
            return
        try:
            syncer.pull()
        except RemoteError:
            return
        if tip(store) == before:
            files.touch(store.clone.path(_REFUSED))
            return
