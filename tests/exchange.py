"""A third of a sync's work, for scenes in which only the plan matters."""

from hivemind_helper.sync.syncer import Syncer


def exchange(*members):
    """Afterwards each has the others' writes. No code is looked at, and no presence is shared."""
    syncers = [Syncer(member.hive().store) for member in members]
    senders = [syncer for syncer in syncers if syncer.has_unsent()]
    for syncer in senders:
        with syncer.locked(patience=60):
            syncer.push()
    for syncer in syncers:
        is_new = not syncer.store.health().fetch.succeeded
        if is_new or senders != [syncer]:
            syncer.store.refresh()
            with syncer.locked(patience=60):
                syncer.pull(asks_visibility=is_new)
