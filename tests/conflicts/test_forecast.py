"""What `check` and `status` foresee, held against git's own merge."""

import subprocess

import pytest

from tests.code import branch, commit, pull, write
from tests.conflicts.shop import (
    CRUD,
    DELETE,
    ELSEWHERE,
    HEADER,
    HERS,
    HIS,
    INSERT,
    LATER,
    LINES,
    LONG,
    PATH,
    TOTAL,
    conflicts,
    crud,
    django,
    git_conflicts,
)
from tests.team import sync

pytestmark = pytest.mark.slow


CASES = {
    "the same line": ({PATH: HERS}, {PATH: HIS}, "lines", "lines"),
    "the next line": ({PATH: HERS}, {PATH: crud("self, email", "self, mail")}, "lines", "lines"),
    "a line between": ({PATH: HERS}, {PATH: crud("return user", "return None")}, None, None),
    "another class": ({PATH: HERS}, {PATH: ELSEWHERE}, None, None),
    "the same edit": ({PATH: HERS}, {PATH: crud(TOTAL, "0", text=HERS)}, None, None),
    "both append": ({PATH: CRUD + "a = 1\n"}, {PATH: CRUD + "b = 1\n"}, "lines", "lines"),
    "two secrets": (
        {PATH: crud("LIMIT = 10", 'password = "correct-horse-9"')},
        {PATH: crud("LIMIT = 10", 'password = "battery-staple-7"')},
        "lines",
        "lines",
    ),
    "deleted and changed": ({PATH: None}, {PATH: HIS}, "deleting", "deleted"),
    "deleted twice": ({PATH: None}, {PATH: None}, None, None),
    "deleted and renamed": ({PATH: None}, {PATH: None, "api/store.py": CRUD}, "deleting", "deleted"),
    "renamed, the same line": ({PATH: None, "api/store.py": HERS}, {PATH: HIS}, "lines", "lines"),
    "renamed, other lines": ({PATH: None, "api/store.py": HERS}, {PATH: ELSEWHERE}, None, None),
    "renamed apart": ({PATH: None, "api/a.py": CRUD}, {PATH: None, "api/b.py": CRUD}, "renamed", "renamed"),
    "renamed alike": ({PATH: None, "api/a.py": HERS}, {PATH: None, "api/a.py": ELSEWHERE}, None, None),
    "renamed onto a new file": ({PATH: None, "api/a.py": CRUD}, {"api/a.py": "x = 1\n"}, "added", "added"),
    "two new files": ({"new.py": "a = 1\n"}, {"new.py": "b = 1\n"}, "added", "added"),
    "one new file twice": ({"new.py": "a = 1\n"}, {"new.py": "a = 1\n"}, None, None),
}
IDENTICAL = ("the same edit", "one new file twice")  # Only pushed code has the hashes that show it.


def test_each_kind_of_change_on_both_sides_gets_gits_verdict(host, alice, bob):
    start = alice.git("rev-parse", "HEAD")
    for name, (hers, his, she_hears, he_hears) in CASES.items():
        for member, files in ((alice, hers), (bob, his)):
            member.git("reset", "--quiet", "--hard", start)
            write(member, files)
            member.git("add", "--all")
            if name in IDENTICAL:
                member.git("commit", "--quiet", "--message", member.name)
                member.git("push", "--quiet", "--force", "origin", f"HEAD:refs/heads/{member.name}")
        sync(alice, bob)
        found = [[how for _, _, how in conflicts(member)] for member in (alice, bob)]
        assert found == [[how] if how else [] for how in (she_hears, he_hears)], name
        assert git_conflicts(alice, bob) == bool(he_hears), name
        for member in (alice, bob) if name in IDENTICAL else ():
            member.git("push", "--quiet", "origin", f":{member.name}")


def test_uncommitted_unpushed_and_pushed_work_count_alike_and_need_no_agent(host, alice, bob):
    write(bob, {PATH: HIS})
    branch(alice, "feat/invites")
    for stage in (
        lambda: write(alice, {PATH: HERS}),
        lambda: commit(alice),
        lambda: alice.git("push", "--quiet", "origin", "HEAD"),
        lambda: alice.git("switch", "--quiet", "main"),
    ):
        stage()
        sync(alice, bob)
        assert conflicts(bob) == LINES


@pytest.mark.parametrize("newer", ["alice", "bob"])
def test_lines_are_followed_from_one_base_to_the_other(host, alice, bob, newer):
    host.commit({PATH: None, "api/store.py": HEADER + CRUD})
    pull({"alice": alice, "bob": bob}[newer])

    def change(member, text):
        write(member, {"api/store.py": HEADER + text} if member.name.startswith(newer) else {PATH: text})
        sync(alice, bob)

    change(alice, HERS)
    change(bob, ELSEWHERE)
    assert conflicts(alice) == conflicts(bob) == []
    change(bob, HIS)
    assert [who for _, who, _ in conflicts(alice) + conflicts(bob)] == ["bob", "alice"]
    assert git_conflicts(alice, bob)


def test_the_default_branch_may_move_under_the_work(host, bob):
    branch(bob, "feat/register", {PATH: HIS})
    host.commit({PATH: ELSEWHERE})
    bob.sync()
    assert conflicts(bob) == []
    host.commit({PATH: HERS})
    bob.sync()
    assert conflicts(bob) == [(PATH, "main", "lines")]
    assert f"{bob.name} on feat/register with main: {PATH}" in bob.run("status").stdout


def test_with_a_base_it_needs_no_plan_and_no_remote(team):
    carol = team.join("Carol")
    carol.git("remote", "remove", "origin")
    commit(carol, {PATH: CRUD})
    branch(carol, "other", {PATH: HERS}, push=False)
    carol.git("switch", "--quiet", "main")
    write(carol, {PATH: HIS})
    assert "the same lines of api/crud.py" in carol.run("check", "--base", "other", code=1).stdout
    assert not carol.home.exists()


def test_a_stacked_branch_conflicts_only_in_what_both_have_changed_since(host, alice, bob):
    branch(alice, "feat/invites", {PATH: HERS, "steps.py": LONG})
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "--create", "feat/more", "origin/feat/invites")
    commit(bob, {PATH: HIS, "steps.py": LONG.replace("= 5\n", "= 'five'\n")})
    sync(alice, bob)
    assert conflicts(alice) == conflicts(bob) == []
    write(alice, {"steps.py": LONG.replace("= 30\n", "= 'thirty'\n")})
    sync(alice, bob)
    assert conflicts(alice) == conflicts(bob) == []
    write(alice, {"steps.py": LONG.replace("= 5\n", "= 'V'\n")})
    sync(alice, bob)
    assert (conflicts(alice), conflicts(bob)) == ([("steps.py", "bob", "lines")], [("steps.py", "alice", "lines")])
    assert git_conflicts(alice, bob)


def test_a_stack_on_a_branch_whose_author_has_left_is_judged_by_what_is_known(host, alice, bob):
    branch(alice, "feat/invites", {PATH: HERS, "steps.py": LONG})
    write(alice, {PATH: crud(TOTAL, "0", text=HERS), "steps.py": LONG + "last = 1\n"})
    alice.sync()
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "feat/invites")
    write(bob, {PATH: HIS, "steps.py": LONG.replace("= 5\n", "= 'five'\n")})
    bob.sync()
    assert conflicts(bob) == []
    write(bob, {PATH: crud(TOTAL, "1", text=HERS)})
    assert conflicts(bob) == LINES


def test_a_branch_that_was_pushed_under_another_name_is_still_there(agent, alice, bob):
    branch(alice, "wip", {PATH: HERS}, push=False)
    alice.git("push", "--quiet", "origin", "HEAD:feat/invites")
    sync(alice, bob)
    bob.sync()
    assert "git fetch origin feat/invites &&" in agent.try_edit(PATH, HIS)


def test_a_shallow_clone_finds_her_lines_without_her_base(invites, host, team):
    host.commit({PATH: HEADER + CRUD})
    carol = team.join("Carol", "--depth=1", url=f"file://{team.origin}")
    write(carol, {PATH: HEADER + ELSEWHERE})
    carol.sync()
    assert conflicts(carol) == []
    write(carol, {PATH: HEADER + HIS})
    assert conflicts(carol) == LINES


def test_two_migrations_with_one_parent_conflict_until_one_follows_the_other(host, agent, alice, bob):
    def migration(revision, parent):
        return f'revision = "{revision}"\ndown_revision = "{parent}"\n'

    branch(alice, "feat/invites", {"versions/a1_invites.py": migration("a1", "base")})
    sync(alice, bob)
    stop = agent.try_edit("versions/b1_orders.py", migration("b1", "base"))
    assert "the same number or parent as versions/b1_orders.py: versions/a1_invites.py" in stop
    assert agent.try_edit("versions/b2_orders.py", migration("b2", "a1")) == ""
    write(bob, {"versions/b1_orders.py": migration("b1", "base")})
    assert conflicts(bob) == [("versions/b1_orders.py", "alice", "migration")]
    host.merge("feat/invites")
    bob.sync()
    assert conflicts(bob) == [("versions/b1_orders.py", "main", "migration")]
    write(bob, {"versions/b1_orders.py": migration("b1", "a1")})
    assert conflicts(bob) == []


def test_check_and_status_say_who_conflicts_with_whom(invites, team, alice, bob):
    branch(bob, "feat/register", {PATH: crud(INSERT, "register(email)", DELETE, "pass")})
    carol, untouched = team.join("Carol"), bob.fingerprint()
    sync(bob, carol)
    assert bob.run("check", code=1).stdout.splitlines()[2:4] == [
        "Merge conflicts ahead:",
        f"🎯 {alice.name} has changed the same lines of {PATH} (`Users.create_user`, line 8) on feat/invites, "
        "for task `invites`",
    ]
    assert (
        f"Conflicts  {bob.name} on feat/register with {alice.name} on feat/invites: {PATH}" in bob.run("status").stdout
    )
    (pair,) = carol.json("status")["conflicts"]
    assert ({pair["member"], pair["other_member"]}, pair["paths"]) == ({alice.name, bob.name}, [PATH])
    assert bob.fingerprint() == untouched


def test_no_line_of_unpushed_source_reaches_the_remote_but_the_shapes_that_break(host, team, alice, bob):
    alice.run("config", "unset", "detection")
    host.commit({"models.py": "class Account:\n    number: int\n"})
    pull(alice)
    branch(alice, "feat/invites", {"steps.py": LONG})
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "feat/invites")
    private = {
        PATH: crud(INSERT, "zq_body(email)", "def total", "def _zq_helper(self):\n        pass\n\n    def total"),
        "models.py": "class Account:\n    number: UUID = zq_default()  # zq_comment\n",
        "steps.py": LONG.replace("= 5\n", "= zq_step\n"),
        "shop/migrations/0002_b.py": 'dependencies = [("shop", "0001_zq_parent")]\n',
        "versions/new.py": 'revision = "zq_revision"\ndown_revision = "zq_down"\n',
    }
    commit(alice, dict(list(private.items())[:2]))
    write(alice, private)
    alice.git("add", "--all")
    write(bob, {PATH: HIS, "steps.py": LONG.replace("= 5\n", "= zq_his\n")})
    alice.run("claim", "invites")
    alice.run("done", "invites")
    sync(alice, bob, alice)
    assert len(conflicts(bob)) == 2
    argv = ["git", "cat-file", "--batch-all-objects", "--batch"]
    everything = subprocess.run(argv, cwd=team.origin, capture_output=True, check=True).stdout
    assert b"number: UUID" in everything and b'"slots"' in everything
    assert b"zq_" not in everything


@pytest.mark.parametrize("his", [{"steps.py": None}, {PATH: CRUD}], ids=["deletes her file", "undoes her change"])
def test_a_stack_that_takes_back_part_of_the_branch_under_it(host, alice, bob, his):
    branch(alice, "feat/invites", {PATH: HERS, "steps.py": LONG})
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "--create", "feat/more", "origin/feat/invites")
    commit(bob, his)
    commit(alice, {PATH: LATER, "steps.py": LONG + "more = 1\n"})
    sync(alice, bob, alice)
    found = conflicts(bob)
    assert git_conflicts(alice, bob)
    assert found


def test_two_migrations_conflict_after_a_pull_too_until_one_joins_them(host, bob):
    branch(bob, "feat/b", {"shop/migrations/0002_b.py": django("0001_initial")})
    host.commit({"shop/migrations/0002_a.py": django("0001_initial")})
    pull(bob)
    assert conflicts(bob) == [("shop/migrations/0002_b.py", "main", "migration")]
    assert "0002_a.py on main [merged; in your checkout]" in bob.run("check", code=1).stdout
    write(bob, {"shop/migrations/0003_merge.py": django("0002_a", "0002_b")})
    assert conflicts(bob) == []


def test_what_one_has_pushed_to_a_shared_branch_conflicts_with_what_the_other_has_not(invites, alice, bob):
    write(alice, {PATH: LATER})
    bob.git("fetch", "--quiet")
    bob.git("switch", "--quiet", "feat/invites")
    commit(bob, {PATH: HIS}, push=True)
    sync(alice, bob)
    assert (conflicts(alice), conflicts(bob)) == ([(PATH, "bob", "lines")], LINES)
