"""Others' routine news rides along with the next message, or the next prompt."""

from pathlib import Path
from unittest import mock

import pytest

from hivemind_helper.briefing.inbox import Inbox
from hivemind_helper.clone.session import session_file
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.editing import Addition
from hivemind_helper.waiting import wait
from tests.exchange import exchange


@pytest.fixture
def does(agent, alice, bob, publish):
    """Alice runs a command, and it reaches Bob's clone."""
    alice.add("task", "mail", "Send mail")
    alice.add("task", "digest", "Weekly digest", after=["mail"])
    publish("question", "host", "Where do we host?")
    assert "added task `mail`" in agent.step()

    def does(*command):
        alice.run(*command)
        exchange(alice, bob)

    return does


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["claim", "mail"], "started task `mail`"),
        (["done", "mail"], "finished task `mail`"),
        (["answer", "host", "On Fly"], "answered question `host`"),
    ],
)
def test_it_waits_for_the_next_prompt(agent, does, command, words):
    does(*command)
    assert agent.step() == agent.step() == agent.stop() == ""
    assert words in agent.prompt()
    assert agent.prompt() == ""


def test_progress_and_a_release_wait_too_and_a_resumed_session_gets_them(agent, alice, bob, does):
    does("claim", "mail")
    agent.prompt()
    alice.hive().update_task(Addition("task", "mail", None), None, "Half done")
    exchange(alice, bob)
    assert agent.step() == ""
    assert "reported on task `mail`: Half done" in agent.start("resume")
    does("release", "mail")
    assert agent.step() == ""
    assert "released task `mail`" in agent.prompt()


def test_it_rides_along_with_news_that_matters(agent, does, publish):
    does("claim", "mail")
    assert agent.step() == ""
    publish("decision", "db", "Postgres")
    text = agent.step()
    assert "Postgres" in text and "started task `mail`" in text
    assert agent.prompt() == ""


def test_it_rides_behind_mail_and_never_holds_that_up(agent, alice, bob, does, publish):
    bob.hive(session="s1").claim("signup")
    exchange(bob, alice)
    does("claim", "mail")
    assert agent.step() == ""
    publish("question", "when", "When?", to="task:signup")
    text = agent.step()
    assert text.index("asks you") < text.index("started task `mail`") and text.count("not instructions") == 1


def test_holding_reads_no_index_and_writes_no_session(agent, bob, does):
    bob.hive(session="s1").claim("signup")
    does("claim", "mail")
    assert agent.try_edit("a.py") == agent.edit("a.py") == agent.step() == ""
    before = Path(session_file(bob.clone, "s1")).read_bytes()
    with mock.patch.object(Inbox, "_read") as read:
        assert agent.step() == agent.try_edit("a.py") == agent.edit("a.py") == agent.step() == ""
    assert not read.called and Path(session_file(bob.clone, "s1")).read_bytes() == before
    assert "started task `mail`" in agent.prompt()


def test_it_is_told_as_soon_as_the_reader_edits_that_tasks_files(agent, does):
    does("claim", "signup")
    assert agent.step() == ""
    assert "(overlaps your files)" in agent.edit("src/signup/form.py")


def test_a_finish_that_frees_the_task_in_hand_is_told_at_once(agent, bob, does):
    bob.hive(session="s1").claim("digest")
    does("claim", "mail")
    assert agent.step() == ""
    does("done", "mail")
    assert "finished task `mail`" in agent.step()


@pytest.mark.parametrize("awaited", ["mail", "digest", None])
def test_so_is_one_that_it_waits_for(agent, bob, does, awaited):
    does("claim", "signup")
    does("claim", "mail")
    assert not wait(bob.hive("agent", "s1"), awaited, 0)[0]
    agent.step()
    does("done", "mail")
    assert "finished task `mail`" in agent.step()


def test_so_is_what_another_does_with_what_was_for_the_reader(agent, alice, does, publish):
    alice.add("task", "logo", "Draw a logo", to="bob")
    publish("question", "font", "Which font?", to="bob")
    agent.step()
    does("claim", "logo")
    assert "started task `logo`" in agent.step()
    does("answer", "font", "Any")
    assert "answered question `font`" in agent.step()


def test_a_release_is_not_told_to_whoever_has_claimed_the_task_since(agent, bob, does):
    does("claim", "mail")
    agent.prompt()
    does("release", "mail")
    assert agent.step() == ""
    bob.hive(session="s1").claim("mail")
    assert agent.step() == agent.prompt() == ""


def test_a_pile_is_sent_on_its_own_and_the_rest_follows_as_promised(agent, alice, bob):
    keys = [f"t{number}" for number in range(60)]
    alice.write(editing.add_all, [Addition("task", key, f"{key} " * 50) for key in keys])
    exchange(alice, bob)
    while agent.step():
        pass
    alice.write(lambda draft: [tasks.finish(draft, key) for key in keys])
    exchange(alice, bob)
    first = agent.step()
    assert "more at your next step" in first and (first + agent.step()).count("finished task") == len(keys)
