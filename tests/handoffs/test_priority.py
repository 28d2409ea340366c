"""A task's priority, from where it is set to the claim that goes by it."""

import subprocess

import pytest

from tests.exchange import exchange
from tests.importing.plans import bead, bring, field, json_lines
from tests.importing.test_beads import claims
from tests.rigs.tools import require


def test_a_claim_takes_its_own_tasks_first_and_then_the_more_urgent(alice, bob):
    bob.run("config", "set", "area", "web")
    for key, text, *options in [
        ("minor", "Repaint", "--priority=3", "--area=web"),
        ("plain", "Invoices"),
        ("usual", "Search", "--priority=2"),
        ("urgent", "Stop the leak", "--priority=P0", "--area=api"),
        ("his-minor", "Photos", "--priority=4", "--to=bob"),
        ("his-high", "Maps", "--priority=1", "--to=bob"),
        ("hers", "Taxes", "--priority=0", "--to=alice"),
        ("blocked", "Announce", "--priority=0", "--after=minor"),
    ]:
        alice.run("add", "task", key, text, *options)
    exchange(alice, bob)
    order = ["his-high", "his-minor", "urgent", "plain", "usual", "minor"]
    briefing = bob.agent().start().partition("Open tasks:\n")[2]
    assert [line.split("`")[1] for line in briefing.splitlines()[:6]] == order
    assert "Stop the leak (priority 0: urgent" in briefing and "priority 2" not in briefing
    assert claims(bob) == order


def test_it_is_told_kept_by_other_edits_undone_and_taken_away(agent, alice, bob):
    def priority():
        return alice.json("show", "leak")["priority"]

    alice.run("add", "task", "leak", "Stop the leak")
    exchange(alice, bob)
    agent.prompt()
    alice.run("add", "task", "leak", "Stop the leak", "--priority", "0")
    exchange(alice, bob)
    assert "updated task `leak`: Stop the leak (priority 0: urgent)" in agent.prompt()
    bob.run("add", "task", "leak", "Stop the leak in the roof")
    alice.run("add", "task", "leak", "Stop the leak", "--priority", "1")
    alice.run("undo", "leak")
    exchange(bob, alice)
    assert (priority(), alice.entries()["leak"].text) == (0, "Stop the leak in the roof")
    alice.run("add", "task", "leak", "Stop the leak in the roof", "--priority", "")
    assert priority() is None


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [*(("task", value, "from 0 to 4") for value in ("5", "-1", "1.5", "high", "P")), ("goal", "0", "is for a task")],
)
def test_a_bad_one_is_refused(alice, kind, value, words):
    assert words in alice.run("add", kind, "leak", "Stop the leak", f"--priority={value}", code=1).stderr
    assert not alice.entries()


@pytest.mark.parametrize("form", ["--json", "--markdown"])
def test_a_printed_plan_carries_it(alice, bob, form):
    alice.run("add", "task", "leak", "Stop the leak", "--priority=0")
    alice.run("add", "task", "paint", "Repaint")
    bob.run("import", "-", stdin=alice.run("plan", form).stdout)
    assert field(bob, "priority") == {"leak": 0, "paint": None}


def test_a_second_import_updates_it_unless_a_teammate_has(alice):
    def import_with(**priority):
        return bring(alice, json_lines(bead("a", "Axes", **priority), bead("b", "Bars", **priority)), "export.jsonl")

    import_with()
    import_with(priority=3)
    alice.run("add", "task", "b", "Bars", "--priority=1")
    assert "so the plan's stays: priority of b" in import_with(priority=0).stderr
    assert field(alice, "priority") == {"a": 0, "b": 1}
    import_with()
    assert field(alice, "priority") == {"a": None, "b": 1}


@pytest.mark.slow
def test_the_real_backlog_md_sets_it(alice):
    def backlog(*arguments):
        subprocess.run([require("backlog"), *arguments], cwd=alice.path, check=True, capture_output=True, timeout=120)

    backlog("init", "Kiln", "--defaults", "--integration-mode", "none")
    backlog("task", "create", "Repaint", "--priority", "low")
    backlog("task", "create", "Invoices")
    backlog("task", "create", "Stop the leak", "--priority", "high")
    backlog("task", "create", "Find the hole", "--parent", "3")
    alice.run("import", "backlog")
    assert [entry["priority"] for entry in alice.json("plan")["entries"]] == [3, None, 1, 1]
    assert claims(alice) == ["TASK-3.1", "TASK-2", "TASK-1"]
