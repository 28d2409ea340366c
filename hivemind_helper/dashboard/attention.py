"""What needs a human."""

from dataclasses import dataclass, field

from hivemind_helper.briefing.overview import BREAKING_SECONDS
from hivemind_helper.local.clone import Clone
from hivemind_helper.plan.dependencies import circles_among
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.goals import rival_goals
from hivemind_helper.plan.readiness import standing
from hivemind_helper.store.index import Index
from hivemind_helper.views.team import Receipt, receipts

_CHASE_SECONDS = 7 * 86400


@dataclass
class Needs:
    goals: list[Entry]  # empty unless they compete
    breaking: list[tuple[Entry, dict[str, Receipt]]]
    conflicts: list[Entry]
    questions: list[Entry]
    stale: list[Entry]
    circles: list[list[str]] = field(default_factory=list)

    @property
    def count(self) -> int:
        return len([*self.goals[:1], *self.breaking, *self.conflicts, *self.questions, *self.stale, *self.circles])


def needs(clone: Clone, plan: Index, entries: list[Entry], person: str, now: float) -> Needs:
    """`entries` are the open ones."""
    latest_first = sorted(entries, key=lambda entry: -entry.updated)
    questions = [entry for entry in latest_first if entry.kind == "question"]
    return Needs(
        goals=[goal for rivals in rival_goals(entries) for goal in rivals],
        breaking=_unsettled(clone, plan, latest_first, now),
        conflicts=[entry for entry in latest_first if entry.conflicts],
        questions=sorted(questions, key=lambda question: (question.to != person, question.to is not None)),
        stale=[entry for entry in reversed(latest_first) if is_stale(entry, now)],
        circles=circles_among(entries),
    )


def is_stale(entry: Entry, now: float) -> bool:
    return standing(entry.status, idle=now - entry.updated).stale


def _unsettled(clone: Clone, plan: Index, entries: list[Entry], now: float) -> list[tuple[Entry, dict[str, Receipt]]]:
    """Breaking changes that someone has yet to adapt to, and new ones that nobody else is known to have met."""
    result = []
    for entry in entries:
        if entry.breaking and (age := now - entry.breaking["at"]) < _CHASE_SECONDS:
            states = receipts(clone, plan, entry)
            if {"seen", "unseen"} & set(states.values()) or (not states and age < BREAKING_SECONDS):
                result.append((entry, states))
    return result
