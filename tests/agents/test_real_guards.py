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

    def step(text, reply):
        def think(_):
            alice.add("contract", "User.id", text, breaking=True)
            sync(alice, bob)
            return reply

        return think

    return step


def test_only_stale_edits_are_stopped_and_a_retry_goes_through(agent, bob, while_thinking):
    bob.run("claim", "signup")

    def retry(request):
        assert (bob.path / "page.css").exists() and not (bob.path / "signup.py").exists()
        assert "ulid-26 (was: uuid-v4)" in request.text.partition(STOPPED)[2]
        return agent.write("signup.py", "key = ULID(user.id)")

    unrelated = agent.write("style.css", "p { margin: 0 }")
    in_one_response = [agent.write("page.css", "p { margin: 0 }"), agent.write("signup.py", "key = UUID(user.id)")]
    run = agent.run([while_thinking("uuid-v4", unrelated), while_thinking("ulid-26", in_one_response), retry])
    assert (bob.path / "style.css").exists()
    assert "uuid-v4" in run.requests[1].text and STOPPED not in run.requests[1].text
    assert (bob.path / "signup.py").read_text(encoding="utf-8") == "key = ULID(user.id)\n"
    assert len(run.requests) == 4
    assert run.requests[-1].text.count(STOPPED) == 1


def test_the_first_edit_without_a_task_is_stopped_and_an_unseen_change_gives_one_turn(agent, bob, while_thinking):
    edit = agent.write("signup.py", "key = int(user.id)")

    def retry(request):
        assert not (bob.path / "signup.py").exists()
        assert "Signup form" in request.text.partition("no task is in progress")[2]
        return edit

    endings = while_thinking("uuid-v4", "Finished."), while_thinking("ulid-26", "Still finished.")
    run = agent.run([edit, retry, agent.write("b.py", "b = 1"), *endings])
    assert (bob.path / "signup.py").exists() and (bob.path / "b.py").exists()
    assert run.requests[-1].text.count(STOPPED) == 1
    assert len(run.requests) == 5
    assert "signup.py:1" in run.requests[4].text.partition("Before you finish")[2]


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
