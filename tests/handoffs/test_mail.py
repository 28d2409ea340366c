"""No turn ends on unread mail, and a question can be for a task."""

import pytest

from hivemind_helper import waiting
from hivemind_helper.plan.text import FRAMING
from tests.exchange import exchange


@pytest.fixture
def holding(agent, alice, bob):
    alice.add("task", "signup", "Signup form")
    exchange(alice, bob)
    bob.hive("agent", "s1").claim("signup")
    bob.add("question", "host", "Which host?", source="agent", session="s1")
    exchange(bob, alice)
    agent.step()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["answer", "host", "Fly, in Paris"], "An answer to your question `host` (Which host?): Fly, in Paris"),
        (["add", "question", "db", "Which database?", "--to", "bob"], "Question `db`: Which database?"),
        (["add", "question", "db", "Which database?", "--to", "signup"], "holder of task `signup`, question `db`"),
        (["claim", "signup", "--take-over"], "You lost your claim on task `signup`"),
    ],
)
def test_unread_mail_gets_one_more_turn_and_is_told_once(holding, agent, alice, bob, command, words):
    alice.run(*command)
    exchange(alice, bob)
    reason = agent.stop()
    assert reason.startswith("[hivemind] Before you finish") and words in reason
    alice.run("add", "question", "more", "And this?", "--to", "bob")
    exchange(alice, bob)
    assert agent.stop() == ""
    news = agent.prompt()
    assert "And this?" in news and "`signup`" not in news and "`db`" not in news and "Paris" not in news
    assert agent.stop() == ""


def test_other_news_lets_a_turn_end(holding, agent, alice, bob):
    bob.add("question", "other", "Asked elsewhere", source="agent", session="s2")
    exchange(bob, alice)
    alice.run("answer", "other", "Yes")
    alice.add("question", "team", "For anyone")
    alice.add("question", "guess", "Only inferred", source="inferred", to="bob")
    alice.add("task", "docs", "Write the docs", to="bob")
    exchange(alice, bob)
    assert agent.stop() == ""


@pytest.mark.slow
def test_mail_that_was_read_or_switched_off_lets_a_turn_end(holding, agent, alice, bob):
    alice.run("answer", "host", "Fly")
    exchange(alice, bob)
    assert waiting.wait(bob.hive("agent", "s1"), "host", 0) == (
        True,
        ["The question `host` is answered.", "> Answer: Fly", FRAMING],
    )
    assert agent.step() == agent.stop() == ""
    bob.run("config", "set", "turn_end_check", "false")
    alice.add("question", "db", "Which database?", to="bob")
    exchange(alice, bob)
    assert agent.stop() == ""


def test_a_question_for_a_task_follows_it_from_holder_to_holder(planning, team, alice, bob):
    alice.git("worktree", "add", "--quiet", "../second")
    sibling = team.adopt(team.folder / "second")
    asker, next_door, bobs = alice.agent("a"), sibling.agent("b"), bob.agent("c")
    alice.add("task", "signup", "Signup form")
    for agent in (asker, next_door, bobs):
        agent.start()
    assert "(for task `signup`)" in alice.run("add", "question", "q", "Which fields?", "--to", "task:signup").stdout
    assert "for task `signup`" in (news := next_door.step()) and "asks you" not in news
    sibling.run("claim", "signup")
    assert next_door.step().count("Which fields?") == 1 and next_door.step() == ""
    assert "asks you" not in asker.step()
    exchange(alice, bob)
    bob.run("claim", "signup", "--take-over")
    assert "asks you, as the holder of task `signup`, question `q`" in bobs.step()
    assert "asks you, as the holder" in bob.agent("later").start()


def test_a_person_wins_over_a_task_of_the_same_name_and_a_bad_address_is_refused(planning, alice, bob):
    bob.add("task", "bob", "A task with his name")
    exchange(bob, alice)
    alice.run("add", "question", "q", "Which?", "--to", "bob")
    assert (alice.entries()["q"].to, alice.entries()["q"].task) == ("bob", None)
    alice.run("add", "question", "q", "Which?", "--to", "task:bob")
    assert (alice.entries()["q"].to, alice.entries()["q"].task) == (None, "bob")
    assert "no task `nope`" in alice.run("add", "question", "r", "Which?", "--to", "task:nope", code=1).stderr
    assert "Only a question" in alice.run("add", "task", "t", "T", "--to", "task:bob", code=1).stderr


@pytest.mark.slow
def test_a_question_for_a_finished_task_goes_to_whoever_did_it(holding, alice, bob):
    bob.run("done", "signup")
    exchange(bob, alice)
    assert "(for bob)" in alice.run("add", "question", "q", "Which fields?", "--to", "signup").stdout


def test_a_session_that_moves_to_the_holding_worktree_gets_its_mail(planning, team, alice):
    alice.git("worktree", "add", "--quiet", "../second")
    sibling, agent = team.adopt(team.folder / "second"), alice.agent()
    alice.add("task", "signup", "Signup form")
    sibling.run("claim", "signup")
    agent.start()
    alice.run("add", "question", "q", "Which fields?", "--to", "signup")
    assert "asks you" not in agent.step()
    assert "asks you, as the holder" in sibling.agent().stop()
