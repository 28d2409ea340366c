"""What the author of a detected change hears, and what becomes of a contract that it leaves behind."""

import pytest

from tests.code import MODELS, RENAMED, USES_IT, branch, pull, write
from tests.detection.project import RETYPED, USES_AN_ORDER, later, unadapted
from tests.team import sync

MARK = "renamed `User.full_name` to `User.display_name` in models.py"


@pytest.fixture
def author(host, alice):
    branch(alice, "feat/names")
    author = alice.agent()
    author.start()
    return author


@pytest.mark.slow
def test_the_author_hears_once_whose_uncommitted_work_uses_it(author, alice, bob):
    branch(bob, "feat/x")
    bob.agent().edit("greet.py", USES_IT)
    author.edit("models.py", RENAMED)
    sync(alice, bob)
    assert f"🎯 {bob.name}'s work on feat/x uses `User.full_name`, which your work breaks." in author.step()
    author.edit("models.py", MODELS.replace("full_name", "label"))
    sync(alice, bob)
    assert author.step() == ""
    assert f"{bob.name}'s work on feat/x uses `User.full_name`" in alice.run("check").stdout


@pytest.mark.slow
@pytest.mark.parametrize(("code", "is_told"), [(USES_IT, True), (USES_AN_ORDER, False)])
def test_a_pushed_branch_is_searched_while_its_owner_is_away(author, alice, bob, code, is_told):
    branch(bob, "feat/x", {"greet.py": code})
    bob.sync()
    author.edit("models.py", RENAMED)
    alice.sync()
    assert ("work on feat/x uses `User.full_name`" in author.step()) == is_told


@pytest.mark.slow
def test_a_contract_that_describes_it_is_marked_until_it_is_published_again(author, host, alice, bob):
    alice.add("contract", "User", "id, full_name, email")
    alice.add("contract", "Order", "id, total")
    author.step()
    author.edit("models.py", RENAMED)
    sync(alice, bob)
    assert f"❗ The text of contract `User` is now out of date: your work has {MARK}" in author.step()
    assert author.step() == "" and "out of date" not in author.prompt()
    for shown in (bob.run("plan").stdout, bob.run("show", "User").stdout, bob.agent().start()):
        assert " ".join(shown.split()).count(f"out of date: {alice.name} {MARK} on branch feat/names") == 1
    assert [entry["out_of_date"] for entry in bob.json("plan")["entries"] if entry["key"] == "User"] == [
        ["User.full_name"]
    ]
    alice.run("add", "contract", "User", "id, display_name, email", "--breaking")
    sync(alice, bob)
    assert "out of date" not in bob.run("plan").stdout


@pytest.mark.slow
def test_the_mark_goes_when_the_change_is_taken_back(author, alice, bob):
    alice.add("contract", "User", "id, full_name, email")
    for text, is_marked in ((RENAMED, True), (MODELS, False)):
        write(alice, {"models.py": text})
        sync(alice, bob)
        assert ("out of date" in bob.run("plan").stdout) == is_marked


def test_the_author_of_a_contract_hears_that_someone_else_has_outdated_it(host, bob):
    bob.add("contract", "user-schema", "User has id, full_name and email")
    agent = bob.agent()
    agent.start()
    host.commit({"models.py": RENAMED})
    bob.sync()
    assert f"contract `user-schema` is now out of date: Host has {MARK}" in agent.step()
    pull(bob)
    bob.sync()
    assert agent.step() == ""


@pytest.mark.slow
def test_a_change_that_is_also_published_is_told_once(agent, author, host, alice, bob):
    alice.add("contract", "User", "id, full_name, email", paths=["models.py"])
    sync(alice, bob)
    agent.step()
    write(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", "id, display_name, email", "--breaking")
    sync(alice, bob)
    assert agent.step().count("BREAKING") == 1
    assert "work on feat/greet uses `User.full_name`" in author.step()
    assert [use["key"] for use in unadapted(bob)] == ["User"]


@pytest.mark.slow
def test_publishing_one_member_does_not_hide_a_later_change_to_another(agent, author, host, alice, bob):
    retyped = MODELS.replace("email: str", "email: bytes")
    branch(alice, "feat/email", {"models.py": retyped})
    alice.run("add", "contract", "User", "id, full_name, email: bytes", "--breaking", "--path", "models.py")
    alice.sync()
    host.merge("feat/email")
    sync(alice, bob)
    agent.step()
    host.commit({"models.py": retyped.replace("full_name", "display_name")})
    bob.sync()
    assert f"Host {MARK}" in agent.step()


@pytest.mark.slow
def test_a_contract_that_was_written_again_is_not_out_of_date_for_a_late_reader(host, alice, bob):
    alice.add("contract", "User", "id, full_name, email")
    branch(alice, "feat/ids", {"models.py": RETYPED})
    alice.sync()
    with later(60):
        alice.add("contract", "User", "id (now opaque, no number), full_name, email")
        alice.sync()
        assert "out of date" not in alice.run("plan").stdout
    with later(3600):
        bob.sync()
        assert "out of date" not in bob.run("plan").stdout
