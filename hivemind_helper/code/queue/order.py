"""One order for all lines of work, the same in every clone that knows the same."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import permutations

from hivemind_helper.clone.orders import EVERY_OTHER, Order
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.conflicts.rules import Rival
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.queue.places import Place, Reach, places_of
from hivemind_helper.store.index import Index
from hivemind_helper.sync import orders

# Why one line goes before another, whatever their rank. Where these contradict each other, the earlier counts.
STACK, SAME_BRANCH, PERSON, PREREQUISITE, TOLD = "stack", "same branch", "person", "prerequisite", "told"


def tier(place: Place) -> tuple[bool, bool, bool, Reach]:
    """Lower goes first."""
    return not place.is_backed, place.is_stalled, not place.is_finished, place.reach


def _rank(place: Place) -> tuple[object, ...]:
    finished_at = max(task.updated for task in place.tasks) if place.is_finished else 0
    return tier(place), finished_at, place.began if place.reach == Reach.PUSHED else 0, place.id


class Queue:
    """`places` are in the order in which they are to be merged. It has those with no changes too."""

    def __init__(self, work: RepoSnapshot, rivalry: Rivalry) -> None:
        self.work, self.rivalry = work, rivalry
        self._ranked = sorted(places_of(work, rivalry.sides), key=_rank)
        self._by_who = {id(place.who): place for place in self._ranked}
        every, self._only_here = orders.in_force(work.store)
        self._orders = sorted(every, key=lambda order: -order["turn"])
        self._by_name = defaultdict[str, list[Place]](list)
        for place in self._ranked:
            for name in (place.id.partition(".")[0], *place.task_ids):
                self._by_name[name].append(place)
        self._before = defaultdict[Place, dict[Place, str]](dict)
        self._needs = set[tuple[Place, Place]]()
        for first, second, why in self._constraints():
            if first is not second and not self._must_precede(second, first):
                self._before[second].setdefault(first, why)
                self._needs |= {(second, first)} if why in (STACK, SAME_BRANCH, PREREQUISITE) else set()
        self._position: dict[Place, int] = {}
        for place in self._ranked:
            self._line_up(place)
        self.places = list(self._position)

    def _constraints(self) -> Iterator[tuple[Place, Place, str]]:
        for one, other in _pairs_that_share(self._ranked, lambda place: place.commits):
            yield from [(one, other, STACK)] if other.is_built_on(one) else []
        for one, other in _pairs_that_share(self._ranked, lambda place: [place.who["branch"]]):
            tip = self.work.trunk.listing.heads.get(one.who["branch"], "")
            yield from [(one, other, SAME_BRANCH)] if one.has(tip) and not other.has(tip) else []
        recorded = [(place, order) for order in self._orders if (place := self._called(order["first"]))]
        for first, order in recorded:
            if order["second"] == EVERY_OTHER:
                yield from ((first, second, PERSON) for second in self._ranked)
        if self.work.store.repository.exists:
            yield from self.work.store.read(partial(_prerequisites, places=self._ranked))
        for first, order in recorded:
            if (later := self._called(order["second"])) and (later.is_stalled or not first.is_stalled):
                # To keep to an order that the other clone lacks could make each merge the other.
                is_known_to_both = order not in self._only_here or (first.is_here and later.is_here)
                yield from [(first, later, TOLD)] if is_known_to_both else []

    def _called(self, name: str) -> Place | None:
        """By its task, which outlasts a branch's name. A branch with another task only has the same name."""
        branch, clone, task = [*name.split("."), "", ""][:3]
        carriers = self._by_name.get(task, [])
        namesakes = [
            place for place in self._by_name.get(branch, []) if not (task and place.tasks) or place in carriers
        ]
        # A clone that lacks its footprint only guesses whose a pushed branch is.
        is_unique = len(namesakes) == 1 and namesakes[0].who["branch"] != self.work.trunk.branch
        exact = (place for place in namesakes if is_unique or place.id == f"{branch}.{clone}")
        return next(exact, carriers[0] if carriers else None)

    def _must_precede(self, first: Place, second: Place) -> bool:
        reached, pending = set[Place](), [second]
        while pending:
            new = self._before[pending.pop()].keys() - reached
            reached |= new
            pending += new
        return first in reached

    def _line_up(self, place: Place) -> None:
        if place not in self._position:
            for earlier in sorted(self._before[place], key=_rank):
                self._line_up(earlier)
            self._position[place] = len(self._position)

    def place_of(self, who: Rival) -> Place | None:
        """None for a default branch, and for work that is bound for another branch."""
        return self._by_who.get(id(who))

    def place_for(self, line: Line) -> Place:
        """For one of the rivalry's lines. One that is in no queue, as when it has ended, comes last."""
        side = self.rivalry.side_of(line)
        return self.place_of(side.who) or places_of(self.work, [side])[0]

    def precedes(self, first: Place, second: Place) -> bool:
        return self._position.get(first, len(self.places)) < self._position.get(second, len(self.places))

    def reason(self, first: Place, second: Place) -> str:
        """Empty if only their rank says so."""
        return self._before[second].get(first, "")

    def needs(self, second: Place, first: Place) -> bool:
        """Whether it is built on that line or depends on it, and so is not to be merged without it."""
        return (second, first) in self._needs

    def is_a_toss_up(self, first: Place, second: Place) -> bool:
        return tier(first) == tier(second) and not self._must_precede(first, second)

    def order_of(self, first: Place, second: Place | None) -> Order:
        """To be recorded. Without `second`, it overrules all that has been, and puts that line before every other."""
        is_reversed = any(
            (self._called(each["first"]), self._called(each["second"])) == (second, first) for each in self._orders
        )
        turn = 1 + max((each["turn"] for each in self._orders), default=0) if is_reversed or not second else 0
        names = [".".join([place.id, *place.task_ids[:1]]) if place else EVERY_OTHER for place in (first, second)]
        return {"first": names[0], "second": names[1], "turn": turn, "at": 0}


def _pairs_that_share(places: list[Place], keys: Callable[[Place], Iterable[str]]) -> list[tuple[Place, Place]]:
    """Both ways round, in the order of `places`. A host may have a thousand branches, too many to try each two."""
    holders = defaultdict[str, list[int]](list)
    for number, place in enumerate(places):
        for key in keys(place):
            holders[key].append(number)
    pairs = {pair for group in set(map(tuple, holders.values())) for pair in permutations(group, 2)}
    return [(places[one], places[other]) for one, other in sorted(pairs)]


def _prerequisites(plan: Index, places: list[Place]) -> list[tuple[Place, Place, str]]:
    """Also by way of tasks that have no line of work."""
    carriers, found = {task.key: place for place in places for task in place.tasks}, []
    for place in places:
        keys = list(dict.fromkeys(key for task in place.tasks for key in task.after))
        for key in keys:  # It grows meanwhile.
            if key in carriers:
                found.append((carriers[key], place, PREREQUISITE))
            elif (task := plan.get("task", key)) and task.holds_up_others:
                keys += [each for each in task.after if each not in keys]
    return found
