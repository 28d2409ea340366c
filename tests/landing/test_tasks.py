"""Done is not landed."""

import os
import shutil

import pytest

from hivemind_helper.clone import helper, pulse
from hivemind_helper.daemon import loop
from hivemind_helper.sync import pacing
from tests.code import INVITE, branch, commit, landing, pull, write
from tests.rigs.loopback import wait_for
from tests.team import git, sync

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def plan(team, host, alice):
    def claim_the_model():
        alice.add("task", "model", "Invite model")
        alice.add("task", "api", "Invite endpoint", after=["model"])
        alice.run("claim", "model")

    team.play(claim_the_model)


def finish(alice, bob, key="model"):
    said = alice.run("done", key).stdout
    sync(alice, bob)
    return said


def test_dependants_wait_for_the_code_and_say_how_to_get_it(host, alice, bob):
    agent = bob.agent()
    bob.sync()
    agent.start()
    branch(alice, "feat/invites")
    write(alice, {"invite.py": INVITE})
    said = finish(alice, bob)
    assert "uncommitted (invite.py)" in said and "Now ready" not in said
    told = agent.step()
    assert "has not pushed it from feat/invites" in told and "Now ready" not in told
    assert "No task is ready. `api` is ready once `model` is merged" in bob.run("claim", code=1).stderr
    assert "Ready tasks\n  api" in alice.run("plan").stdout  # She has the code.

    commit(alice, push=True)
    sync(alice, bob)
    waiting = "ready once `model` is merged, or build on feat/invites"
    for text in (bob.run("plan").stdout, bob.agent("s3").start()):
        assert "[unmerged: on branch feat/invites]" in text.partition("Done, not merged yet")[2]
    assert "Waiting for code\n  api" in bob.run("plan").stdout
    assert all(waiting in text for text in (bob.run("show", "api").stdout, bob.agent("s2").start()))

    host.merge("feat/invites")
    bob.sync()
    assert "[merged; not in your checkout yet]\n   Ready after a pull of the default branch: `api`." in agent.step()
    assert "Ready tasks\n  api" in bob.run("plan").stdout
    assert "`model` is merged: pull the default branch first" in bob.run("claim").stdout


def test_a_claim_by_key_names_the_branch_and_its_holder_hears_of_the_merge(host, alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE}, push=False)
    assert "committed on feat/invites but not pushed" in finish(alice, bob)
    assert "from feat/invites" in bob.run("claim", "api").stdout
    agent = bob.agent()
    agent.start()
    alice.git("push", "--quiet", "origin", "HEAD")
    sync(alice, bob)
    assert "Your task `api`: ready once `model` is merged, or build on feat/invites." in agent.step()
    host.merge("feat/invites")
    bob.sync()
    assert "Pull the default branch to get it for your task `api`." in agent.step()


def test_a_claim_with_no_key_prefers_work_whose_prerequisites_are_here(alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE})
    alice.add("task", "docs", "Write the docs")
    finish(alice, bob)
    assert "Claimed task `docs`" in bob.run("claim").stdout
    assert "build on feat/invites" in bob.run("claim").stdout


def test_a_task_with_no_code_unblocks_at_once_whatever_lies_about(alice, bob):
    write(alice, {"scratch.txt": "notes to self\n"})
    os.utime(alice.path / "scratch.txt", (1, 1))
    assert "Now ready: `api`" in finish(alice, bob)
    write(alice, {"later.py": "unrelated = True\n"})
    sync(alice, bob)
    assert landing(bob, "model") == (None, None)


def test_an_unrelated_script_on_the_default_branch_is_not_a_tasks_code_until_it_is_added(alice, bob):
    (alice.path / "my_salary.py").write_text("salary = 1\n")
    said = finish(alice, bob)
    assert "Now ready: `api`" in said and "`git add` them, reopen it, claim it and finish it again" in said
    assert landing(bob, "model") == (None, None)
    alice.git("add", "my_salary.py")
    alice.run("release", "model"), alice.run("claim", "model")
    assert "uncommitted (my_salary.py)" in finish(alice, bob)


def test_finishing_for_a_holder_whose_code_is_unknown_says_so(alice, bob):
    sync(alice, bob)
    assert "No code of its holder's is known here" in bob.run("done", "model").stdout


def test_a_task_with_no_code_does_not_inherit_that_of_the_one_before(alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE})
    finish(alice, bob)
    alice.add("task", "ask", "Ask legal")
    alice.run("claim", "ask")
    finish(alice, bob, "ask")
    assert landing(bob, "ask") == (None, None)


def test_work_pushed_straight_to_main_is_merged(alice, bob):
    commit(alice, {"invite.py": INVITE}, push=True)
    assert "Now ready: `api`" in finish(alice, bob)
    assert landing(bob, "model") == ("merged", False)
    pull(bob)
    assert landing(bob, "model") == ("merged", True)


def test_work_that_was_squashed_before_it_was_finished_is_merged(host, alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE})
    host.merge("feat/invites")
    alice.sync()
    assert "Now ready: `api`" in finish(alice, bob)
    assert landing(bob, "model") == ("merged", False)


@pytest.mark.parametrize("stacked", [True, False], ids=["stacked", "one branch"])
def test_merging_the_work_beneath_a_task_does_not_merge_it(host, alice, bob, stacked):
    lines = "".join(f"field_{number} = {number}\n" for number in range(40))
    branch(alice, "feat/invites", {"invite.py": lines, "other.py": lines})
    finish(alice, bob)
    alice.run("claim", "api")
    if stacked:
        branch(alice, "feat/api")
    commit(alice, {"invite.py": lines + "endpoint = 1\n"}, push=stacked)
    finish(alice, bob, "api")
    host.merge("feat/invites", delete=stacked)
    bob.sync()
    assert (landing(bob, "model")[0], landing(bob, "api")[0]) == ("merged", "unmerged")


@pytest.mark.parametrize("delete", [True, False], ids=["deleted", "kept"])
def test_a_review_that_drops_one_file_does_not_hide_the_merge(host, alice, bob, delete):
    branch(alice, "feat/invites", {"invite.py": INVITE, "mail.py": "send = 1\n", "debug.py": "print(1)\n"})
    finish(alice, bob)
    host.commit({"debug.py": None}, on="feat/invites")
    host.merge("feat/invites", delete=delete)
    bob.sync()
    assert landing(bob, "model") == ("merged", False)


def test_new_code_that_is_moved_is_not_reverted_and_code_that_is_taken_out_is(host, alice, bob):
    branch(alice, "feat/invites", {"app.py": f"import models\n{INVITE}"})
    finish(alice, bob)
    host.merge("feat/invites")
    host.commit({"app.py": "import models\n", "invite.py": INVITE})
    bob.sync()
    assert landing(bob, "model")[0] == "merged"
    host.revert()
    host.commit({"app.py": "import models\n"})
    bob.sync()
    assert landing(bob, "model")[0] == "reverted"
    assert "needs `model`, whose code was reverted" in bob.run("show", "api").stdout


def test_a_task_that_a_teammate_finishes_is_tied_by_its_holder(alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE})
    sync(alice, bob)
    bob.run("done", "model")
    sync(bob, alice)
    assert landing(bob, "model") == ("unmerged", False)


def test_a_reopened_task_forgets_its_code(alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE})
    finish(alice, bob)
    alice.run("release", "model")
    assert landing(alice, "model") == (None, None)


def test_a_task_that_is_finished_back_on_main_is_tied_to_the_branch_that_was_left(host, alice, bob):
    branch(alice, "typo", {"README.md": "An application.\n"})
    host.merge("typo", "merge")
    alice.git("switch", "--quiet", "main")
    branch(alice, "feat/invites", {"invite.py": INVITE})
    alice.git("switch", "--quiet", "main")
    pull(alice)
    assert "Its code is on feat/invites, and not merged yet." in finish(alice, bob)


@pytest.mark.parametrize("stray", ["my-salary-notes.txt", "scratch.py"])
def test_a_file_that_no_agent_wrote_is_no_part_of_a_task(host, team, alice, bob, stray):
    branch(alice, "feat/invites", {"invite.py": INVITE})
    write(alice, {stray: "salary = 185250\n"})
    assert "on feat/invites, and not merged yet" in finish(alice, bob)
    host.merge("feat/invites")
    bob.sync()
    assert landing(bob, "model") == ("merged", False)
    assert stray not in git(team.origin, "log", "--all", "--patch")


def test_notes_alone_are_no_code_even_under_the_tasks_paths(alice, bob):
    alice.add("task", "model", "Invite model", paths=["src/"])
    write(alice, {"src/my-salary-notes.txt": "salary = 185250\n"})
    assert "Now ready: `api`" in finish(alice, bob)


@pytest.mark.parametrize("finished", ["before the commit", "after it"])
def test_an_agents_scratch_file_that_the_commit_leaves_out_does_not_keep_the_task_unmerged(host, alice, bob, finished):
    branch(alice, "feat/invites")
    for name, text in (("invite.py", INVITE), ("debug.py", "print(1)\n")):
        alice.agent().edit(name, text)
    if finished == "before the commit":
        assert "uncommitted (debug.py, invite.py)" in finish(alice, bob)
    alice.git("add", "invite.py")
    alice.git("commit", "--quiet", "--message", "Invites")
    alice.git("push", "--quiet", "origin", "HEAD")
    if finished == "after it":
        assert "left them untracked: debug.py" in finish(alice, bob)
    alice.sync()
    host.merge("feat/invites")
    bob.sync()
    assert landing(bob, "model") == ("merged", False)


@pytest.mark.parametrize("pushed", [False, True])
def test_a_task_that_is_finished_for_an_absent_holder_waits_for_her_code(host, alice, bob, pushed):
    branch(alice, "feat/invites", {"invite.py": INVITE}, push=pushed)
    sync(alice, bob)
    said = bob.run("done", "model").stdout
    assert "Now ready" not in said and f"on feat/invites, not {'merged' if pushed else 'pushed'} yet" in said
    assert landing(bob, "model") == ("unmerged", False)
    sync(bob, alice)
    assert landing(alice, "model") == ("unmerged", True)
    if not pushed:
        assert "No task is ready" in bob.run("claim", code=1).stderr
        alice.git("push", "--quiet", "origin", "HEAD")
        alice.sync()
    host.merge("feat/invites")
    bob.sync()
    assert landing(bob, "model") == ("merged", False)


@pytest.mark.parametrize("claimed", [False, True])
@pytest.mark.parametrize("work", ["on a branch", "pushed to main"])
def test_an_errand_is_not_tied_to_the_work_that_is_checked_out(alice, bob, claimed, work):
    alice.add("task", "domain", "Buy the domain")
    alice.add("task", "launch", "Launch", after=["domain"])
    if work == "on a branch":
        branch(alice, "feat/invites")
    commit(alice, {"invite.py": INVITE}, push=True)
    if claimed:
        alice.run("claim", "domain")
    assert "Now ready: `launch`" in finish(alice, bob, "domain")
    assert landing(bob, "domain") == (None, None)


def test_an_unclaimed_task_is_tied_by_its_paths(alice, bob):
    alice.add("task", "mail", "Send the invitation", paths=["post/"])
    branch(alice, "feat/x", {"post/send.py": INVITE})
    finish(alice, bob, "mail")
    assert landing(bob, "mail") == ("unmerged", False)


def test_the_daemon_stays_while_finished_work_is_unpushed(host, alice, bob, live, monkeypatch):
    monkeypatch.setattr(pacing, "EXIT_AFTER_IDLE_SECONDS", -1)
    monkeypatch.setattr(helper, "start_daemon", lambda *_, **__: None)
    branch(alice, "feat/invites", {"invite.py": INVITE}, push=False)
    finish(alice, bob)
    (alice.home / pulse.DAEMON_LOCK).touch()
    running = loop.Daemon(alice.clone)
    assert running.reason_to_leave() is None
    alice.git("push", "--quiet", "origin", "HEAD")
    wait_for(lambda: running.tick() or running.reason_to_leave(), "the daemon to be done")
    running.send_before_leaving()
    host.merge("feat/invites")
    bob.sync()
    assert landing(bob, "model") == ("merged", False)


def test_another_edit_of_the_same_line_is_no_merge(host, alice, bob):
    branch(alice, "feat/invites", {"app.py": "import invites\n"}, push=False)
    finish(alice, bob)
    alice.git("switch", "--quiet", "main")
    commit(alice, {"app.py": "import models  # noqa\n"}, push=True)
    sync(bob, alice)
    assert landing(bob, "model") == ("unmerged", False)


def test_the_merge_of_a_pushed_edit_does_not_pass_for_that_of_its_unpushed_rework(host, alice, bob):
    branch(alice, "feat/invites", {"app.py": "import invites\n"})
    write(alice, {"app.py": "import invitations\n"})
    finish(alice, bob)
    host.merge("feat/invites", "merge", delete=False)
    bob.sync()
    assert (landing(bob, "model"), bob.entries()["model"].code["place"]) == (("unmerged", False), "tree")


def test_a_tie_whose_unpushed_part_is_lost_is_made_again(host, alice, bob):
    branch(alice, "feat/invites", {"invite.py": INVITE}, push=False)
    finish(alice, bob)
    shutil.rmtree(alice.home / "unpushed")
    alice.sync()
    assert landing(alice, "model") == ("unmerged", True)
