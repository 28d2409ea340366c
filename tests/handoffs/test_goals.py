"""Which tasks a goal leaves over, though they name none."""

import json

import pytest

from hivemind_helper.dashboard import pages
from hivemind_helper.dashboard.actions import Submission, goals_version, perform
from hivemind_helper.dashboard.address import Address
from hivemind_helper.plan import editing
from tests.exchange import exchange


def left_over(member):
    return [entry["key"] for entry in member.json("plan")["entries"] if entry["left_over"]]


@pytest.mark.parametrize("ending", ["retired", "tidied away", "outvoted"])
def test_a_task_that_is_older_than_its_goal_goes_with_it(alice, ending):
    alice.add("task", "cart", "Shopping cart")
    alice.add("goal", "shop", "Ship the shop")
    if ending == "outvoted":
        alice.add("goal", "blog", "Ship a blog", competes="shop")
        said = alice.run("retire", "shop", "--reason", "We chose the blog").stdout
    else:
        alice.write(editing.retire, "shop", "Over", source="person" if ending == "retired" else "tidy")
        assert left_over(alice) == []
        said = alice.run("add", "goal", "blog", "Ship a blog").stdout
    assert "- task `cart`" in said and "left over from goal `shop`" in alice.run("claim", code=1).stderr


def test_an_older_task_stays_when_a_later_rival_loses(alice):
    alice.add("task", "cart", "Shopping cart")
    alice.add("goal", "shop", "Ship the shop")
    alice.add("goal", "blog", "Ship a blog", competes="shop")
    alice.run("retire", "blog", "--reason", "We chose the shop")
    assert left_over(alice) == []


def test_an_older_task_that_arrives_after_the_replacement_is_left_over(alice, bob):
    bob.add("task", "cart", "Shopping cart")
    bob.run("claim", "cart")
    agent = bob.agent()
    agent.start()
    alice.add("goal", "shop", "Ship the shop")
    alice.add("goal", "blog", "Ship a blog", replaces=["shop"])
    exchange(alice, bob)
    assert left_over(alice) == ["cart"] and "planned for goal `shop`" in agent.step()


def test_a_task_added_between_two_goals_is_for_the_second(alice):
    alice.add("goal", "shop", "Ship the shop")
    alice.run("retire", "shop", "--reason", "Shipped")
    alice.add("task", "posts", "Write posts")
    alice.add("goal", "blog", "Ship a blog")
    assert left_over(alice) == []
    assert "- task `posts`" in alice.run("add", "goal", "wiki", "Ship a wiki", "--replaces", "blog").stdout


def test_an_older_task_belongs_to_the_goal_of_its_area(alice):
    alice.add("task", "header", "New header", area="web"), alice.add("task", "licence", "Pick a licence")
    alice.add("goal", "launch", "Launch in May"), alice.add("goal", "redesign", "Redesign the site", area="web")
    alice.add("goal", "delay", "Launch in June", replaces=["launch"])
    assert left_over(alice) == ["licence"]


@pytest.fixture
def rivals(team, alice, bob):
    """Each has proposed a goal, and Carol none. Each has added a task since."""
    carol = team.join("Carol")
    alice.add("goal", "shop", "Ship the shop")
    exchange(alice, bob)
    bob.add("goal", "blog", "Ship a blog", competes="shop")
    exchange(bob, alice, carol)
    alice.add("task", "cart", "Shopping cart"), bob.add("task", "posts", "Write posts")
    carol.add("task", "logo", "Draw a logo")
    exchange(carol, bob, alice)
    assert left_over(alice) == []


def test_a_losing_goal_leaves_its_proposers_tasks_and_asks_about_the_rest(rivals, alice):
    said = alice.run("retire", "blog", "--reason", "We chose the shop").stdout
    assert "`posts`" in said and "`logo`" in said and left_over(alice) == ["posts", "logo"]
    doubt = "may have been planned for"
    assert " ".join(alice.run("plan").stdout.split()).count(doubt) == 1 and doubt in pages.page(alice.hive(), Address())
    alice.run("keep", "logo")
    assert left_over(alice) == ["posts"]
    alice.run("undo", "logo")
    assert left_over(alice) == ["posts", "logo"]
    alice.run("undo", "blog")
    assert left_over(alice) == []


@pytest.mark.slow
def test_the_winners_tasks_go_with_it_in_turn(rivals, alice):
    alice.run("retire", "blog", "--reason", "We chose the shop")
    assert "- task `cart`" in alice.run("add", "goal", "wiki", "Ship a wiki", "--replaces", "shop").stdout


@pytest.mark.slow
@pytest.mark.parametrize("keeping", [("keep", "logo"), ("add", "task", "logo", "Draw a logo")])
def test_a_task_can_be_kept_while_goals_still_compete(rivals, alice, keeping):
    alice.add("goal", "wiki", "Ship a wiki", competes="shop")
    alice.run("retire", "blog", "--reason", "No")
    assert "Kept task `logo`" in alice.run(*keeping).stdout and left_over(alice) == ["posts"]


@pytest.mark.slow
def test_keeping_a_goal_in_the_dashboard_names_what_is_left_and_is_undone_as_one(rivals, alice):
    alice.add("goal", "wiki", "Ship a wiki", competes="shop")
    goals = [entry for entry in alice.entries().values() if entry.kind == "goal"]
    said = perform(alice.hive(), Submission(action="keep-goal", kind="goal", key="shop", version=goals_version(goals)))
    assert "Left over, until kept or retired: `posts`, `logo`." in said
    alice.run("undo", "wiki")
    assert all(entry.is_open for entry in alice.entries().values())


def test_a_copy_of_a_plan_leaves_over_no_task_of_its_open_goal(alice, bob):
    alice.add("goal", "shop", "Ship the shop")
    alice.add("goal", "blog", "Ship a blog", replaces=["shop"])
    alice.add("task", "posts", "Write posts")
    bob.run("import", "-", stdin=json.dumps(alice.json("plan", "--all")))
    assert left_over(bob) == []
