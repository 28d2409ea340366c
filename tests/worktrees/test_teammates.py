"""A worktree has a name, and its own questions, answers and receipts."""

from pathlib import Path

import pytest

from hivemind_helper.clone.location import worktrees
from tests.code import INVITE, RENAMED, USES_IT, commit, landing
from tests.team import sync
from tests.worktrees.desk import merge, remove, worktree

pytestmark = pytest.mark.slow


def at_work(team, main, *names):
    """Each worktree, with its agent."""
    members = [worktree(team, main, name) for name in names]
    for member in members:
        member.own = member.agent(member.path.name)
        member.env = {"CLAUDE_CODE_SESSION_ID": member.path.name}
        member.own.start()
    return members


def test_messages_name_the_worktree(team, main):
    auth, mail = at_work(team, main, "auth", "mail")
    assert f"You are worktree mail of {main.name}" in mail.agent("new").start()
    auth.run("claim", "invites")
    auth.run("note", "The build is slow")
    main.run("add", "decision", "db", "Postgres")
    told = mail.own.step()
    assert "worktree auth started task `invites`" in told and "worktree auth noted" in told
    assert "the main worktree added decision `db`" in told
    assert "held by worktree auth" in mail.run("claim", "invites", code=1).stderr
    main.sync()
    for command in ("plan", "show invites", "notes", "status"):
        assert "worktree auth" in mail.run(*command.split()).stdout
    assert "worktree auth (claude, on feat/auth): task `invites`" in main.run("status").stdout


@pytest.mark.parametrize("to", ["mail", "feat/mail", "../mail", "worktree:mail", "worktree mail of alice"])
def test_a_question_reaches_one_worktree_and_its_answer_the_one_that_asked(team, alone, to):
    auth, mail, other = at_work(team, alone, "auth", "mail", "other")
    assert "for worktree mail" in auth.run("add", "question", "from", "Which sender?", "--to", to).stdout
    assert "worktree auth asks you question `from`" in mail.own.step()
    assert "you" not in other.own.step() and other.own.stop() == ""
    mail.run("answer", "from", "noreply@")
    assert "worktree mail answered your question `from`" in auth.own.step()
    for bystander in (mail, other):
        assert "your question" not in bystander.own.step() + bystander.own.stop() + bystander.agent("new").start()


def test_a_teammate_addresses_a_worktree_by_its_branch(team, hosted):
    auth, mail = at_work(team, hosted, "auth", "mail")
    bob = team.join("Bob")
    sync(hosted, bob)
    bob.run("add", "question", "from", "Which sender?", "--to", "feat/mail")
    sync(bob, hosted)
    assert "asks you" in mail.own.step() and "asks you" not in auth.own.step()


def test_an_unknown_or_unclear_worktree_is_refused(team, alone):
    for folder in ("a1", "b2"):
        worktree(team, alone, "", "--detach", at=team.folder / folder / "copy").agent(folder).start()
    alone.sync()
    assert f"worktree copy1 (claude, on no branch, in {team.folder}/b2/copy)" in alone.run("status").stdout
    assert "This clone has: the main" in alone.run("add", "question", "typo", "?", "--to", "cpy").stderr
    assert "worktree copy1" in alone.run("add", "question", "q", "?", "--to", "worktree:nope", code=1).stderr
    assert "for worktree copy1" in alone.run("add", "question", "q", "?", "--to", "b2/copy").stdout


def test_a_task_can_be_assigned_to_a_worktree(team, alone):
    auth, mail = at_work(team, alone, "auth", "mail")
    alone.run("add", "task", "invites", "Add invitations", "--to", "feat/mail")
    assert "assigned you" in mail.own.step() and "assigned you" not in auth.own.step()
    assert "for worktree mail" in auth.run("claim", code=1).stderr
    alone.run("import", "-", stdin=alone.run("plan", "--json").stdout)
    assert alone.entries()["invites"].to_worktree["worktree"] == "mail"
    alone.run("add", "task", "invites", "Add invitations", "--to", "alice")
    alone.run("undo", "invites")
    assert "Claimed" in mail.run("claim").stdout


@pytest.mark.parametrize("is_published", [False, True])
def test_one_worktrees_unaffected_silences_no_other(team, main, is_published):
    main.run("add", "contract", "User", "id, full_name, email", "--path", "models.py")
    names, honest, caller = at_work(team, main, "names", "honest", "caller")
    for member in (honest, caller):
        member.own.edit("greet.py", USES_IT)
    commit(names, {"models.py": RENAMED})
    if is_published:
        names.run("add", "contract", "User", "id, display_name, email", "--breaking")
    merge(main, "names")
    main.sync()
    honest.run("ack", "User" if is_published else "User.full_name", "--unaffected")
    main.sync()
    assert honest.json("check")["unadapted"] == []
    assert "greet.py:2" in caller.run("check", code=1).stdout and "greet.py:2" in caller.own.step()
    if is_published:
        assert main.json("show", "User")["worktree_receipts"] == {"caller": "seen", "honest": "unaffected"}
        assert "unaffected: worktree honest" in main.run("show", "User").stdout

    remove(main, honest)
    again = worktree(team, main, "honest")
    commit(again, {"greet.py": USES_IT})
    assert "greet.py:2" in again.run("check", code=1).stdout


def test_a_break_with_no_code_is_only_its_own_worktrees(team, alone):
    names, greet = at_work(team, alone, "names", "greet")
    greet.own.edit("greet.py", USES_IT)
    names.run("add", "contract", "User.full_name", "first and last, as a pair", "--breaking")
    assert "worktree names added contract" in greet.run("check", code=1).stdout


def test_a_holder_hears_that_another_worktree_has_finished_its_task(team, alone):
    (auth,) = at_work(team, alone, "auth")
    auth.run("claim", "invites")
    assert "held by worktree auth, who will be told" in alone.run("done", "invites").stdout
    assert "the main worktree finished task `invites` (you were working on it)" in auth.own.stop()


@pytest.mark.parametrize("inside", [False, True])
def test_a_removed_worktree_leaves_nothing_stale(team, main, inside):
    (other,) = at_work(team, main, "other")
    auth = worktree(team, main, "auth", at=main.path / ".claude/worktrees/auth" if inside else None)
    agent = auth.agent("auth")
    agent.start()
    auth.run("claim", "invites")
    agent.edit("models.py", RENAMED)
    other.own.edit("models.py", RENAMED.replace("display_name", "name"))
    other.run("add", "question", "q", "Which name?", "--to", "auth")
    main.sync()
    assert main.json("status")["conflicts"]
    remove(main, auth)
    main.sync()
    status = main.json("status")
    assert [live["worktree"] for live in status["live"]] == ["other"]
    assert (status["conflicts"], status["in_progress"]) == ([], [])
    assert [line["branch"] for line in status["unmerged"]] == ["feat/other"]
    told = other.own.step()
    assert "worktree auth released task `invites`" in told and "the worktree that it was for was removed" in told
    assert "Which name?" not in main.agent("new").start()
    assert "cannot happen any more" in other.run("wait", "q", code=1).stdout
    assert "its worktree was removed" in other.run("claim").stdout


def test_a_task_keeps_the_code_that_its_removed_worktree_left_on_a_branch(team, main):
    invites = worktree(team, main, "invites")
    invites.run("claim", "invites")
    commit(invites, {"invite.py": INVITE})
    remove(main, invites, with_its_branch=False)
    main.sync()
    assert "`git merge feat/invites`" in main.run("done", "invites").stdout
    assert landing(main, "invites") == ("unmerged", False)


def test_a_task_with_no_code_is_not_tied_to_a_siblings(team, main):
    idle, other = (worktree(team, main, name) for name in ("idle", "other"))
    idle.run("claim", "invites")
    commit(other, {"one.py": INVITE})
    merge(main, "other")
    idle.git("merge", "--quiet", "main")
    commit(other, {"two.py": USES_IT})
    remove(main, other, with_its_branch=False)
    idle.run("done", "invites")
    assert landing(main, "invites") == (None, None)


def test_a_worktree_that_is_listed_while_git_makes_it_is_found_afterwards(team, alone):
    path = team.folder / "late"
    alone.git("worktree", "add", "--quiet", "-b", "feat/late", path)
    last = Path(alone.clone.common_dir, "worktrees/late/commondir")
    content = last.read_bytes()
    last.unlink()  # Git writes it after `gitdir` and the worktree's `.git`.
    worktrees(alone.clone)
    last.write_bytes(content)
    assert "late" in [each.worktree for each in worktrees(alone.clone)]


def test_a_later_worktree_of_the_same_name_gets_none_of_its_mail(team, alone):
    first, other = at_work(team, alone, "copy", "other")
    first.run("add", "question", "asked", "Which sender?", "--to", "other")
    other.run("add", "question", "open", "Which name?", "--to", "copy")
    remove(alone, first)
    agent = worktree(team, alone, "copy").agent("second")
    alone.sync()
    told = agent.start()
    other.run("answer", "asked", "noreply@")
    told += agent.step() + agent.stop()
    assert "your question" not in told and "Which name?" not in told
