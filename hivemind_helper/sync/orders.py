"""The team's orders, on one ref that moves by compare-and-swap. So two clones that decide at once still agree."""

from functools import cache
from typing import cast

from pydantic_core import SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from hivemind_helper.clone import orders
from hivemind_helper.clone.orders import Order
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.plan.operation import FORMAT, encode
from hivemind_helper.plan.schema import TIME, record, text
from hivemind_helper.store.store import Store
from hivemind_helper.sync import remote
from hivemind_helper.sync.remote import RemoteError, Update
from hivemind_helper.sync.syncer import Syncer

REF = f"{remote.QUEUE}orders"
_MAX_BYTES = 256 * 1024
_ATTEMPTS = 4


@cache
def _validator() -> SchemaValidator:
    line, turn = text(64), schema.int_schema(ge=0, le=2**53)
    order = record({"first": line, "second": line, "turn": turn, "at": TIME, "has_commits": schema.bool_schema()}, {})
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


def in_force(store: Store) -> list[Order]:
    return orders.combined(_on_the_remote(store), orders.noted(store.clone))


def unsent(store: Store) -> list[Order]:
    pulse, settings = read_pulse(store.clone), store.settings
    ours = [order for order in orders.noted(store.clone) if not order.get("stays_here")]
    if not (ours and pulse and pulse.shares and settings.presence and settings.footprint and store.uses_a_remote):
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
            return
