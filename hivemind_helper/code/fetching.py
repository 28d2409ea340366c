"""Bringing the branches of the host and its forks within reach."""

import time
from collections.abc import Callable

from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.trunk import Tip
from hivemind_helper.store.store import Store
from hivemind_helper.sync import listing, mainline, pacing, presence
from hivemind_helper.sync.mainline import Mainline
from hivemind_helper.sync.remote import RemoteError

_BATCH = 200  # commits in one fetch
_UNPROMISING_SECONDS = 600  # between two looks at a remote that fails, or has no branch that we follow


def list_other_remotes(store: Store, host: Mainline, *, paced: bool) -> None:
    """When `paced`, they take turns, so that together they add half to the polls of the plan."""
    remotes = listing.other_remotes(store)
    pause = 2 * len(remotes) * pacing.fetch_interval(presence.team_size(store), 0, float("inf")) if remotes else 0
    for remote in remotes:
        seen, waited = listing.read_listing(store, remote), abs(time.time() - listing.tried_at(store, remote))
        is_promising = seen.times and not seen.trouble
        if not paced or waited >= (pause - 1 if is_promising else _UNPROMISING_SECONDS):
            host.list_another_remote(remote)


def fetch_trunk(work: RepoSnapshot, host: Mainline) -> None:
    """Which branch that is may change with what arrives."""
    fetched = set[str]()
    while not work.has_the_hosts_tip and work.trunk.listed not in fetched:
        fetched.add(work.trunk.listed)
        host.fetch([work.trunk.listed], work.trunk.remote)
        work.look_again()


def fetch_tips(work: RepoSnapshot, host: Mainline, is_wanted: Callable[[Tip], bool]) -> None:
    """Nothing but its commit says how old a branch is, so one that we have never had is fetched once."""
    lacking = [tip for tip in work.tips if is_wanted(tip) and not work.trees.commit(tip.commit)]
    for remote in (work.trunk.source.remote, *work.forks) if lacking else ():
        _fetch_from(work, host, remote, list(dict.fromkeys(tip.commit for tip in lacking if tip.remote == remote)))
    if lacking:
        work.look_again()
    times = {tip.commit: tip.time for tip in work.tips if tip.time}
    for remote in {tip.remote for tip in work.tips}:
        if (seen := listing.read_listing(work.store, remote)).heads:
            seen.times = {commit: times[commit] for commit in seen.heads.values() if commit in times}
            listing.save(work.store, seen, remote)


def _fetch_from(work: RepoSnapshot, host: Mainline, remote: str, commits: list[str]) -> None:
    """A fork that fails must not keep the other branches out of reach."""
    if remote in work.forks and listing.read_listing(work.store, remote).trouble:
        return
    try:
        for start in range(0, len(commits), _BATCH):
            host.fetch(commits[start : start + _BATCH], remote)
    except RemoteError as error:
        if remote not in work.forks:
            raise
        listing.note_trouble(work.store, remote, error.detail or error.trouble)


def fetch_branches(work: RepoSnapshot, host: Mainline) -> None:
    """Those that may be followed, and in a partial clone the files that they and the default branch change."""
    for remote in set(listing.other_remotes(work.store)) - set(work.forks) if work.trunk.listed else ():
        if (seen := listing.read_listing(work.store, remote)).heads and not seen.kinship:
            host.ask_if_related(remote, work.trunk.listed)
            work.look_again()
    fetch_tips(work, host, lambda tip: tip.may_be_recent)
    fetch_trunk(work, host)
    if mainline.is_partial(work.store) and work.trunk.tip:
        trees, local = work.trees, list(work.readable_lines(work.worktrees))
        pairs = {(line.base, line.head) for line in (*work.pushed, *local)}
        pairs |= {(line.base, work.trunk.tip) for line in local}
        blobs = {blob for pair in pairs for file in trees.changed(*pair) for blob in (file.old, file.new) if blob}
        if lacking := [blob for blob in blobs if not trees.has_object(blob)]:
            mainline.want(work.store, lacking)
            host.fetch_wanted()
            work.look_again()
    host.note_filled()
