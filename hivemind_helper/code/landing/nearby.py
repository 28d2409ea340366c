"""What becomes of code within this clone: it is committed, merged or reverted there. This needs no network."""

from functools import partial

from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.code.landing.link import Subject, for_the_log, record_tie, shares_code, watched_ties
from hivemind_helper.code.landing.local import local_merge
from hivemind_helper.code.landing.locate import TieFields, place_on
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.memory import MEMORY
from hivemind_helper.plan.operation import Landing, Tie
from hivemind_helper.store import local_merges, unpushed
from hivemind_helper.store.local_merges import LocalMerge


def follow(work: RepoSnapshot, *, only_new_merges: bool = False) -> None:
    """A revert takes long to rule out, so a command leaves that to the daemon with `only_new_merges`."""
    pulse = read_pulse(work.clone)
    if not (pulse and pulse.awake and pulse.automatic):
        return
    known, is_a_team = local_merges.read(work.clone), work.merges_locally
    if not (known or is_a_team or work.local_trunk):
        return
    heads = [*map(work.trees.head, work.worktrees)] if pulse.has_unpushed_ties else []
    inputs = [pulse.revision, work.branches, work.trunk.tips, heads, is_a_team, known, only_new_merges]
    if MEMORY.get(question := (work.clone.home, "followed nearby")) == inputs:
        return
    ties = work.store.read(partial(watched_ties, member=work.store.member))
    ties = [(subject, tie) for subject, tie in ties if work.is_this_repository(tie["repository"], tie["base"])]
    trunk = work.local_trunk or work.trunk
    standing = work.trees.ancestors_of([trunk.tip], [e["commit"] for e in known.values()]) if only_new_merges else ()
    changes: dict[str, LocalMerge | None] = {}
    for subject, logged in ties:
        before = known.get(logged["of"])
        if (
            not (before and before["commit"] in standing)
            and (now := _followed(work, subject, logged, before)) != before
        ):
            changes[logged["of"]] = now
    if changes:
        with work.store.locked():
            local_merges.update(work.clone, changes)
        work.store.refresh()
    MEMORY.put(question, inputs)


def is_reverted_here(logged: Tie, merge: LocalMerge | None) -> bool:
    """Then the log says so too, since a contract's text goes with its code."""
    return bool(merge and merge["landing"] == logged["landing"] == "reverted" and not logged["commit"])


def _followed(work: RepoSnapshot, subject: Subject, logged: Tie, before: LocalMerge | None) -> LocalMerge | None:
    if logged["landing"] != "unmerged" and not is_reverted_here(logged, before):
        return None
    tie = unpushed.completed(work.clone, logged["of"], logged)
    merge, found = local_merge(work, tie, before), TieFields()
    if tie["member"] != work.store.member or tie["place"] == "host" or not shares_code(work.store):
        return merge
    landing: Landing = "reverted" if merge and merge["landing"] == "reverted" else "unmerged"
    if landing != tie["landing"]:
        found = {"landing": landing}
    elif merge is None and tie["place"] == "tree" and work.merges_locally:
        found = _if_committed(work, tie)
    if found:
        record_tie(work.store, subject, logged, for_the_log(work, tie["of"], logged, found), urgent="landing" in found)
    return merge


def _if_committed(work: RepoSnapshot, tie: Tie) -> TieFields:
    """Other worktrees can then have it."""
    line = work.line("", tie["worktree"])
    found = place_on(work, line, tie["traces"]) if line and tie["traces"] else None
    return found if found and found["place"] == "commit" else {}
