"""What is written without sight of a confirmed claim does not end it."""

import json

import pytest

from hivemind_helper.clone import helper
from hivemind_helper.dashboard import pages
from hivemind_helper.dashboard.address import Address
from hivemind_helper.errors import Refusal
from hivemind_helper.plan import tasks
from hivemind_helper.sync import claims, reconcile
from tests import scenes
from tests.code import INVITE, branch, start_project
from tests.rigs.loopback import wait_for
from tests.team import offline, sync

GAVE_WAY = "Your finish of task `db` gave way"
team, parsers_in_process = scenes.team, scenes.parsers_in_process


@pytest.fixture(autouse=True)
def planned(team, alice, bob, monkeypatch):
    def plan_two_tasks():
        alice.add("task", "db", "Schema")
        alice.add("task", "ui", "Pages", after=["db"])
        sync(alice, bob)

    team.play(plan_two_tasks)
    monkeypatch.setattr(claims, "_RECENT_SECONDS", 3600)  # A claim then pushes before it looks, as in a new scene.


@pytest.fixture
def without_daemons(live, monkeypatch):
    """Each command fetches and sends for itself."""
    monkeypatch.setattr(helper, "start_daemon", lambda *_, **__: None)


def held(*members):
    found = {(task.status, task.owner, task.confirmed) for task in (each.entries()["db"] for each in members)}
    assert len(found) == 1
    return found.pop()


def push_unseeing(member):
    syncer = member.hive().syncer(60)
    with syncer.locked(patience=0):
        syncer.push()


@pytest.mark.parametrize("bobs_claim", ["none", "provisional", "taken over"])
@pytest.mark.slow
def test_an_offline_finish_gives_way_and_only_the_finisher_is_told(team, alice, bob, bobs_claim):
    carol = team.join("Carol")
    if bobs_claim == "taken over":
        bob.run("claim", "db")
    sync(bob, alice, carol)
    finisher, holder, bystander = agents = [member.agent() for member in (bob, alice, carol)]
    for agent in agents:
        agent.start()
    reconnect = offline(bob)
    if bobs_claim == "provisional":
        bob.run("claim", "db")
    assert "they keep it" in bob.run("done", "db").stderr
    alice.run("claim", "db", "--take-over")
    holder.step()
    reconnect()
    assert f"{GAVE_WAY}: {alice.name} holds it" in bob.run("sync").stderr
    assert bob.run("sync").stderr == ""
    sync(alice, carol, bob)
    assert held(alice, bob, carol) == ("doing", alice.name, True)
    assert (news := finisher.step()).count("`db`") == 1 and GAVE_WAY in news
    assert finisher.step() == holder.step() == ""
    assert (news := bystander.prompt()).count("`db`") == 1 and f"- {alice.name} " in news
    assert "held or blocked" in carol.run("claim", code=1).stderr
    assert f"{bob.name} gave way on it" in carol.run("show", "db").stdout
    assert "Finish gave way" in pages.page(bob.hive(), Address())
    assert "Finished" in alice.run("done", "db").stdout


@pytest.mark.parametrize(
    "ending", [["retire", "db", "--reason", "Not needed"], ["undo", "db"]], ids=lambda words: words[0]
)
@pytest.mark.parametrize("is_sent_unseeing", [False, True])
@pytest.mark.slow
def test_an_offline_retirement_gives_way_too(alice, bob, ending, is_sent_unseeing):
    bob.run("retire", "ui", "--reason", "So that `db` can be undone")
    sync(bob, alice)
    retirer, holder = agents = bob.agent(), alice.agent()
    for agent in agents:
        agent.start()
    bob.run(*ending)
    alice.run("claim", "db")
    holder.step()
    if is_sent_unseeing:
        push_unseeing(bob)
        alice.sync()
    assert f"Your retirement of task `db` gave way: {alice.name} holds it" in bob.run("sync").stderr
    sync(alice, bob)
    assert held(alice, bob) == ("doing", alice.name, True) and alice.entries()["db"].progress is None
    assert (news := retirer.step()).count("`db`") == 1 and "gave way" in news
    assert "you were working on it" not in holder.step()
    assert "Retirement gave way" in pages.page(bob.hive(), Address())
    assert "they keep it" in bob.run("retire", "db", "--reason", "We agreed").stderr
    sync(bob, alice, bob)
    assert held(alice, bob)[0] == "retired"


def test_a_claim_that_comes_after_a_retirement_does_not_undo_it(alice, bob):
    bob.run("retire", "db", "--reason", "Not needed")
    bob.sync()
    with pytest.raises(Refusal, match="is retired"):
        alice.hive().claim("db")
    assert "claimed" in alice.run("show", "db").stdout
    sync(alice, bob, alice)
    assert held(alice, bob)[:2] == ("retired", None)


def test_an_edit_that_beats_a_retirement_says_so(alice, bob):
    alice.run("retire", "db", "--reason", "Not needed")
    bob.add("task", "db", "Schema and indexes")
    sync(alice, bob, alice)
    for member in (alice, bob):
        assert member.entries()["db"].reason == f"still open, since an edit crossed its retirement by {alice.name}"


def test_a_person_is_told_once_that_their_offline_claim_lost(alice, bob):
    reconnect = offline(bob)
    bob.run("claim", "db")
    alice.run("claim", "db")
    reconnect()
    assert f"You lost your claim on task `db`: {alice.name} holds it now" in bob.run("sync").stderr
    assert bob.run("sync").stderr == ""


@pytest.mark.slow
def test_the_agent_that_finished_hears_before_its_turn_ends_and_can_follow_the_advice(alice, bob):
    agent = bob.agent()
    agent.start(), agent.prompt()
    bob.hive("agent", "s1").finish("db")
    agent.step()
    alice.run("claim", "db")
    bob.hive("agent", "s1").sync()
    assert GAVE_WAY in agent.stop()
    assert "only settled" in bob.run("undo", "db", code=1).stderr
    bob.run("done", "db")
    sync(bob, alice)
    assert held(alice, bob)[0] == "done" and GAVE_WAY not in bob.run("sync").stderr + agent.step()


def test_a_finish_that_reaches_the_remote_unchecked_is_put_right_by_the_holder(alice, bob):
    agent = alice.agent()
    alice.run("claim", "db")
    agent.start()
    bob.run("done", "db")
    push_unseeing(bob)
    alice.sync()
    assert held(alice) == ("doing", alice.name, True) and agent.step() == ""
    assert GAVE_WAY in bob.run("sync").stderr


def test_a_finish_that_was_sent_gives_way_to_an_absent_holder_once_it_cannot_have_come_first(alice, bob, monkeypatch):
    alice.run("claim", "db")
    bob.run("done", "db")
    push_unseeing(bob)
    monkeypatch.setattr(reconcile, "_YIELD_SECONDS", 3600)
    bob.sync()
    assert held(bob)[0] == "done"
    monkeypatch.setattr(reconcile, "_YIELD_SECONDS", 0)
    assert GAVE_WAY in bob.run("sync").stderr


@pytest.mark.slow
def test_a_command_looks_before_it_sends_what_was_finished_offline(without_daemons, team, alice, bob):
    away = team.origin.rename(team.folder / "away")
    assert "they keep it" in bob.run("done", "db").stderr
    away.rename(team.origin)
    alice.run("claim", "db")
    bob.hive().send_before_leaving()
    carol = team.join("Carol")
    assert carol.json("show", "db")["owner"] == alice.name
    assert GAVE_WAY in bob.run("plan").stderr


@pytest.mark.slow
def test_the_daemon_gives_way_by_itself_and_tells_the_agent(live, team, alice, bob):
    agent = bob.agent()
    agent.start()
    reconnect = offline(bob)
    wait_for(lambda: bob.run("plan").stderr, "the daemon to notice that it is offline")
    bob.run("done", "db")
    alice.run("claim", "db")
    reconnect()
    wait_for(lambda: GAVE_WAY in agent.step(), "the news")
    wait_for(lambda: "gave way" in alice.run("show", "db").stdout, "the holder's clone to get it")
    assert held(alice, bob) == ("doing", alice.name, True)


@pytest.mark.slow
def test_a_finish_by_an_import_gives_way_too(alice, bob):
    alice.run("claim", "db")
    bob.run("import", "-", stdin=json.dumps([{"kind": "task", "key": "db", "text": "Schema", "status": "done"}]))
    assert GAVE_WAY in bob.run("sync").stderr and held(bob) == ("doing", alice.name, True)


@pytest.mark.parametrize(("ending", "status"), [("release", "open"), ("done", "done")])
@pytest.mark.slow
def test_giving_way_does_not_undo_what_the_holder_has_done_since(alice, bob, ending, status):
    bob.run("done", "db")
    alice.run("claim", "db")
    bob.sync()
    alice.run(ending, "db")
    sync(alice, bob)
    assert held(alice, bob)[0] == status


@pytest.mark.parametrize("case", ["a provisional claim", "a claim that it saw", "a claim that was resumed"])
@pytest.mark.slow
def test_a_finish_still_ends(alice, bob, case):
    reconnect = offline(alice) if case == "a provisional claim" else lambda: None
    alice.run("claim", "db")
    reconnect()
    if case != "a provisional claim":
        sync(alice, bob)
    if case == "a claim that was resumed":
        alice.hive("agent", "later").claim("db")
    bob.run("done", "db")
    sync(bob, alice)
    assert held(alice, bob)[0] == "done"


@pytest.mark.slow
def test_a_finish_that_stood_is_not_reopened_by_rebuilding_the_index(alice, bob, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reconcile, "settle_crossings", lambda *_, **__: None)
        bob.run("done", "db")
        alice.run("claim", "db")
        sync(alice, bob)
    (bob.home / "index.db").unlink()
    bob.sync()
    assert held(bob)[0] == "done"


@pytest.mark.slow
def test_the_code_of_a_finish_that_gave_way_is_not_the_holders(team, alice, bob):
    start_project(team, alice, bob)
    branch(bob, "feat/db", {"invite.py": INVITE})
    bob.run("claim", "db")
    bob.run("done", "db")
    assert bob.entries()["db"].landing == "unmerged"
    alice.run("claim", "db", "--take-over")
    sync(bob, alice)
    alice.run("done", "db")
    assert alice.entries()["db"].landing is None


@pytest.mark.parametrize("command", ["release", "undo"])
@pytest.mark.slow
def test_giving_up_a_task_just_after_a_take_over_is_refused(without_daemons, alice, bob, monkeypatch, command):
    alice.run("claim", "db")
    bob.run("claim", "db", "--take-over")
    with monkeypatch.context() as patch:  # As if a daemon had just fetched.
        patch.setattr("hivemind_helper.hive.connection._FRESH_SECONDS", 3600)
        patch.setattr(helper, "daemon_pid", lambda _: 1)
        assert bob.name in alice.run(command, "db", code=1).stderr


@pytest.mark.slow
def test_a_release_that_cannot_ask_the_remote_says_so(alice, bob):
    alice.run("claim", "db")
    bob.run("claim", "db", "--take-over")
    assert "they keep it" in alice.run("release", "db").stderr
    sync(alice, bob)
    assert held(alice, bob) == ("doing", bob.name, True)


def test_a_release_names_the_other_worktree_that_held_the_task(team, alice):
    alice.git("worktree", "add", "--quiet", "../second")
    alice.run("claim", "db")
    team.adopt(team.folder / "second").run("claim", "db", "--take-over")
    assert "held by worktree second" in alice.write(tasks.release, "db").remarks[0]
