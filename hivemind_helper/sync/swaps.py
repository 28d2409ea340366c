"""Compare-and-swap on a ref of the remote. Swaps that wait in one clone share a push."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.session import SESSIONS
from hivemind_helper.sync.remote import RemoteError, Update
from hivemind_helper.sync.syncer import Syncer


class _Offer(NamedTuple):
    """It lies in a file for as long as its maker holds that file's lock."""

    name: str
    ref: str
    expected: str
    content: dict[str, str]
    look_again: bool


def offer_file(clone: Clone, ref: str) -> str:
    return clone.path(f"{SESSIONS}/{ref.rpartition('/')[2]}.offer")


def _result_file(clone: Clone, offer: _Offer) -> str:
    return clone.path(f"{SESSIONS}/{offer.name}.result")


def swap(
    syncer: Syncer, ref: str, content: dict[str, bytes], expected: str | None = None, look_again: bool = True
) -> bool:
    """Move the ref from `expected`, by default from where our last pull saw it. `look_again` pulls after a win.

    Raises RemoteError unless it is clear who won, and files.Taken if this clone is already swapping that ref.
    """
    texts = {name: data.decode() for name, data in content.items()}
    offer = _Offer(os.urandom(8).hex(), ref, syncer.mirrored(ref) if expected is None else expected, texts, look_again)
    path = _result_file(syncer.clone, offer)
    with _on_offer(syncer.clone, offer), syncer.locked(patience=3 * syncer.timeout):
        if not os.path.exists(path):
            _send(syncer, [*({other.ref: other for other in _waiting(syncer.clone)} | {ref: offer}).values()])
        result = files.read_json(path)
        files.remove(path)
    if "trouble" in result:
        raise RemoteError(result["trouble"], result["detail"])
    return bool(result.get("won"))


@contextmanager
def _on_offer(clone: Clone, offer: _Offer) -> Iterator[None]:
    path = offer_file(clone, offer.ref)
    with files.locked(path, patience=0.05) as lock:  # Whoever lists the offers holds it for a moment.
        os.ftruncate(lock, 0)
        os.pwrite(lock, json.dumps(offer._asdict()).encode(), 0)
        try:
            yield
        finally:
            files.remove(path)


def _waiting(clone: Clone) -> Iterator[_Offer]:
    for path in map(str, Path(clone.path(SESSIONS)).glob("*.offer")):
        with suppress(TypeError):  # It is still being written, and its maker will send it.
            offer = _Offer(**files.read_json(path))
            if files.is_locked(path) and not os.path.exists(_result_file(clone, offer)):
                yield offer


def _send(syncer: Syncer, offers: list[_Offer]) -> None:
    updates = {
        offer.ref: Update(syncer.loose_commit({n: text.encode() for n, text in offer.content.items()}), offer.expected)
        for offer in offers
    }
    failure = {}
    try:
        syncer.send(updates, may_lose=True)
    except RemoteError as error:  # It has pulled, so the refs show which of them got through.
        failure = {} if error.outdated else {"trouble": error.trouble, "detail": error.detail}
        won = {ref for ref, update in updates.items() if syncer.mirrored(ref) == update.oid}
    else:
        won = set(updates)
        if any(offer.look_again for offer in offers):
            with suppress(RemoteError):
                syncer.pull()
    for offer in offers:
        files.write_json(_result_file(syncer.clone, offer), {"won": True} if offer.ref in won else failure)
