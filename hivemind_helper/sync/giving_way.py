"""After a fetch: a finish or a retirement gives way to a confirmed claim that it had not seen."""

from functools import partial

from hivemind_helper.clone import files
from hivemind_helper.clone.pulse import URGENT
from hivemind_helper.plan import crossings
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.operation import Operation
from hivemind_helper.store.store import Store

_YIELD_SECONDS = 20  # in which a claim that came too late has said so


def settle(store: Store, *, has_unsent: bool) -> None:
    """Restate the right status of each task in which this clone has a part."""
    keys, unlogged = store.read(lambda plan: (plan.misjudged_tasks(), plan.unlogged()))
    for key in keys:
        # No session, since every agent of this clone is to hear of it.
        author = partial(Author, store.member, store.clone.worktree)
        draft, _ = store.write(author, partial(_settle, key=key, unlogged=unlogged, has_unsent=has_unsent))
        if draft.written:
            files.touch(store.clone.path(URGENT))


def _settle(draft: Draft, key: str, unlogged: list[Operation], has_unsent: bool) -> None:
    correction, member = crossings.correction(in_order(draft.operations("task", key))), draft.author.member
    if correction is None:
        return
    winner = correction.winner
    involved = {name for write in correction.crossed for name in (write["by"], write["set"].get("owner"))}
    # A claim that is in its ref alone may yet yield to what reached the remote before it did.
    came_first = winner["by"] != member and (has_unsent or draft.now - winner["at"] > _YIELD_SECONDS)
    if member in involved and (winner not in unlogged or came_first):
        draft.put(("task", key), correction.fields, reason=correction.reason)
