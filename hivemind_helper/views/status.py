"""The state of this clone: who it is, how sync is going, and who is at work."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass, field

from hivemind_helper.briefing.company import live_sessions
from hivemind_helper.clone import helper
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import worktrees
from hivemind_helper.clone.session import LiveSession
from hivemind_helper.code import sharing
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.conflicts.rules import TRUNKS
from hivemind_helper.code.conflicts.sides import InReach
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.curator import spending
from hivemind_helper.daemon.survey import at_work
from hivemind_helper.hive import Hive
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.text import brief, clean, clean_key
from hivemind_helper.store.index import Index
from hivemind_helper.store.store import Store
from hivemind_helper.sync.presence import members
from hivemind_helper.sync.syncer import unsent


@dataclass
class ModelUse:
    """By this clone today, in UTC."""

    backend: str  # the setting
    runs: int
    daily_cap: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # in US dollars, of the runs whose backend reported one
    problem: str | None


@dataclass
class UnmergedLine:
    """A line of work, as its footprint or its pushed commits have it."""

    member: str
    branch: str
    pushed: bool
    tasks: list[str]
    paths: list[str]
    cut: bool
    changed: float
    worktree: str = ""  # that has it checked out


@dataclass
class ConflictingPair:
    """Two lines of work that will not merge. Where the other is the default branch, it stands for its member too."""

    member: str
    branch: str
    other_member: str
    other_branch: str
    merged: bool  # whether it is
    paths: list[str]
    worktree: str  # These two tell apart lines of work that have no branch.
    other_worktree: str


@dataclass
class Status:
    """The fields of `status --json`."""

    member: str
    worktree: str
    members: list[str]
    state: str  # active, dormant or disabled
    remote: str
    sync: str
    last_sync: float | None
    unsent: int
    trouble: str | None  # offline, login or read-only
    trouble_detail: str | None
    daemon_pid: int | None
    public: bool | None
    automatic: bool
    open_entries: int
    skipped: int
    in_progress: list[dict[str, str]]  # key, owner and worktree
    live: list[LiveSession]
    extraction: ModelUse
    host_silent: bool  # it could not be asked whether the remote is public
    takes_part: bool  # until then it shares nothing
    local: bool  # whether the plan stays in this clone
    has_remote: bool
    unmerged: list[UnmergedLine]
    conflicts: list[ConflictingPair] = field(default_factory=list)  # from `add_what_git_says`, which takes longer


def status(hive: Hive, entries: list[Entry] | None = None) -> Status:
    """As of the last fetch. `entries` are the open ones, if the caller has them."""
    store = hive.store
    entries = store.read(Index.open_entries) if entries is None else entries
    team, skipped = store.read(lambda plan: (members(hive.clone, plan), plan.skipped()))
    health, pulse = store.health(), hive.pulse
    return Status(
        member=store.member,
        worktree=hive.clone.worktree,
        members=team,
        state="disabled" if store.settings.disabled else "active" if pulse and pulse.awake else "dormant",
        remote=store.settings.remote,
        sync=store.settings.sync,
        last_sync=health.fetch.succeeded or None,
        unsent=unsent(store),
        trouble=health.trouble or None,
        trouble_detail=health.detail or None,
        daemon_pid=helper.daemon_pid(hive.clone),
        public=health.public,
        automatic=bool(pulse and pulse.automatic),
        open_entries=len(entries),
        skipped=sum(row.operations for row in skipped),
        in_progress=[
            {"key": e.key, "owner": e.holder.member, "worktree": e.holder.worktree}
            for e in entries
            if e.status == "doing"
        ],
        live=_live(store, entries),
        extraction=_model_use(store),
        host_silent=health.host_silent,
        takes_part=bool(pulse and pulse.takes_part),
        local=store.is_local,
        has_remote=store.has_remote,
        unmerged=_unmerged(store),
    )


def _live(store: Store, entries: list[Entry]) -> list[LiveSession]:
    """A claim travels sooner than presence, so the plan says who holds what."""
    ours = {each.worktree for each in worktrees(store.clone)}
    found = [e for e in live_sessions(store.clone, time.time()) if e["member"] != store.member or e["worktree"] in ours]
    held = [task for task in entries if task.status == "doing"]
    for live in found:
        place = live["member"], live["worktree"]
        live["tasks"] = [clean_key(task.key) for task in held if (task.owner, task.worktree) == place]
    return [live for live in found if live["member"] != store.member or not store.settings.disabled]


def add_what_git_says(hive: Hive, state: Status) -> None:
    """The conflicts among everyone's lines of work, this clone's first, and the branches that have no footprint."""
    with closing(RepoSnapshot(hive.store)) as work, suppress(GitError):
        rivalry = Rivalry(work, at_work(hive.clone))
        state.conflicts = conflicting_pairs(rivalry)
        for side in rivalry.sides:
            if side.who["kind"] == "pushed" and isinstance(side, InReach) and side.line.tip and side.paths:
                who, paths, changed = side.who, [*map(clean, side.paths)], side.line.tip.moved
                state.unmerged.append(
                    UnmergedLine(who["member"], who["branch"], True, who["tasks"], paths, False, changed)
                )


def conflicting_pairs(rivalry: Rivalry) -> list[ConflictingPair]:
    return [
        ConflictingPair(
            a["member"],
            a["branch"],
            b["member"],
            b["branch"],
            b["kind"] in TRUNKS,
            [*map(clean, paths)],
            brief(a.get("worktree", ""), 100),
            brief(b.get("worktree", ""), 100),
        )
        for a, b, paths in rivalry.pairs()
    ]


def _unmerged(store: Store) -> list[UnmergedLine]:
    everyones = {store.member: sharing.ours(store.clone), **sharing.theirs(store)}
    return [
        UnmergedLine(
            member,
            clean(line["branch"]),
            sharing.is_all_pushed(line),
            [*map(clean_key, line["tasks"])],
            [clean(file["path"] or file["source"]) for file in line["files"]],
            line["cut"],
            line["at"],
            brief(line["worktree"], 100),
        )
        for member, lines in sorted(everyones.items())
        for line in sharing.unended(store.clone, lines)
        if not line.get("merged_here")
    ]


def _model_use(store: Store) -> ModelUse:
    spent, settings = spending.load(store), store.settings
    return ModelUse(
        backend=settings.extractor_backend,
        runs=spent.runs,
        daily_cap=settings.extractor_daily_cap,
        input_tokens=spent.input_tokens,
        output_tokens=spent.output_tokens,
        cost=spent.cost if spent.priced_runs else None,
        problem=spent.problem or None,
    )
