"""A finished branch that its worktree has left still has to land, and only that worktree's agent can see to it."""

from collections.abc import Iterator

from hivemind_helper.code.lines import Line
from hivemind_helper.code.queue import commands
from hivemind_helper.code.queue.dropping import has_abandoned_code
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.places import Place
from hivemind_helper.code.queue.records import Step, step_of
from hivemind_helper.code.queue.wording import line_named
from hivemind_helper.plan.text import listed

_MAX_BRANCHES = 5


def ways_back(queue: Queue, line: Line) -> Iterator[Step]:
    """For the worktree that has this line checked out."""
    left = (place for place in queue.places if place.is_here and place.line and not place.line.checkout)
    its_own = [place for place in left if place.is_finished and place.tasks[0].worktree == line.worktree]
    for place in its_own[:_MAX_BRANCHES]:
        assert place.line
        if others := _to_be_merged_into(queue, place):
            trouble = f"conflicts with {listed(others, 3, quote='')}"
        elif has_abandoned_code(queue, place):
            trouble = "has the code of a branch that is gone"
        else:
            continue
        why = (
            f"Your finished work on {line_named(place.who)} {trouble}, and that is yours to resolve. "
            "With your work here committed, switch to it: you are then told the steps."
        )
        run = "" if line.has_uncommitted_work else commands.switch(place.line.branch)
        yield step_of("return", (place.id, place.head, others), why, run)


def _to_be_merged_into(queue: Queue, place: Place) -> list[str]:
    earlier = [each for each in queue.places if queue.precedes(each, place) and each.is_backed and each.head]
    clashes = queue.rivalry.clashes(place.sides[0], [each.sides[0] for each in earlier])
    return list(dict.fromkeys(line_named(rival) for rival, _ in clashes))
