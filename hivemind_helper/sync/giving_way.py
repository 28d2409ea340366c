"""After a fetch: a finish gives way to a confirmed claim that it had not seen."""

from functools import partial

from hivemind_helper.local import files
from hivemind_helper.local.pulse import URGENT
from hivemind_helper.plan import statuses
from hivemind_helper.plan.draft import Author, Draft
from hivemind_helper.plan.history import heads, in_order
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
    history, member = in_order(draft.operations("task", key)), draft.author.member
    right = statuses.rightful(history)
    involved = {name for write in heads(history, "status") for name in (write["by"], write["set"].get("owner"))}
    if right is None or member not in involved:
        return
    # A claim that is in its ref alone may yet yield to a finish that reached the remote before it did.
    came_first = right["by"] != member and (has_unsent or draft.now - right["at"] > _YIELD_SECONDS)
    if right not in unlogged or came_first:
        statuses.restate(draft, right)
