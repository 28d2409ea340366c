"""Which of a task's crossed endings and claims should hold. tests/sync has the scenes with a remote."""

import pytest

from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.crossings import correction, may_settle, overruled_ending
from hivemind_helper.plan.history import in_order
from tests.plan.memory import exchange

ENDINGS = {
    "finish": lambda writer: writer.write(tasks.finish, "db"),
    "retirement": lambda writer: writer.write(editing.retire, "db", "Not needed"),
}


@pytest.fixture(params=ENDINGS)
def end(request, ada, ben):
    ada.add("task", "db", "Schema")
    exchange(ada, ben)
    return ENDINGS[request.param]


def history(writer):
    return in_order(writer.plan.operations("task", "db"))


def correct(writer):
    due = correction(history(writer))
    writer.write(lambda draft: draft.put(("task", "db"), due.fields, reason=due.reason))


def test_an_ending_gives_way_to_a_confirmed_claim_that_it_had_not_seen(ada, ben, end):
    end(ada), ben.write(tasks.claim, "db", confirmed=True)
    exchange(ada, ben)
    correct(ada), correct(ben)
    exchange(ada, ben)
    task = ben.entries()["db"]
    assert (task.status, task.owner, task.progress) == ("doing", ben.name, None)
    assert correction(history(ben)) is None and may_settle(history(ben)[-1])
    assert overruled_ending(task, history(ben), ada.name)["by"] == ada.name


def test_an_ending_beats_a_provisional_claim(ada, ben, end):
    end(ada), ben.write(tasks.claim, "db")
    exchange(ada, ben)
    assert correction(history(ada)) is None and not ada.entries()["db"].is_open


def test_an_ending_stands_if_it_knew_the_holder(ada, ben, end):
    ben.write(tasks.claim, "db")
    exchange(ada, ben)
    end(ada), ben.write(tasks.claim, "db", confirmed=True)
    exchange(ada, ben)
    assert correction(history(ada)) is None and not ada.entries()["db"].is_open


def test_a_purge_gives_way_to_nothing(ada, ben):
    ada.add("task", "db", "Schema")
    exchange(ada, ben)
    ada.write(reverting.purge, "db"), ben.write(tasks.claim, "db", confirmed=True)
    exchange(ada, ben)
    assert correction(history(ada)) is None


def test_a_correction_does_not_bring_back_a_claim_that_was_released_meanwhile(ada, ben):
    ada.add("task", "db", "Schema")
    exchange(ada, ben)
    ada.write(tasks.finish, "db"), ben.write(tasks.claim, "db", confirmed=True)
    exchange(ada, ben)
    correct(ada), ben.write(tasks.release, "db")
    exchange(ada, ben)
    correct(ada)
    assert ada.entries()["db"].status == "open" and correction(history(ada)) is None
