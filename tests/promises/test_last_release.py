"""What release 0.9 stored opens whole, and a teammate who is still on it keeps the same plan."""

import pytest

from hivemind_helper.code.content import short_hash
from tests.code import MODELS, RENAMED, USES_IT, branch, commit, landing, pull, start_project, write
from tests.promises.comparing import lost
from tests.rigs.loopback import wait_for
from tests.team import git, sync
from tests.worktrees.desk import worktree

pytestmark = pytest.mark.slow


@pytest.fixture
def olga(team, last_release):
    member = team.join("Olga")
    member.program = last_release / "hivemind"
    return member


def test_an_upgrade_keeps_unpushed_ties_and_takes_the_hashes_out_of_footprints(team, olga, alice):
    host = start_project(team, alice)
    pull(olga)
    olga.run("sync")
    branch(olga, "feat/aside", {"aside.py": "x = 1\n"}, push=False)
    olga.run("sync")
    olga.git("switch", "--quiet", "--create", "feat/names", "main")
    write(olga, {"models.py": RENAMED, "biopsy.txt": "x\n"})
    olga.run("add", "contract", "User", "id, display_name, email", "--breaking")
    olga.run("sync")
    live = ["log", "--patch", "--glob=refs/hivemind-live/*"]
    private = ["biopsy", short_hash("    display_name: str"), short_hash("display_name:str")]
    assert all(text in git(team.origin, *live) for text in private)
    before = olga.json("plan", "--all")["entries"]

    olga.program = None
    olga.run("sync")
    after = olga.json("plan", "--all")["entries"]
    assert lost(before, after) == []
    assert [text for text in private if text in git(team.origin, *live)] == []
    alice.sync()
    assert {line["branch"] for line in alice.json("status")["unmerged"]} == {"feat/aside", "feat/names"}
    commit(olga, {"biopsy.txt": None}, push=True)
    host.merge("feat/names")
    alice.sync()
    assert landing(alice, "User") == ("merged", False)


def test_it_follows_our_unpushed_work_to_its_merge(team, olga, alice):
    host = start_project(team, alice)
    pull(olga)
    branch(olga, "feat/greet", {"greet.py": USES_IT, "models.py": MODELS.replace("full_name: str", "full_name: Name")})
    alice.add("task", "names", "Rename")
    alice.run("claim", "names")
    branch(alice, "feat/names", {"models.py": RENAMED}, push=False)
    alice.run("done", "names")
    alice.sync()
    olga.run("sync")
    found = olga.run("check", code=1).stdout
    assert "renamed `User.full_name`" in found and "has changed the same lines of models.py" in found
    assert landing(olga, "names") == ("unmerged", False)
    alice.git("push", "--quiet", "origin", "HEAD")
    alice.sync()
    host.merge("feat/names")
    olga.run("sync")
    assert landing(olga, "names") == ("merged", False)


def test_a_session_goes_on_across_an_upgrade_with_what_it_wrote_and_was_told(olga, alice):
    alice.add("task", "signup", "Signup form")
    alice.add("contract", "User.id", "uuid", breaking=True)
    alice.sync()
    olga.run("sync")
    agent = olga.agent()
    assert "BREAKING" in agent.start() and "no task is in progress" in agent.try_edit("a.py")
    agent.edit("a.py")
    olga.run("claim", "signup", CLAUDE_CODE_SESSION_ID="s1")
    alice.hive().claim("signup", take_over=True)
    alice.sync()
    olga.run("sync")
    assert "You lost your claim" in agent.step()

    olga.program = None
    text = agent.step()
    assert "Signup form" in text and "You lost" not in text
    assert agent.try_edit("b.py") == agent.step() == ""
    sync(olga, alice)
    assert alice.json("show", "User.id")["receipts"] == {"olga": "seen"}
    assert [line["paths"] for line in alice.json("status")["unmerged"]] == [["a.py"]]
    assert not {"changes.jsonl", "followed.json"} & {path.name for path in olga.home.iterdir()}


def test_its_tools_and_our_hooks_keep_one_record_of_what_was_told(olga, alice):
    """A server that is running goes on with the old code after an upgrade in place."""
    old = olga.program
    alice.add("contract", "User.id", "int")
    alice.sync()
    olga.program = None
    olga.sync()
    agent = olga.agent()
    agent.start()
    alice.add("contract", "User.id", "uuid")
    sync(alice, olga)

    def publish():
        olga.program = old
        written = olga.run("add", "contract", "User.id", "ulid", code=None, CLAUDE_CODE_SESSION_ID="s1")
        olga.program = None
        assert "Your team's shared plan" not in agent.step()
        return written.returncode == 0

    assert [publish(), publish()] == [False, True]


def test_it_can_share_a_clone_with_this_release(olga, last_release):
    """As when a session that is still open has the plugin from before an update."""
    old = last_release / "hivemind"
    olga.run("add", "goal", "shop", "Ship the shop")
    agents = {old: olga.agent("old"), None: olga.agent("new")}
    for number, writer in enumerate([None, old, None]):
        olga.program = writer
        olga.run("add", "decision", f"d{number}", "Decided")
        olga.program = None
        olga.sync()  # as the daemon, which is the newer release's
        for program, agent in agents.items():
            olga.program = program
            assert f"d{number}" in olga.run("plan").stdout
            assert f"`d{number}`" in agent.step() and agent.step() == ""
    assert olga.log() == ""


def test_its_daemon_gives_way_to_ours_at_the_cost_of_one_briefing(live, olga, alice):
    olga.run("add", "goal", "shop", "Ship the shop")
    agent = olga.agent()
    agent.start()
    first = wait_for(lambda: olga.json("status")["unsent"] == 0 and olga.daemon_pid, "the old daemon")
    olga.program, said = None, []
    for number in range(2):
        alice.run("add", "decision", f"d{number}", "Decided")
        wait_for(lambda key=f"`d{number}`": said.append(agent.step()) or key in said[-1], "the news")
    assert "".join(said).count("Your team's shared plan") == 1 and olga.daemon_pid not in (None, first)


def test_a_task_that_its_worktree_finished_is_no_loss_after_an_upgrade(team, olga):
    olga.run("add", "task", "invites", "Add invitations")
    invites = worktree(team, olga, "invites")
    invites.program = olga.program
    invites.run("claim", "invites")
    invites.run("done", "invites")
    invites.program = None
    assert "you were working on it" not in invites.run("plan", HIVEMIND_SYNC="auto").stderr


def test_it_reads_what_a_worktree_writes_and_what_is_for_one(team, olga, alice):
    auth = worktree(team, alice, "auth")
    auth.run("add", "task", "invites", "Add invitations", "--to", "worktree:auth")
    auth.run("claim", "invites")
    alice.sync()
    olga.run("sync")
    (task,) = olga.json("plan")["entries"]
    assert (task["to"], task["status"], olga.json("status")["skipped"]) == ("alice", "doing", 0)
