"""What each of a round's jobs is made from. A job runs again when one of its inputs differs, and at no other time."""

import time
import zlib
from contextlib import suppress

from hivemind_helper.clone import files, orders
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import CODE_CACHE, Clone, worktrees
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.clone.session import LIVE_SECONDS
from hivemind_helper.clone.stamps import CHECKOUTS, head_stamp, maybe_dirty_marker, refs_stamp
from hivemind_helper.code import sharing
from hivemind_helper.code.breaks import detect
from hivemind_helper.code.landing.link import shares_code
from hivemind_helper.code.uncommitted import Listings, Uncommitted, written_by_agents
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.operation import encode
from hivemind_helper.store import detected
from hivemind_helper.store.records import Change
from hivemind_helper.store.store import Store
from hivemind_helper.sync import listing, mainline, presence
from hivemind_helper.sync import orders as team_orders

Inputs = dict[str, object]
_MAX_WATCHED_FILES = 2000
_ORDER_SECONDS = 120


def of_any_job(store: Store) -> Inputs:
    clone, pulse = store.clone, read_pulse(store.clone)
    teammates = {member: peer for member, peer in presence.peers(clone).items() if member != store.member}
    return {
        "settings": (pulse and pulse.stamps, shares_code(store), detect.is_on(store)),
        "worktrees": [each.root for each in worktrees(clone)],
        "branches here": refs_stamp(clone),
        "branches on the remotes": [
            listing.read_listing(store, name).heads for name in ("", *listing.other_remotes(store))
        ],
        "fetched code": [files.modified(clone.path(name)) for name in (mainline.FETCHED, f"{CODE_CACHE}/HEAD")],
        "teammates' footprints": {member: peer.get("footprints") for member, peer in teammates.items()},
    }


def of_the_survey(store: Store) -> Inputs:
    """A change in these calls for a look at every worktree."""
    clone, pulse, member = store.clone, read_pulse(store.clone), store.member
    held = store.read(lambda plan: plan.held_by(member)) if pulse and pulse.held else []
    return of_any_job(store) | {
        "our tasks": [(task.key, task.worktree) for task in held],
        "work that has ended": files.modified(clone.path(sharing.ENDED)),
        "orders": (team_orders.tip(store), files.modified(clone.path(orders.FILE))),
    }


def of_the_order(store: Store) -> Inputs:
    """These matter only while some worktree has a conflict, or waits: work may be finished, or stall."""
    pulse, live = read_pulse(store.clone), presence.teammates_sessions(store)
    return {
        "plan": pulse and pulse.revision,
        "agents": [(each["member"], each["worktree"], each.get("resting")) for each in live],
        "time": time.monotonic() // _ORDER_SECONDS,
    }


def of_a_search(changes: list[Change]) -> int:
    """For their uses in every worktree. Who uses one is what a search finds, and no reason for another."""
    detections = ({**each.get("detection", {}), "users": []} for each in changes)
    return zlib.crc32(
        encode([{**each, "detection": rest} for each, rest in zip(changes, detections, strict=True)]).encode()
    )


def results_of_the_survey(clone: Clone) -> Inputs:
    """If one differs between two looks, it has been lost or written by another process."""
    return {name: files.modified(clone.path(name)) for name in (CHECKOUTS, sharing.FILE, detected.FILE)}


def of_a_worktree(checkout: Clone, listings: Listings) -> Inputs:
    head, uncommitted = head_stamp(checkout), Uncommitted()
    with suppress(GitError, Refusal):  # The look meets it again, and logs it.
        uncommitted = listings.of(checkout)
    times = [files.modified(f"{checkout.root}/{path}") for path in list(uncommitted)[:_MAX_WATCHED_FILES]]
    # A hook says who wrote a file a moment after that is there.
    by_agents = written_by_agents(checkout, LIVE_SECONDS) if any(uncommitted.values()) else set()
    return {
        "head": head,
        "uncommitted files": hash((*uncommitted.items(), *times)),
        "the latest step, among very many": len(uncommitted) > _MAX_WATCHED_FILES
        and files.modified(maybe_dirty_marker(checkout)),
        "attended": bool(files.modified(maybe_dirty_marker(checkout))),
        "written by agents": by_agents & uncommitted.keys(),
    }


def of_landing(store: Store) -> Inputs:
    clone, pulse = store.clone, read_pulse(store.clone)
    return of_any_job(store) | {
        "plan": pulse and pulse.revision,
        "branches asked for": listing.read_listing(store).asked,
        "surveyed worktrees": files.read_bytes(clone.path(CHECKOUTS)),
        "our footprints": files.modified(clone.path(sharing.FILE)),
    }


def of_a_step(clone: Clone, checkouts: list[Clone]) -> Inputs:
    """Differs once an agent or git has done something in one of these. It is asked often, so it reads no file."""
    steps = {each.root: (files.modified(maybe_dirty_marker(each)), head_stamp(each)) for each in checkouts}
    return {"worktrees": steps, "branches": refs_stamp(clone)}
