"""A detached worktree is a line of work of its own, as agents' apps make them."""

import json

import pytest

from hivemind_helper.dashboard.queue import outlook
from tests.code import MODELS, RENAMED, USES_IT, branch, commit, write
from tests.detection.project import ledger, left
from tests.team import git, sync

pytestmark = pytest.mark.slow


@pytest.fixture
def pair(host, team, alice):
    """Two detached worktrees of Alice's clone, each with an agent."""
    for name in ("one", "two"):
        alice.git("worktree", "add", "--quiet", "--detach", team.folder / name)
    worktrees = [team.adopt(team.folder / name) for name in ("one", "two")]
    for worktree in worktrees:
        worktree.sync()
        agent_of(worktree).start()
    return worktrees


def agent_of(worktree):
    return worktree.agent(worktree.path.name)


def footprints(team, member):
    shared = json.loads(git(team.origin, "show", f"refs/hivemind-live/{member.name}:footprints.json"))
    return sorted(
        (line["branch"] or line["worktree"], *(file["path"] for file in line["files"])) for line in shared["lines"]
    )


@pytest.mark.parametrize("how", ["detected", "published"])
def test_one_hears_the_others_break_and_not_its_own(pair, alice, how):
    one, two = pair
    agent_of(two).edit("greet.py", USES_IT)
    agent_of(one).edit("own.py", USES_IT)
    agent_of(one).edit("models.py", RENAMED)
    if how == "published":
        one.run("add", "contract", "User", "id, display_name, email", "--breaking", CLAUDE_CODE_SESSION_ID="one")
    alice.sync()
    told = agent_of(two).step()
    assert told.count("BREAKING") == 1 and "you use it: greet.py:2" in told
    assert (left(one), left(two)) == ([], ["User" if how == "published" else "User.full_name"])
    told = agent_of(one).step()
    assert "worktree two's work uses `User.full_name`, which your work breaks" in told and "BREAKING" not in told


@pytest.mark.parametrize("how", ["detected", "published"])
def test_ones_work_stands_while_the_other_is_edited_and_goes_with_its_worktree(agent, pair, team, alice, bob, how):
    one, two = pair
    agent_of(one).edit("models.py", RENAMED)
    if how == "published":
        one.run("add", "contract", "User", "id, display_name, email", "--breaking", CLAUDE_CODE_SESSION_ID="one")
    sync(alice, bob)
    assert "you use it: greet.py:2" in agent.step()
    for text in ("a = 1\n", "a = 2\n"):
        agent_of(two).edit("other.py", text)
        sync(alice, bob)
        assert (footprints(team, alice), agent.step()) == ([("one", "models.py"), ("two", "other.py")], "")

    alice.git("worktree", "remove", "--force", one.path)
    team.members.remove(one)
    sync(alice, bob)
    assert footprints(team, alice) == [("two", "other.py")]
    assert "Withdrawn" in agent.step() and left(bob) == []
    assert [each["code"]["landing"] for each in ledger(alice)] == ["abandoned"]


def test_ones_footprint_outlives_its_agent(pair, team, alice):
    one, two = pair
    commit(one, {"models.py": RENAMED})
    alice.sync()
    for marker in (alice.home / "sessions").glob("*.stirred"):  # A day has passed.
        marker.unlink()
    write(two, {"README.md": "Two.\n"})
    two.sync()
    assert footprints(team, alice) == [("one", "models.py"), ("two", "README.md")]


def test_each_is_a_rival_of_its_own_until_it_is_removed(pair, team, alice):
    for worktree in pair:
        agent = alice.agent(f"against-{worktree.path.name}")  # In one session, the second edit would be a retry.
        agent.start()
        agent_of(worktree).edit("models.py", MODELS.replace("total: int", f"total: int  # {worktree.path.name}"))
        alice.sync()
        assert "would cause a merge conflict" in agent.try_edit(
            "models.py", MODELS.replace("total", worktree.path.name)
        )
    assert "git fetch" not in agent_of(pair[0]).step()
    for worktree in pair:
        alice.git("worktree", "remove", "--force", worktree.path)
        team.members.remove(worktree)
    alice.sync()
    assert alice.json("status")["unmerged"] == []
    assert [path.read_bytes() for path in (alice.home / "forecasts").glob("*.*")] in ([], [b""])
    assert list(json.loads((alice.home / "checkouts.json").read_text(encoding="utf-8"))) == ["."]


@pytest.mark.parametrize("line", ["feat/names", "one"])
def test_a_rebase_that_has_stopped_is_still_its_line(agent, pair, host, team, alice, bob, line):
    one = pair[0]
    if line != "one":
        branch(one, line)
    commit(one, {"models.py": RENAMED, "own.py": USES_IT})
    commit(one, {"README.md": "Hers.\n"})
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    host.commit({"README.md": "Main's.\n"})
    one.git("fetch", "--quiet")
    with pytest.raises(AssertionError, match="conflict"):
        one.git("rebase", "origin/main")
    sync(alice, bob)
    assert footprints(team, alice) == [(line, "README.md", "models.py", "own.py")]
    assert "BREAKING" not in agent_of(one).step() and "Withdrawn" not in agent.step()


def test_the_dashboard_keeps_them_apart(pair, alice):
    for worktree, name in zip(pair, ("display_name", "nickname"), strict=True):
        agent_of(worktree).edit("models.py", MODELS.replace("full_name", name))
        worktree.sync()
    lines = {line.worktree: line for line in outlook(alice.hive().store).lines}
    assert {
        name: [other.worktree for other in line.conflicts | line.later_conflicts] for name, line in lines.items()
    } == {
        "one": ["two"],
        "two": ["one"],
    }
