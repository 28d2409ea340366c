"""The interruptions, in the real Claude Code and the real Codex."""

import pytest

from tests.code import Host, branch, pull
from tests.conflicts.shop import CRUD, HERS, INSERT, crud
from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.team import sync

pytestmark = pytest.mark.slow


STOPPED = "This edit was not made"


@pytest.fixture(params=[RealClaude, RealCodex])
def agent(request, alice, bob, tmp_path):
    alice.add("contract", "User.id", "int")
    alice.add("task", "signup", "Signup form")
    sync(alice, bob)
    with wired(request.param, bob, tmp_path) as agent:
        yield agent


@pytest.fixture
def while_thinking(alice, bob):
    """A model step during which Alice's breaking change arrives."""

    def step(reply):
        def think(_):
            alice.add("contract", "User.id", "uuid-v4", breaking=True)
            sync(alice, bob)
            return reply

        return think

    return step


def test_a_stale_edit_is_stopped_and_its_retry_goes_through(agent, bob, while_thinking):
    bob.run("claim", "signup")

    def retry(request):
        assert not (bob.path / "signup.py").exists()
        assert "uuid-v4 (was: int)" in request.text.partition(STOPPED)[2]
        return agent.write("signup.py", "key = UUID(user.id)")

    run = agent.run([while_thinking(agent.write("signup.py", "key = int(user.id)")), retry])
    assert (bob.path / "signup.py").read_text(encoding="utf-8") == "key = UUID(user.id)\n"
    assert len(run.requests) == 3
    assert run.requests[-1].text.count(STOPPED) == 1


def test_of_two_edits_in_one_response_only_the_stale_one_is_stopped(agent, bob, while_thinking):
    bob.run("claim", "signup")
    edits = [agent.write("style.css", "p { margin: 0 }"), agent.write("signup.py", "key = int(user.id)")]
    agent.run([while_thinking(edits)])
    assert (bob.path / "style.css").exists()
    assert not (bob.path / "signup.py").exists()


def test_an_unrelated_edit_is_never_stopped(agent, bob, while_thinking):
    bob.run("claim", "signup")
    run = agent.run([while_thinking(agent.write("style.css", "p { margin: 0 }"))])
    assert (bob.path / "style.css").exists()
    assert STOPPED not in run.requests[-1].text
    assert "uuid-v4" in run.requests[1].text
    assert len(run.requests) == 2


def test_the_first_edit_without_a_task_is_stopped_once(agent, bob):
    def retry(request):
        assert not (bob.path / "a.py").exists()
        assert "Signup form" in request.text.partition("no task is in progress")[2]
        return agent.write("a.py", "a = 1")

    run = agent.run([agent.write("a.py", "a = 1"), retry, agent.write("b.py", "b = 1")])
    assert (bob.path / "a.py").exists()
    assert (bob.path / "b.py").exists()
    assert run.requests[-1].text.count(STOPPED) == 1


def test_an_unseen_change_that_affects_the_agent_gives_exactly_one_more_turn(agent, alice, bob, while_thinking):
    bob.run("claim", "signup")

    def another_change_arrives(_):
        alice.add("contract", "User.id", "ulid-26", breaking=True)
        sync(alice, bob)
        return "Still finished."

    run = agent.run(
        [agent.write("signup.py", "key = int(user.id)"), while_thinking("Finished."), another_change_arrives]
    )
    assert len(run.requests) == 3
    assert "signup.py:1" in run.requests[2].text.partition("Before you finish")[2]


def test_a_conflicting_edit_is_stopped_once_and_one_elsewhere_in_the_file_never(agent, team, alice, bob):
    Host(team).commit({"crud.py": CRUD})
    pull(alice), pull(bob)
    branch(alice, "feat/invites", {"crud.py": HERS})
    bob.run("claim", "signup")
    sync(alice, bob)
    elsewhere = agent.replace("crud.py", "import db", "import db\nimport mail")
    conflicting = agent.replace("crud.py", f"        user = {INSERT}", "        user = register(email)")

    def retry(request):
        assert (bob.path / "crud.py").read_text(encoding="utf-8") == crud("import db", "import db\nimport mail")
        assert "(`Users.create_user`, line 9) on feat/invites" in request.text.partition(STOPPED)[2]
        return conflicting

    run = agent.run([agent.read("crud.py"), elsewhere, conflicting, retry])
    assert "register(email)" in (bob.path / "crud.py").read_text(encoding="utf-8")
    assert run.requests[-1].text.count(STOPPED) == run.requests[-1].text.count("is also changing crud.py") == 1
