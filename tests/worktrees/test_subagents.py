"""Subagents with worktrees of their own, and sessions that go into one."""

import pytest

from tests.code import INVITE, RENAMED, USES_IT, commit, landing
from tests.team import ClaudeHooks, told
from tests.worktrees.desk import worktree

pytestmark = pytest.mark.slow
PARENT = {"CLAUDE_CODE_SESSION_ID": "s1"}


class Subagent(ClaudeHooks):
    def __init__(self, team, main, name):
        super().__init__(worktree(team, main, name, at=main.path / ".claude/worktrees" / name), "s1")
        self.member.env = PARENT
        self.briefing = told(self.reply("SubagentStart"))

    def reply(self, event, **fields):
        return super().reply(event, agent_id=self.member.path.name, **fields)


@pytest.fixture
def parent(alone):
    alone.env = PARENT
    agent = alone.agent("s1")
    agent.start()
    return agent


def test_its_parent_hears_at_once_that_it_has_finished(team, alone, parent):
    delegate = Subagent(team, alone, "invites")
    delegate.member.run("claim", "invites")
    assert parent.step() == ""
    commit(delegate.member, {"invite.py": INVITE})
    delegate.member.run("done", "invites")
    assert "worktree invites finished task `invites`" in parent.step()


def test_each_is_a_teammate_with_its_own_files_mail_and_presence(team, alone, parent):
    names, greet = (Subagent(team, alone, name) for name in ("names", "greet"))
    assert "You are worktree greet" in greet.briefing and "`invites`" in greet.briefing
    greet.edit("greet.py", USES_IT)
    names.edit("models.py", RENAMED)
    names.member.run("add", "question", "q", "Is it fine?", "--to", "greet")
    alone.sync()
    heard = greet.step()
    assert "worktree names renamed `User.full_name`" in heard and "worktree names asks you" in heard
    assert "Is it fine?" not in names.step() and "BREAKING" not in parent.step()
    live = {each["worktree"]: each["paths"] for each in alone.json("status")["live"]}
    assert live == {".": [], "names": ["models.py"], "greet": ["greet.py"]}

    greet.member.run("answer", "q", "Yes")
    assert "An answer to your question `q`" in told(names.reply("SubagentStop"))
    assert names.reply("SubagentStop", stop_hook_active=True) == {}
    alone.sync()
    assert {each["worktree"] for each in alone.json("status")["live"]} == {".", "greet"}


def test_one_takes_up_its_parents_task_but_not_its_siblings(team, alone, parent):
    alone.run("claim", "invites")
    first, second = (Subagent(team, alone, name) for name in ("first", "second"))
    assert "Claimed" in first.member.run("claim", "invites").stdout
    assert "held by worktree first" in second.member.run("claim", "invites", code=1).stderr
    assert "You lost" not in parent.step() + parent.stop()


def test_a_parents_task_is_tied_to_the_work_of_its_only_subagent(team, alone, parent):
    alone.run("claim", "invites")
    helper = Subagent(team, alone, "helper")
    helper.edit("invite.py", INVITE)
    commit(helper.member)
    assert "`git merge feat/helper`" in alone.run("done", "invites").stdout


def test_with_several_subagents_it_says_that_it_cannot_tell(team, alone, parent):
    alone.run("claim", "invites")
    for name in ("first", "second"):
        Subagent(team, alone, name).edit(f"{name}.py", INVITE)
    assert "If its code is a subagent's (feat/first, feat/second)" in alone.run("done", "invites").stdout


def test_a_subagent_in_its_parents_worktree_is_not_held_at_its_end(alone, parent):
    alone.run("add", "question", "q", "Which?", "--to", "alice", CLAUDE_CODE_SESSION_ID="")
    assert parent.reply("SubagentStop", agent_id="helper") == {}
    assert "Which?" in parent.stop()


@pytest.mark.parametrize("claims_again", [False, True])
def test_a_session_takes_its_task_into_the_worktree_that_it_enters(team, alone, parent, claims_again):
    alone.run("config", "set", "claim_stop", "true")
    alone.run("claim", "invites")
    inside = worktree(team, alone, "inside", at=alone.path / ".claude/worktrees/inside")
    inside.env, moved = PARENT, inside.agent("s1")
    assert "You hold task `invites` in the main worktree, and are now in worktree inside" in moved.step()
    assert moved.try_edit("invite.py", INVITE) == ""
    moved.edit("invite.py", INVITE)
    if claims_again:
        inside.run("claim", "invites")
        alone.sync()
        assert "task `invites`, changing invite.py" in inside.run("status").stdout
    commit(inside)
    assert "committed on feat/inside" in inside.run("done", "invites").stdout
    assert "You lost" not in moved.step() and landing(alone, "invites")[0] == "unmerged"
