"""What this clone's user has agreed to: to take part at all, to use a remote, and one that others may read."""

import os

from hivemind_helper.clone import files
from hivemind_helper.clone.git import BareRepository
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import TAKES_PART
from hivemind_helper.clone.settings import Settings
from hivemind_helper.plan.member import person_of
from hivemind_helper.store import log
from hivemind_helper.store.health import Health

_FILE = "consent.json"
_KEPT_HERE = "kept-here"  # The plan was used with no remote, so nobody has agreed to send it to one.


def is_kept_here(clone: Clone) -> bool:
    return os.path.exists(clone.path(_KEPT_HERE))


def keep_here(clone: Clone, *, wanted: bool) -> None:
    if wanted and not is_kept_here(clone):
        files.write_json(clone.path(_KEPT_HERE), {})
    elif not wanted:
        files.remove(clone.path(_KEPT_HERE))


def note_writes(clone: Clone, repository: BareRepository, member: str) -> None:
    """Whoever has written to the plan takes part."""
    if not os.path.exists(clone.path(TAKES_PART)) and (ours := repository.tip(log.OWN)):
        with repository.objects() as objects:
            asked_for = filter(log.was_asked_for, log.latest_first(objects, log.read(objects, ours)))
            if any(person_of(str(files.parse_object(line).get("by"))) == person_of(member) for line in asked_for):
                files.touch(clone.path(TAKES_PART))


def given_under(clone: Clone) -> str:
    """The remote's visibility when hivemind was enabled. Empty until its host has been asked."""
    return str(files.read_json(clone.path(_FILE)).get("visibility", ""))


def note_enabled(clone: Clone, settings: Settings, health: Health) -> None:
    """The setting may also come from an editor or the environment, so the first answer after it is what counts."""
    if settings.enabled == "true" and health.visibility and not given_under(clone):
        files.write_json(clone.path(_FILE), {"visibility": health.visibility})


def forget(clone: Clone) -> None:
    files.remove(clone.path(_FILE))
