"""An agent hears who else is in a file as it reads it."""

import pytest

from hivemind_helper.agents.reads import read_by
from hivemind_helper.plan.text import FRAMING
from tests.code import commit, write
from tests.conflicts.shop import CRUD, DELETE, HEADER, HERS, HIS, PATH, TOTAL, crud
from tests.queue.following import commands_in, finish, follow, with_carol
from tests.team import git, sync, told


@pytest.fixture
def his(host, bob):
    bob.agent().start()
    return bob.agent()


def running(agent, command):
    return told(agent.reply("PostToolUse", tool_name="Bash", tool_input={"command": command}))


def test_once_with_whose_for_what_where_and_the_command_that_builds_on_it(his, alice, bob):
    commit(alice, {PATH: crud(TOTAL, "0", text=HERS)}, push=True)
    write(bob, {PATH: HEADER + CRUD})
    sync(alice, bob)
    assert his.read("README.md") == ""
    said = his.read(PATH)
    assert said.splitlines() == [
        "[hivemind] Others are at work in the same files.",
        f"- {alice.name} is changing {PATH} (in `Users.create_user`, `Orders.total`) on feat/invites, "
        "for task `invites`",
        "If you need the same lines, commit what you have, and build on feat/invites.",
        "   Run: git fetch origin feat/invites && git merge --no-edit FETCH_HEAD",
        FRAMING,
    ]
    assert his.read(PATH) == running(his, f"cat {PATH}") == his.try_edit(PATH, HIS) == ""
    commit(bob)
    follow(bob, commands_in(said))
    assert "invite(email)" in (bob.path / PATH).read_text(encoding="utf-8")


def test_two_teammates_on_a_default_branch_of_any_name_are_each_told(team, his, host, alice, bob):
    host.git("push", "--quiet", "origin", "main:next")
    git(team.origin, "symbolic-ref", "HEAD", "refs/heads/next")
    for member in (alice, with_carol(team, alice)):
        member.git("fetch", "--quiet")
        member.git("switch", "--quiet", "next")
        write(member, {PATH: HERS})
        member.run("sync")
        bob.run("sync")
        said = his.read(PATH)
        assert said.count("is changing") == 1 and f"{member.name} is changing {PATH}" in said


def test_unpushed_work_has_no_command(his, alice, bob):
    write(alice, {PATH: crud(DELETE, f"{DELETE}\n        audit(user)")})
    sync(alice, bob)
    said = running(his, "cd api && sed -n '1,40p' crud.py | head")
    assert "(at or after `Users.delete_user`) on feat/invites, for task `invites` [not pushed]" in said
    assert commands_in(said) == []


def test_the_first_is_not_told_to_build_on_the_second(host, alice, bob):
    finish(alice, "invites", {"a.py": "a = 1\n"})
    commit(bob, {PATH: HIS}, push=True)
    sync(alice, bob, alice)
    said = alice.agent().read(PATH)
    assert f"{bob.name} is changing {PATH}" in said and commands_in(said) == []


def test_only_a_reader_that_is_still_on_the_default_branch_is_sent_to_a_new_one(his, alice, bob):
    commit(alice, {PATH: HERS}, push=True)
    bob.git("switch", "--quiet", "main")
    sync(alice, bob)
    assert commands_in(bob.agent("other").read(PATH))[0].startswith("git switch --create work/signup && git fetch")
    bob.git("switch", "--quiet", "feat/signup")
    assert commands_in(his.read(PATH))[0].startswith("git fetch")


def test_codex_reads_with_its_shell(his, alice, bob):
    commit(alice, {PATH: HERS}, push=True)
    sync(alice, bob)
    payload = {"hook_event_name": "PostToolUse", "session_id": "c", "cwd": str(bob.path), "turn_id": "t"}
    said = told(bob.hook("codex", payload | {"tool_name": "Bash", "tool_input": {"command": "nl -ba api/*.py"}}))
    assert f"{alice.name} is changing {PATH}" in said


@pytest.mark.parametrize(
    ("command", "is_read"),
    [
        ("cat a.py", True),
        ("head -n 5 'a.py' b.py", True),
        ("ls; /usr/bin/grep -n x a.py 2>/dev/null", True),
        ("ls\ntail a.py", True),
        ("bash -lc 'cat a.py'", True),
        ("cd sub && cat ../a.py", True),
        ("LC_ALL=C grep '(' a.py", True),
        ("ls # first\n(cat a.py)", True),
        ("cd sub && cat a.py", False),
        ("cat > a.py <<'E'\nit's\nE", False),
        ("cat b.py > a.py", False),
        ("python a.py", False),
        ("echo 'cat a.py'", False),
        ("cat 'a.py", False),
        ("", False),
    ],
)
def test_plain_shell_commands(tmp_path, command, is_read):
    assert (tmp_path / "a.py" in [(tmp_path / each).resolve() for each in read_by(command, str(tmp_path))]) == is_read
