"""What needs a human."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from hivemind_helper.clone import viewer
from hivemind_helper.clone.location import Clone
from hivemind_helper.code.queue.breakage import DetectedBreak
from hivemind_helper.dashboard.queue import Outlook
from hivemind_helper.plan import crossings
from hivemind_helper.plan.dependencies import awaited, circles_among
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.goals import rival_goals
from hivemind_helper.plan.history import in_order
from hivemind_helper.plan.member import person_of
from hivemind_helper.plan.readiness import standing
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.story import Deed, deeds
from hivemind_helper.plan.versions import BreakingChange, breaking_changes
from hivemind_helper.store.index import Index
from hivemind_helper.store.records import BREAKING_SECONDS
from hivemind_helper.sync import presence
from hivemind_helper.views.detail import Readers, Receipt
from hivemind_helper.views.listing import CodeView
from hivemind_helper.views.status import ConflictingPair

_CHASE_SECONDS = 7 * 86400  # how long a break or a lost claim is shown
_MAX_BREAKS = 5  # of one entry


@dataclass
class ShownBreak:
    change: BreakingChange
    receipts: dict[str, Receipt]  # by person, and by worktree for this clone's
    own: Receipt | None

    def is_unsettled(self, now: float) -> bool:
        """Someone has yet to adapt to it, or it is new and nobody else is known to have met it."""
        age, states = now - self.change.version.made["at"], {*self.receipts.values()}
        if not states:
            return age < BREAKING_SECONDS
        return age < _CHASE_SECONDS and bool({"seen", "unseen"} & states)


@dataclass
class Holdup:
    """A finished task whose code has not landed."""

    task: Entry
    dependants: list[str] = field(default_factory=list)
    waiters: list[Seat] = field(default_factory=list)  # whose agents wait for it


@dataclass
class LostClaim:
    task: Entry
    mark: str
    last_move: Deed
    gave_way: str  # "finish", "retirement", or empty for a claim


@dataclass
class Needs:
    lost: list[LostClaim]
    breaking: list[tuple[Entry, list[ShownBreak]]]  # with its breaks, from the first that is unsettled
    unadapted: list[DetectedBreak]
    dismissed: list[DetectedBreak]  # They are not counted.
    forecasts: list[ConflictingPair]
    circles: list[list[str]]
    rivalries: list[list[Entry]]  # goals that compete
    conflicts: list[Entry]
    crossed: list[list[Entry]]  # pairs that a crossed replacement left open
    unclear: list[Entry]  # for, or held by, a name that several people have
    questions: list[Entry]
    holdups: list[Holdup]
    left_over: list[Entry]
    stale: list[Entry]

    @property
    def sorts(self) -> dict[str, Sequence[object]]:
        """By the words that follow their number."""
        return {
            "lost": self.lost,
            "breaking": self.breaking,
            "unadapted": self.unadapted,
            "forecast": self.forecasts,
            "circular": self.circles,
            "contested": self.rivalries,
            "conflicting": self.conflicts,
            "crossed": self.crossed,
            "unclear": self.unclear,
            "unanswered": self.questions,
            "unmerged": self.holdups,
            "left over": self.left_over,
            "stale": self.stale,
        }

    @property
    def count(self) -> int:
        return sum(map(len, self.sorts.values()))


def needs(clone: Clone, plan: Index, entries: list[Entry], person: str, code: CodeView, outlook: Outlook) -> Needs:
    """`entries` are the open ones. What concerns `person` comes first."""
    now = time.time()
    latest_first = sorted(entries, key=lambda entry: -entry.updated)
    questions = [entry for entry in latest_first if entry.kind == "question"]
    return Needs(
        lost=_lost_claims(clone, plan, now),
        breaking=_unsettled(clone, plan, [*latest_first, *_replaced(plan, latest_first)], now),
        unadapted=[each for each in outlook.detected if each.uses and not each.is_dismissed],
        dismissed=[each for each in outlook.detected if each.uses and each.is_dismissed],
        forecasts=sorted(
            outlook.pairs, key=lambda pair: person not in map(person_of, (pair.member, pair.other_member))
        ),
        circles=circles_among(entries),
        rivalries=rival_goals(entries),
        conflicts=[entry for entry in latest_first if entry.conflicts],
        crossed=_crossed(latest_first),
        unclear=[entry for entry in latest_first if entry.has_unclear_addressee or entry.has_unclear_owner],
        questions=sorted(questions, key=lambda question: (question.to != person, question.to is not None)),
        holdups=sorted(_holdups(clone, plan, entries), key=lambda each: person_of(each.task.owner or "") != person),
        left_over=[entry for entry in entries if entry.kind == "task" and entry.key in code.left_over],
        stale=sorted(filter(is_stale, entries), key=lambda task: task.idle_since),
    )


def _crossed(entries: list[Entry]) -> list[list[Entry]]:
    flagged = {":".join(entry.name): entry for entry in entries if entry.open_beside}
    pairs = dict.fromkeys(pair for entry in flagged.values() for pair in crossings.open_pairs(entry))
    return [[flagged[name] for name in pair] for pair in pairs if flagged.keys() >= set(pair)]


def is_stale(entry: Entry) -> bool:
    return standing(entry.status, idle=time.time() - entry.idle_since).stale


def breaks_of(readers: Readers, plan: Index, entry: Entry) -> list[ShownBreak]:
    """Oldest first."""
    changes = breaking_changes(plan, entry)[-_MAX_BREAKS:]
    found = []
    for each in changes:
        by_person = readers.receipts(each.version.id, each.authors, each.verdicts)
        by_worktree = readers.in_worktrees(each.version, each.later)
        found.append(ShownBreak(each, readers.as_shown(by_person, by_worktree), readers.own(by_person, by_worktree)))
    return found


def _replaced(plan: Index, entries: list[Entry]) -> list[Entry]:
    """Giving a broken contract a new key adapts nobody to it."""
    plain = [entry for entry in entries if entry.kind in ("contract", "decision") and not entry.breaking]
    found = {old.name: old for entry in plain for key in entry.replaces if (old := plan.get(entry.kind, key))}
    return [old for old in found.values() if old.status == "retired"]


def _unsettled(clone: Clone, plan: Index, entries: list[Entry], now: float) -> list[tuple[Entry, list[ShownBreak]]]:
    found, readers = [], cache(lambda: Readers(clone, plan))
    for entry in entries:
        if entry.breaking and now - entry.breaking["at"] < _CHASE_SECONDS:
            breaks = breaks_of(readers(), plan, entry)
            if places := [place for place, each in enumerate(breaks) if each.is_unsettled(now)]:
                found.append((entry, breaks[places[0] :]))
    return found


def _holdups(clone: Clone, plan: Index, entries: list[Entry]) -> list[Holdup]:
    """Whatever this checkout has: the author's has the code, and the author is the one to ask."""
    found: dict[str, Holdup] = {}
    unfinished = {task.key for task in entries if task.kind == "task"}
    for task in entries:
        for done in awaited(plan, task) if task.status == "open" and not unfinished.issuperset(task.after) else ():
            found.setdefault(done.key, Holdup(done)).dependants.append(task.key)
    for (member, worktree), wait in presence.waits(clone).items():
        wanted = plan.get("task", wait["key"]) if wait["kind"] == "task" else None
        is_only_here = wanted and wanted.code and "merged_here_at" in wanted.code and member != wanted.code["member"]
        if wanted and (wanted.awaits_landing or is_only_here):
            found.setdefault(wanted.key, Holdup(wanted)).waiters.append(Seat(member, worktree))
    return list(found.values())


def _lost_claims(clone: Clone, plan: Index, now: float) -> list[LostClaim]:
    """Not to another worktree of this clone, which is the same person."""
    found, dismissed = [], viewer.marks(clone, "dismissed")
    for task, loss in plan.lost_tasks(now - _CHASE_SECONDS):
        if not loss["held_in"] and loss["mark"] not in dismissed:
            last_move = _last_move(deeds(in_order(plan.operations(*task.name))))
            found.append(LostClaim(task, loss["mark"], last_move, loss.get("gave_way", "")))
    return found


def _last_move(story: list[Deed]) -> Deed:
    moves = [deed for deed in story if "status" in deed.operation["set"] or deed.operation["set"].get("retired")]
    return next(deed for deed in reversed(moves) if not deed.is_bookkeeping)
