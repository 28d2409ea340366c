"""A first plan names people who have not joined yet."""

import json

import pytest

from hivemind_helper.dashboard import pages
from hivemind_helper.dashboard.address import Address
from hivemind_helper.plan.member import people_called
from tests.exchange import exchange
from tests.importing.plans import bead, bring, json_lines
from tests.team import git, long_ago, sync

UNCLEAR = "could be dave-kim or dave-lee"


def joined(team, name, *others):
    member = team.join(name)
    member.run("note", "Hello")
    exchange(member, *others)
    return member


@pytest.fixture
def first_plan(alice):
    alice.add("task", "schema", "User table")
    assert "becomes theirs" in alice.run("add", "task", "charts", "Draw the charts", "--to", "Dave").stderr
    alice.run("add", "question", "host", "Which host?", "--to", "Dave")
    alice.sync()


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("dave", ["dave-a-lee", "dave-kim"]),
        ("lee", ["lee"]),
        ("dave-lee", ["dave-a-lee"]),
        ("kim-dave", ["dave-kim"]),
        ("davekim", ["dave-kim"]),
        ("jose", ["josé-garcía"]),
        ("dav", []),
        ("lee-chan", []),
    ],
)
def test_who_is_meant_by_a_name(name, meant):
    assert people_called(name, ["dave-a-lee", "dave-kim", "josé-garcía", "lee"]) == meant


@pytest.mark.slow
def test_what_was_written_for_dave_is_his_from_his_first_look(first_plan, team, alice):
    dave = team.join("Dave Lee")
    dave.sync()
    briefing = dave.agent().start()
    assert "Draw the charts (for you)" in briefing and f"Which host? (from {alice.name}, for you)" in briefing
    assert "<b>you</b>" in pages.page(dave.hive(), Address())
    assert "`charts` is ready" in dave.run("wait", "--timeout", "0").stdout
    assert dave.run("claim").stdout == "Claimed task `charts`: Draw the charts (for dave-lee)\n"
    exchange(dave, alice)
    assert alice.entries() == dave.entries() and alice.entries()["host"].to == "dave-lee"


def test_a_question_from_a_clone_that_has_not_met_him_reaches_his_agent(team, alice):
    alice.add("task", "schema", "User table")
    alice.sync()
    agent = joined(team, "Dave Lee").agent()
    agent.start(), agent.prompt()
    alice.run("add", "question", "host", "Which host?", "--to", "Dave")
    exchange(alice, agent.member)
    assert "❗ Question `host`" in agent.stop()


@pytest.mark.slow
def test_presence_alone_makes_him_known(first_plan, team, alice):
    dave = team.join("Dave Lee")
    dave.run("enable"), dave.sync(), dave.agent().start()
    sync(dave, alice)
    assert team.refs() == [f"refs/hivemind/{alice.name}"] and alice.entries()["charts"].to == "dave-lee"


@pytest.mark.slow
def test_a_name_that_two_people_have_is_neithers_until_someone_says(first_plan, team, alice):
    lee = joined(team, "Dave Lee", alice)
    kim = joined(team, "Dave Kim", alice, lee)
    assert alice.entries() == lee.entries() == kim.entries()
    assert lee.run("claim").stdout.startswith("Claimed task `schema`")
    assert f"`charts` is for dave, who {UNCLEAR}" in kim.run("claim", code=1).stderr
    assert "for you" not in (briefing := kim.agent().start()) and briefing.count(UNCLEAR) >= 2
    for shown in (alice.run("plan").stdout, alice.run("show", "host").stdout, pages.page(alice.hive(), Address())):
        assert UNCLEAR in " ".join(shown.split())
    alice.run("add", "task", "charts", "Draw the charts", "--to", "Dave Kim")
    exchange(alice, kim)
    assert kim.run("claim").stdout.startswith("Claimed task `charts`")


@pytest.mark.slow
def test_whom_a_task_was_for_is_no_longer_unclear_once_it_is_claimed(team, alice):
    alice.add("task", "charts", "Draw the charts", to="dave")
    joined(team, "Dave Lee"), joined(team, "Dave Kim", alice)
    assert "Unclear name" in pages.page(alice.hive(), Address())
    alice.run("claim", "charts")
    assert "Unclear name" not in pages.page(alice.hive(), Address())
    assert "Add it again" not in alice.agent().start()


@pytest.mark.slow
def test_a_member_who_left_keeps_their_name(team, alice):
    with long_ago():
        gone = team.join("Dave")
        gone.run("add", "task", "charts", "Draw the charts", "--to", "Dave")
        gone.sync()
    alice.take_part().sync()
    assert gone.name not in git(team.origin, "for-each-ref")
    assert joined(team, "Dave Lee").entries()["charts"].to == "dave"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["beads", "json", "printed"])
def test_what_was_imported_for_dave_is_his_and_a_second_import_changes_nothing(team, alice, source):
    content = {
        "beads": json_lines(
            bead("a", "Axes", status="in_progress", assignee="Dave"), bead("b", "Bars", assignee="Dave")
        ),
        "json": json.dumps(
            [
                {"kind": "task", "key": "a", "text": "Axes", "owner": "Dave"},
                {"kind": "task", "key": "b", "text": "Bars", "to": "Dave"},
            ]
        ),
        "printed": "### Tasks (hivemind)\n\n- [ ] `a`: Axes\n  - held by `dave`\n- [ ] `b`: Bars\n  - for `dave`\n",
    }[source]
    bring(alice, content, "plan.txt")
    alice.sync()
    dave = joined(team, "Dave Lee", alice)
    again = bring(alice, content, "plan.txt")
    assert "2 unchanged" in again.stdout and again.stderr == ""
    assert dave.run("claim").stdout.startswith("Claimed task `b`")
    assert "Taken over" not in dave.run("claim", "a").stdout
    assert f"{dave.name} claimed it" in dave.run("show", "a").stdout


def test_an_imported_holder_whose_first_write_is_the_claim_takes_nothing_over(team, alice):
    bring(alice, json_lines(bead("a", "Axes", status="in_progress", assignee="Dave")), "issues.jsonl")
    alice.sync()
    agent = alice.agent()
    agent.start()
    team.join("Dave Lee").run("claim", "a")
    alice.sync()
    assert "started task `a`" in agent.prompt()


@pytest.mark.slow
def test_an_imported_holder_that_two_people_could_be_is_named_as_such(team, alice):
    bring(alice, json_lines(bead("a", "Axes", status="in_progress", assignee="Dave")), "issues.jsonl")
    lee = joined(team, "Dave Lee", alice)
    joined(team, "Dave Kim", alice, lee)
    assert f"held by dave, who {UNCLEAR}" in lee.run("claim", "a", code=1).stderr
    assert UNCLEAR in lee.agent().start()
    lee.run("claim", "a", "--take-over")
    assert UNCLEAR not in lee.agent("s2").start()
