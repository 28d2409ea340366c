"""Histories that look like a merge, a revert or an abandonment, and are none."""

import pytest

from tests.code import INVITE, MODELS, RENAMED, branch, commit, landing, pull, rename_full_name, start_project, write
from tests.team import Team, git, sync

pytestmark = pytest.mark.slow

NEW_TEXT = "id, display_name, email"
DOCUMENTED = MODELS.replace("class User:\n", 'class User:\n    """A person."""\n')


def after_a_sync(member, key="User"):
    member.sync()
    return landing(member, key)[0]


@pytest.fixture
def invite(host, alice, bob):
    """A new contract in a new file, on a pushed branch."""
    branch(alice, "feat/invites", {"invite.py": INVITE})
    alice.run("add", "contract", "Invite", "email, token", "--path", "invite.py")
    sync(alice, bob)


def test_a_rebase_on_a_main_that_has_moved_the_file(host, alice):
    rename_full_name(alice)
    host.commit({"models.py": None, "db/models.py": MODELS})
    pull(alice)
    alice.git("push", "--quiet", "--force", "origin", "HEAD")
    assert after_a_sync(alice) == "unmerged"
    host.merge("feat/names")
    assert after_a_sync(alice) == "merged"


@pytest.mark.parametrize("by", ["its author", "a reviewer"])
def test_a_new_file_that_gets_another_name(invite, host, alice, bob, by):
    move = {"invite.py": None, "invites.py": INVITE}
    if by == "its author":
        commit(alice, move, push=True)
        assert after_a_sync(alice, "Invite") == "unmerged"
    else:
        host.commit(move, on="feat/invites")
    host.merge("feat/invites")
    assert (after_a_sync(bob, "Invite"), bob.entries()["Invite"].status) == ("merged", "open")


def test_a_plain_pull_that_puts_older_work_first_in_mains_history(host, alice, bob):
    commit(bob, {"models.py": MODELS.replace("total: int", "total: float")})
    host.commit({"models.py": MODELS.replace("    email", "    nick: str\n    email")})
    pull(alice)
    alice.add("contract", "User", "id, full_name, nick, email")
    branch(alice, "drop-nick", {"models.py": MODELS})
    alice.run("add", "contract", "User", "id, full_name, email", "--breaking")
    alice.sync()
    bob.git("pull", "--quiet", "--no-rebase", "--no-edit")
    bob.git("push", "--quiet")
    assert after_a_sync(bob) == "unmerged"


@pytest.mark.parametrize(
    "earlier", [DOCUMENTED, MODELS.replace("    email", "    display_name: str\n    email")], ids=["docs", "first half"]
)
def test_earlier_work_on_its_lines_is_not_its_code(host, alice, bob, earlier):
    branch(alice, "earlier", {"models.py": earlier})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    alice.git("switch", "--quiet", "main")
    branch(alice, "feat/names", {"models.py": RENAMED})
    alice.sync()
    host.merge("earlier")
    assert after_a_sync(bob) == "unmerged"


def test_a_rewording_that_was_made_on_a_spike_stays(host, alice):
    branch(alice, "spike", {"models.py": MODELS.replace("    email", "    avatar: bytes\n    email")})
    alice.run("add", "contract", "User", "id, full_name, email (always lower case)")
    alice.git("switch", "--quiet", "main")
    host.delete("spike")
    assert after_a_sync(alice) is None


def test_a_branch_that_lives_on_in_a_fork(host, team, alice):
    git(team.folder, "clone", "--quiet", "--bare", team.origin, "fork.git")
    alice.git("remote", "add", "fork", team.folder / "fork.git")
    rename_full_name(alice, push=False)
    alice.git("push", "--quiet", "fork", "HEAD")
    alice.git("switch", "--quiet", "main")
    alice.git("branch", "--quiet", "-D", "feat/names")
    assert after_a_sync(alice) == "unmerged"


def test_an_odd_branch_or_a_broken_worktree_hides_nothing(host, team, alice):
    host.git("push", "--quiet", "origin", "main:refs/heads/fix\u3000login")
    alice.git("fetch", "--quiet")
    alice.git("worktree", "add", "--quiet", team.folder / "side")
    (alice.path / ".git/worktrees/side/index").write_bytes(b"rubbish" * 10)
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    branch(alice, "feat/names", {"models.py": RENAMED})
    assert after_a_sync(alice) == "unmerged"


@pytest.mark.parametrize("act", [write, commit])
def test_the_first_code_of_an_empty_repository(team, act):
    git(team.origin, "update-ref", "-d", "refs/heads/main")
    alice = team.join("Alice")
    alice.git("symbolic-ref", "HEAD", "refs/heads/main")
    alice.add("task", "models", "Models")
    alice.sync()
    act(alice, {"models.py": MODELS})
    assert "teammates cannot get it" in alice.run("done", "models").stdout
    commit(alice, {"README.md": "An app.\n"}, push=True)
    assert after_a_sync(alice, "models") == "merged"


def test_a_detached_head_in_a_sha256_repository(tmp_path):
    team = Team(tmp_path, "--object-format=sha256")
    alice = team.join("Alice")
    host = start_project(team, alice)
    alice.git("switch", "--quiet", "--detach")
    commit(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    alice.git("push", "--quiet", "origin", "HEAD:refs/heads/x")
    alice.git("switch", "--quiet", "main")
    assert after_a_sync(alice) == "unmerged"
    host.merge("x")
    assert after_a_sync(alice) == "merged"
