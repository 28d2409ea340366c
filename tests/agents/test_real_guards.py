"""The interruptions, in the real Claude Code and the real Codex."""

from itertools import chain

import pytest

from tests.code import Host, branch, pull
from tests.conflicts.shop import CRUD, HERS, crud
from tests.install.real_agents import RealClaude, RealCodex, wired
from tests.team import sync

pytestmark = pytest.mark.slow


STOPPED = "This edit was not made"


@pytest.mark.parametrize("kind", [RealClaude, RealCodex])
def test_each_interruption_comes_once_and_a_retry_goes_through(kind, team, alice, bob, breaking, tmp_path):
    Host(team).commit({"crud.py": CRUD})
    pull(alice), pull(bob)
    branch(alice, "feat/invites", {"crud.py": HERS, "invite.py": "hers = 1\n"})
    alice.add("contract", "User.id", "int")
    alice.add("task", "signup", "Signup form")
    sync(alice, bob)

    def text(name):
        return (bob.path / name).read_text(encoding="utf-8")

    def so_far():
        return agent.rig.api.lane(None)[-1].text

    def last_stop():
        return so_far().rpartition(STOPPED)[2]

    def the_first_edit_without_a_task():
        yield (edit := agent.write("signup.py", "key = int(user.id)"))
        assert not (bob.path / "signup.py").exists()
        assert "Signup form" in so_far().partition("no task is in progress")[2]
        yield edit
        yield agent.write("b.py", "b = 1")
        assert (text("signup.py"), text("b.py"), so_far().count(STOPPED)) == ("key = int(user.id)\n", "b = 1\n", 1)
        bob.run("claim", "signup")

    def a_file_that_it_was_told_of_as_it_read():
        yield agent.read("crud.py")
        assert "is changing crud.py (in `Users.create_user`) on feat/invites" in so_far()
        yield agent.replace("crud.py", "import db", "import db\nimport mail")
        assert text("crud.py") == crud("import db", "import db\nimport mail")
        yield (edit := agent.write("invite.py", "his = 1"))
        assert "has also created invite.py on feat/invites" in last_stop() and not (bob.path / "invite.py").exists()
        yield edit
        assert (text("invite.py"), so_far().count(STOPPED), so_far().count("is changing")) == ("his = 1\n", 2, 1)

    def a_stale_edit_but_no_unrelated_one():
        yield breaking("uuid-v4", agent.write("style.css", "p { margin: 0 }"))
        assert (bob.path / "style.css").exists() and "uuid-v4" in so_far() and so_far().count(STOPPED) == 2
        in_one_response = [agent.write("page.css", "p { margin: 0 }"), agent.write("form.py", "key = UUID(user.id)")]
        yield breaking("ulid-26", in_one_response)
        assert (bob.path / "page.css").exists() and not (bob.path / "form.py").exists()
        assert "ulid-26 (was: uuid-v4)" in last_stop()
        yield agent.write("form.py", "key = ULID(user.id)")
        assert (text("form.py"), so_far().count(STOPPED)) == ("key = ULID(user.id)\n", 3)

    def an_unseen_change_gives_one_turn():
        yield breaking("text", "Finished.")
        assert "signup.py:1" in so_far().partition("Before you finish")[2]
        yield breaking("bigint", "Still finished.")

    with wired(kind, bob, tmp_path, tools=False) as agent:
        script = chain(
            the_first_edit_without_a_task(),
            a_file_that_it_was_told_of_as_it_read(),
            a_stale_edit_but_no_unrelated_one(),
            an_unseen_change_gives_one_turn(),
        )
        assert len(agent.run(script).requests) == 12
