"""Mornings after on a team that uses branches, in the real Claude Code and the real Codex."""

import pytest

from tests.code import ADAPTED, RENAMED, USES_IT, branch, commit, pull, rename_full_name, start_project, write
from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.team import sync

pytestmark = pytest.mark.slow

STOPPED = "This edit was not made"


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


@pytest.fixture(params=[RealClaude, RealCodex])
def agent_with_tools(request, host, bob, tmp_path):
    """Bob's, on a branch that has used `full_name` since yesterday."""
    branch(bob, "feat/greet", {"greet.py": USES_IT})
    bob.sync()
    with wired(request.param, bob, tmp_path) as agent:
        yield agent


@pytest.fixture
def agent(agent_with_tools):
    agent_with_tools.remove_server()
    return agent_with_tools


def meanwhile(action, reply):
    """A model step during which something happens."""
    return lambda _: (action(), reply)[1]


def news(run):
    """What each request holds that the one before it did not."""
    texts = ["", *(request.text for request in run.requests)]
    known = [set(text.splitlines()) for text in texts]
    return [
        "\n".join(line for line in text.splitlines() if line not in old)
        for old, text in zip(known, texts[1:], strict=False)
    ]


def test_a_spike_stops_no_edit_and_is_withdrawn_with_its_branch(agent, host, alice, bob):
    def spike():
        rename_full_name(alice, "spike")
        sync(alice, bob)

    def dropped():
        host.delete("spike")
        bob.sync()

    edit = agent.write("hello.py", "print(user.full_name)")
    _, after_the_edit, after_the_deletion = news(
        agent.run([meanwhile(spike, edit), meanwhile(dropped, agent.shell("true"))])
    )
    assert (bob.path / "hello.py").exists() and "This checkout still has the old shape" in after_the_edit
    assert "the old shape stands: id, full_name, email" in after_the_deletion
    (next_morning,) = news(agent.run([]))
    assert "`User`: id, full_name, email [abandoned]" in next_morning and "BREAKING alice" not in next_morning


def test_a_rename_that_nobody_published_is_told_at_the_next_step(agent, alice, bob):
    def renamed():
        write(alice, {"models.py": RENAMED})
        sync(alice, bob)

    _, told = news(agent.run([meanwhile(renamed, agent.shell("true"))]))
    assert "renamed `User.full_name` to `User.display_name`" in told and "you use it: greet.py:2" in told


def test_a_rebase_that_brings_a_break_in_is_told_at_the_next_step_and_so_is_its_revert(agent, host, alice, bob):
    rename_full_name(alice)
    alice.sync()
    host.merge("feat/names")
    bob.sync()

    def adapted_and_then_reverted():
        commit(bob, {"greet.py": ADAPTED})
        host.revert()
        bob.sync()

    # Codex's sandbox keeps its shell from writing to .git, so there the user rebases.
    rebase = agent.shell("git pull --rebase origin main")
    step = rebase if agent.name == "claude" else meanwhile(lambda: pull(bob), agent.shell("true"))
    start, rebased, reverted = news(agent.run([step, meanwhile(adapted_and_then_reverted, agent.shell("true"))]))
    assert "Pull the default branch" in start and "greet.py:2" in start
    assert "[merged; in your checkout]" in rebased and "Adapt these lines now." in rebased
    assert "Withdrawn" in reverted and "check: greet.py:2" in reverted


def test_a_task_that_is_done_with_nothing_committed_makes_nothing_ready(agent_with_tools, alice, bob):
    agent = agent_with_tools
    bob.add("task", "model", "Invite model")
    bob.add("task", "api", "Invite endpoint", after=["model"])
    bob.run("claim", "model")
    steps = agent.write("invite.py", "class Invite: ..."), agent.call("task_update", key="model", status="done")
    said = agent.run(agent.once_tools_are_there(*steps)).requests[-1].text
    assert "Its code is uncommitted (invite.py)" in said and "Now ready" not in said
    sync(bob, alice)
    assert "has not pushed it" in alice.run("claim", code=1).stderr


def test_the_old_name_in_a_new_file_is_stopped_and_then_named_before_the_agent_finishes(agent, host, alice, bob):
    rename_full_name(alice)
    alice.sync()
    host.merge("feat/names")
    write(bob, {"greet.py": ADAPTED})
    commit(bob)
    pull(bob)
    bob.sync()
    edit = agent.write("card.py", "title = user.full_name")

    def insists(_):
        assert not (bob.path / "card.py").exists()
        return edit

    told = news(agent.run([edit, insists, meanwhile(lambda: commit(bob), "Finished."), "Finished."]))
    assert len(told) == 4 and STOPPED in told[1] and STOPPED not in told[2]
    assert "Before you finish" in told[3] and "card.py:1" in told[3]
