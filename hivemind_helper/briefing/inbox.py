"""One reader at one step: what it can be told from, and the one way in which it is told."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from enum import IntEnum
from functools import cached_property
from typing import TypeVar

from hivemind_helper.briefing.areas import area_of
from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import STATE, Pulse
from hivemind_helper.clone.session import LIVE_SECONDS, Session, break_fact, reader_name
from hivemind_helper.code.breaks.impact import CheckoutView
from hivemind_helper.languages.records import Use
from hivemind_helper.plan.operation import worktree_id
from hivemind_helper.plan.seats import Seat
from hivemind_helper.plan.text import FRAMING, SHORTENED, clean, size
from hivemind_helper.store.records import Card, Change, News, State
from hivemind_helper.store.tables import INDEX, FeedPosition, Tables

T = TypeVar("T")
_CHECK_YOUR_WORK = "Check your current work against the breaking change before you go on."
_FOOTER_BYTES = 220
_INDEX_PATIENCE = 0.5  # After that a hook says nothing, and a later one tells it all.


class Rank(IntEnum):
    BREAKING = 0
    FOR_YOU = 1
    OVERLAP = 2
    ROUTINE = 3


class Item:
    """One thing to tell. Its lines with teammates' words start with a sign, and those with advice do not."""

    def __init__(
        self, line: str, rank: Rank = Rank.ROUTINE, facts: Iterable[str] = (), uses_of: Iterable[str] = ()
    ) -> None:
        self.line, self.rank = line, rank
        self.facts = list(facts)  # that its reader then knows
        self.uses_of = list(uses_of)  # the ids of the changes whose uses it names
        self.news: list[int] = []  # the numbers of what it stands for in the feed
        self.can_wait = False  # for a reply that is sent anyway
        # Of a break:
        self.change: Change | None = None
        self.places: list[Use] = []  # at which this line of work uses it
        self.affects_us = self.may_interrupt = False


def heading(sentence: str) -> str:
    return f"[hivemind] {sentence}"


def fitting(items: list[Item], header: str, budget: int) -> list[Item]:
    room = budget - size(header) - _FOOTER_BYTES
    return [item for item in items if (room := room - size(item.line)) >= 0]


class Inbox:
    """Its reading raises when a derived file is damaged, and the hook then asks for a repair."""

    def __init__(self, clone: Clone, pulse: Pulse, session: Session, subagent: str, now: float) -> None:
        self.clone, self.pulse, self.session, self.subagent, self.now = clone, pulse, session, subagent, now
        self.name, self.member = reader_name(session.name, subagent), pulse.member
        self.reader, self.seat = session.reader(subagent), Seat(pulse.member, clone.worktree)
        self._has_quoted = False  # whether this step's reply holds teammates' words
        if subagent:  # Coarse, so that a step with nothing to say writes nothing.
            self.reader.last_step = now // LIVE_SECONDS * LIVE_SECONDS

    def holds(self, owner: str | None, worktree: str | None) -> bool:
        return (owner, worktree) == self.seat

    def has_in_hand(self, card: Card) -> bool:
        """A commit names a person and no clone, so only its branch tells whose task it is."""
        if "taken_on" in card:
            return (card["owner"], card["taken_on"]) == (self.seat.person, self.view.branch)
        return self.holds(card.get("owner"), card.get("worktree"))

    def is_meant(self, only_for: str | None) -> bool:
        """By something for this clone's person, which may be for one of its worktrees only."""
        return only_for in (None, "", self.clone.worktree) or only_for == worktree_id(self.clone.as_a_writer)

    @cached_property
    def state(self) -> State:
        state: State = json.loads(files.read_bytes(self.clone.path(STATE)))
        return state

    @property
    def tasks_left_behind(self) -> list[Card]:
        """Those that this agent claimed in another worktree, if the one that it has gone into has none."""
        cards = [] if self.clone.worktree in self.pulse.held or not self.pulse.held else self.state["cards"]
        return [card for card in cards if card["kind"] == "task" and card.get("written_in") == self.name]

    @cached_property
    def area(self) -> str:
        return area_of(self.clone, self.pulse, self.state["cards"], self.session.folder, self.session.touched)

    @cached_property
    def view(self) -> CheckoutView:
        changes = self._read(Tables.changes) if self.pulse.changes_checksum else []
        return CheckoutView(self.clone, self.member, self.session.touched, changes)

    def _read(self, query: Callable[[Tables], T]) -> T:
        with closing(Tables(self.clone.path(INDEX), read_only=True, patience=_INDEX_PATIENCE)) as tables:
            return query(tables)

    def change(self, kind: str, key: str, id_: str) -> Change | None:
        """The record of a published break. None if it has been withdrawn, or purged, since."""
        found = self.view.find(id_) or next(
            (each for each in self._read(lambda tables: tables.changes_to(kind, key)) if each["id"] == id_), None
        )
        return None if found is None or found["withdrawn"] else found

    # Its place in the news

    @property
    def _told_up_to(self) -> FeedPosition:
        reader = self.reader
        return FeedPosition(reader.feed, min([reader.position, *(number - 1 for number in reader.pending)]))

    @property
    def has_place(self) -> bool:
        return FeedPosition(*self.pulse.latest_news).still_has(self._told_up_to)

    @property
    def needs_briefing(self) -> bool:
        return self.reader.forgot or not self.has_place

    @cached_property
    def news(self) -> dict[int, News]:
        """By number, from the oldest that it has not been told."""
        found = self._read(lambda tables: tables.news_since(self._told_up_to))
        if found is None:
            raise sqlite3.OperationalError("the feed has started afresh, and the pulse does not say so yet")
        return found

    # Telling

    def is_settled(self, topic: str, inputs: str) -> bool:
        """What is derived is worked out again only when its inputs have changed, or some of it was left to tell."""
        return self.reader.settled.get(topic) == inputs

    def is_unread(self, fact: str) -> bool:
        """Whether it was told after the model's last turn, and so during the response that is being carried out."""
        return self.reader.knows(fact) and not self.reader.has_read(fact)

    def quote(self, words: str) -> str:
        """A teammate's own words, for a line of their own in hivemind's advice."""
        self._has_quoted = True
        return f"> {clean(words)}"

    def naming(self, lines: list[str]) -> list[str]:
        """For lines that hold teammates' names for things, such as their branches and tasks."""
        self._has_quoted |= bool(lines)
        return lines

    def framed(self, reply: str) -> str:
        """All that is said at this step. If any of it is teammates' words, its last line says which."""
        return f"{reply}\n{FRAMING}" if reply and self._has_quoted else reply

    def tell(self, items: list[Item], header: str, budget: int, closing_line: str = "") -> str:
        """As many as fit. The rest wait for the next step."""
        told = fitting(items, header + closing_line, budget)
        if not told:
            return ""
        self.mark_told(told)
        lines = [header, *(item.line for item in told)]
        if len(told) < len(items):
            lines.append(f"({len(items) - len(told)} more at your next step)")
        if any(SHORTENED in item.line for item in told):
            lines.append("plan_get with a key gives a shortened text whole.")
        if any(item.change and not item.change["code"] for item in told):  # With code, it says itself what to do.
            lines.append(_CHECK_YOUR_WORK)
        return "\n".join(filter(None, [*lines, closing_line]))

    def mark_told(self, items: list[Item]) -> None:
        reader, numbers = self.reader, {number for item in items for number in item.news}
        self._has_quoted |= bool(items)
        named = [id_ for item in items for id_ in item.uses_of]
        reader.tell([*(fact for item in items for fact in item.facts), *map(uses_fact, named)])
        reader.pending = [number for number in reader.pending if number not in numbers]
        reader.owed = [id_ for id_ in reader.owed if not reader.knows(break_fact(id_))]
        if named:
            self.session.using |= dict.fromkeys(named, self.view.branch)


def uses_fact(change_id: str) -> str:
    return f"uses {change_id}"
