"""`hivemind check` and `hivemind uses`."""

import pytest

from tests.code import MODELS, RENAMED, USES_IT, branch, commit, write
from tests.detection.project import PROJECT, USES_AN_ORDER, USES_ID, unadapted
from tests.team import Member, git


@pytest.fixture
def solo(tmp_path):
    """A repository with no remote and no plan."""
    git(tmp_path, "init", "--quiet", "--initial-branch=main")
    git(tmp_path, "config", "user.name", "Sol")
    member = Member(tmp_path)
    commit(member, PROJECT)
    return member


def changes(member):
    return {each["key"]: each["breaking"] for each in member.json("check", "--base", "main")["changes"]}


def test_check_lists_every_change_committed_or_not_and_leaves_nothing_behind(solo):
    branch(solo, "feat", {"models.py": RENAMED}, push=False)
    write(solo, {"api.py": "def ping() -> str: ...\n"})
    before = solo.fingerprint()
    found = solo.json("check", "--base", "main")
    assert found["changes"] == [
        {"key": "ping", "how": "added", "breaking": False, "old": None, "new": "ping() -> str", "path": "api.py"},
        *found["changes"][1:],
    ]
    assert changes(solo) == {"ping": False, "User.full_name": True, "User.display_name": False}
    assert "   BREAKING renamed `User.full_name` in models.py: display_name: str (was: full_name: str)\n" in (
        solo.run("check", "--base", "main").stdout
    )
    assert solo.fingerprint() == before and not solo.home.exists()


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_moved_file_breaks_its_imports_and_no_field(solo, is_committed):
    branch(solo, "feat")
    (commit if is_committed else write)(solo, {"models.py": None, "app/tables.py": MODELS})
    assert changes(solo) == {"Order": True, "User": True}


def test_a_deleted_file_removes_what_it_had(solo):
    write(solo, {"models.py": None})
    assert changes(solo)["User.id"] and changes(solo)["Order"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(solo, encoding):
    (solo.path / "models.py").write_bytes(f"# café\n{RENAMED}".replace("\n", "\r\n").encode(encoding))
    assert changes(solo) == {"User.full_name": True, "User.display_name": False}


def test_a_file_that_does_not_parse_is_named(solo):
    write(solo, {"models.py": "class User(:\n"})
    found = solo.json("check", "--base", "main")
    assert (found["changes"], found["unread"]) == ([], ["models.py"])
    assert "models.py: it has a syntax error, or is too large." in solo.run("check", "--base", "main").stdout


def test_files_that_a_sparse_checkout_leaves_out_are_not_removed(solo):
    commit(solo, {"api/models.py": MODELS})
    branch(solo, "feat", {"api/models.py": f"{MODELS}\n\ndef ping(): ...\n"}, push=False)
    solo.git("sparse-checkout", "set", "web")
    assert changes(solo) == {"ping": False}


def test_check_fails_for_what_its_base_has_broken_since(solo):
    commit(solo, {"models.py": RENAMED})
    solo.git("switch", "--quiet", "--create", "feat", "HEAD^")
    write(solo, {"greet.py": USES_IT})
    (use,) = unadapted(solo, "--base", "main")
    assert (use["key"], use["path"], use["line"], use["landing"]) == ("User.full_name", "greet.py", 2, "merged")


def test_uses_covers_the_checkout_without_what_is_ignored(solo):
    commit(solo, {"a.py": USES_ID, "orders.py": USES_AN_ORDER, ".gitignore": "build\n", "user.rb": "puts user.id\n"})
    write(solo, {"new.py": USES_ID, "build/a.py": USES_ID})
    uses = [{"path": "a.py", "line": 5}, {"path": "new.py", "line": 5}, {"path": "user.rb", "line": 1}]
    assert solo.json("uses", "User.id", "--path", "models.py") == {"format": 1, "uses": uses}
    assert solo.run("uses", "User.id").stdout == "a.py:5\nnew.py:5\nuser.rb:1\n"
    assert solo.run("uses", "Nobody.knows").stdout == "Nothing here uses `Nobody.knows`.\n"
    assert not solo.home.exists()


def test_uses_refuses_a_path_that_never_was_and_takes_a_deleted_one(solo):
    assert "There is no file model.py" in solo.run("uses", "User.id", "--path", "model.py", code=1).stderr
    commit(solo, {"models.py": None, "a.py": USES_ID})
    assert solo.run("uses", "User.id", "--path", "models.py").stdout == "a.py:5\n"


def test_a_contracts_key_stands_for_its_symbols(host, alice):
    alice.add("contract", "identity", "How users are known", symbols=["User.id"])
    write(alice, {"a.py": USES_ID})
    assert alice.run("uses", "identity").stdout == "a.py:5\n"


def test_the_way_out_that_check_names_works_with_a_base(host, bob):
    host.git("push", "--quiet", "origin", "main:release")
    branch(bob, "feat/greet", {"greet.py": USES_IT})
    host.commit({"models.py": RENAMED}, on="release")
    bob.git("fetch", "--quiet")
    assert "hivemind ack KEY --unaffected" in bob.run("check", "--base", "origin/release", code=1).stdout
    bob.run("ack", "User.full_name", "--unaffected")
    bob.run("check", "--base", "origin/release")
