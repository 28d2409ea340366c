"""Git's own verdict on code in reach, with no limit of files."""

import threading

import pytest

from hivemind_helper.clone import git as hiveminds_git
from hivemind_helper.code import diffs
from hivemind_helper.code.conflicts import rivals
from tests.code import RENAMED, USES_IT, branch, commit, pull, write
from tests.conflicts.shop import CRUD, ELSEWHERE, HERS, HIS, LONG, PATH, STOPPED, git_conflicts
from tests.reach.people import checked, conflicts
from tests.team import git, sync

pytestmark = pytest.mark.slow

ONE, OTHER = LONG.replace("= 1\n", "= 'one'\n"), LONG.replace("= 30\n", "= 'other'\n")
START = {
    ".gitattributes": "NEWS merge=union\nschema.dump -merge\n",
    **dict.fromkeys(("NEWS", "schema.dump", "uv.lock", "plain.txt", "lib/a.txt"), LONG),
    "lib/b.txt": CRUD,
}
CASES = {
    "a lock file": ({"uv.lock": LONG + "a\n"}, {"uv.lock": LONG + "b\n"}, [("uv.lock", "lines")]),
    "line endings": ({"plain.txt": LONG.replace("\n", "\r\n")}, {"plain.txt": ONE}, [("plain.txt", "lines")]),
    "no merging": ({"schema.dump": ONE}, {"schema.dump": OTHER}, [("schema.dump", "lines")]),
    "a union": ({"NEWS": LONG + "a\n"}, {"NEWS": LONG + "b\n"}, []),
    "other lines": ({"plain.txt": ONE}, {"plain.txt": OTHER}, []),
    "the same edit": ({"plain.txt": ONE}, {"plain.txt": ONE}, []),
    "a file and a folder": ({"docs/a.md": "a\n"}, {"docs": "b\n"}, [("docs", "added")]),
    "a new file in a renamed folder": (
        {"lib/a.txt": None, "lib/b.txt": None, "src/a.txt": LONG, "src/b.txt": CRUD},
        {"lib/c.txt": "c\n"},
        [("lib/c.txt", "added")],
    ),
    "they rename": ({PATH: None, "api/store.py": HERS}, {PATH: HIS}, [(PATH, "lines")]),
    "we rename": ({PATH: HERS}, {PATH: None, "api/store.py": HIS}, [("api/store.py", "lines")]),
    "we rename, other lines": ({PATH: HERS}, {PATH: None, "api/store.py": ELSEWHERE}, []),
    "both rename": ({PATH: None, "a.py": CRUD}, {PATH: None, "b.py": CRUD}, [("b.py", "renamed")]),
    "they delete": ({PATH: None}, {PATH: HIS}, [(PATH, "deleted")]),
    "they delete what we rename": ({PATH: None}, {PATH: None, "b.py": CRUD}, [("b.py", "deleted")]),
    "we delete what they rename": ({PATH: None, "a.py": CRUD}, {PATH: None}, [(PATH, "deleting")]),
    "odd names": ({"a b/ü*.txt": "a\n"}, {"a b/ü*.txt": "b\n"}, [("a b/ü*.txt", "added")]),
}


@pytest.fixture
def start(host, bob):
    host.commit(START)
    pull(bob)
    return bob.git("rev-parse", "HEAD")


def test_uncommitted_and_committed_work_get_gits_verdict(start, carol, bob):
    for name, (hers, his, expected) in CASES.items():
        bob.git("reset", "--quiet", "--hard", start)
        carol.push("hers", hers, name)
        write(bob, his)
        assert [found[1:] for found in conflicts(bob)] == expected, name
        assert git_conflicts(carol, bob) == bool(expected), name
        assert [(each["path"], each["how"]) for each in checked(bob)["conflicts"]] == expected, name


def test_a_submodule_counts(host, carol, bob):
    for member, digit in ((carol, "1"), (bob, "2")):
        member.git("switch", "--quiet", "--create", f"lib{digit}")
        member.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},vendor/lib")
        member.git("commit", "--quiet", "--message=Library")
        member.git("push", "--quiet", "origin", "HEAD")
    assert conflicts(bob) == [("lib1", "vendor/lib", "added")]


@pytest.mark.parametrize("is_pushed", [True, False])
def test_attributes_decide_what_stops_an_edit(start, agent, alice, bob, is_pushed):
    pull(alice)
    branch(alice, "hers", {"NEWS": LONG + "a\n", "schema.dump": ONE}, push=is_pushed)
    sync(alice, bob)
    assert agent.try_edit("NEWS", LONG + "b\n") == agent.edit("NEWS", LONG + "b\n") == "" and conflicts(bob) == []
    assert (STOPPED in agent.try_edit("schema.dump", OTHER)) == is_pushed


def test_no_program_of_the_users_is_run_and_its_files_are_named(start, carol, bob):
    (bob.path / ".git/info/attributes").write_text("plain.txt merge=mine\n*.bin filter=mine\n", encoding="utf-8")
    bob.git("config", "merge.mine.driver", "touch ran")
    bob.git("config", "filter.mine.clean", "touch ran")
    carol.push("hers", {"plain.txt": LONG + "a\n", "x.bin": "a"})
    write(bob, {"plain.txt": LONG + "b\n", "x.bin": "b"})
    assert conflicts(bob) == [] and not (bob.path / "ran").exists()
    assert "plain.txt" in [each.get("path") for each in checked(bob)["unchecked"]]


def test_every_conflict_with_a_formatters_branch_is_foreseen(host, agent, carol, bob):
    names = [f"pkg/m{number:03}.txt" for number in range(600)]
    host.commit({name: f"x = '{name}'\n" for name in names})
    pull(bob)
    carol.push("format", {name: f'x = "{name}"\n' for name in names})
    bob.sync()
    assert STOPPED in agent.try_edit(names[-1], "x = 1\n")
    write(bob, dict.fromkeys(names[::30], "x = 1\n"))
    assert [path for _, path, _ in conflicts(bob)] == names[::30]


@pytest.mark.parametrize("is_pushed", [True, False])
def test_thousands_of_untracked_files_hide_nothing(agent, alice, bob, is_pushed):
    branch(alice, "hers", {PATH: HERS, "models.py": RENAMED}, push=is_pushed)
    branch(bob, "his", {PATH: HIS})
    for member in (alice, bob):
        write(member, {f"a/{number}.py": "x = 1\n" for number in range(2500)})
    write(bob, {"z_greet.py": USES_IT})
    sync(alice, bob)
    said, found = agent.step(), checked(bob)
    assert "you use it: z_greet.py:2" in said and "will not merge cleanly" in said
    assert [each["path"] for each in (*found["conflicts"], *found["unadapted"])] == [PATH, "z_greet.py"]


def test_every_worktree_counts_and_one_without_an_agent_is_not_shared(team, agent, bob):
    for number in range(22):
        bob.git("worktree", "add", "--quiet", "-b", f"w{number}", path := team.folder / f"w{number}")
        (path / PATH).write_text(HERS + f"n = {number}\n", encoding="utf-8")
        (path / "models.py").write_text(RENAMED.replace("total", f"total{number}"), encoding="utf-8")
    write(bob, {PATH: HIS, "greet.py": USES_IT})
    assert len(conflicts(bob)) == 22 and "you use it: greet.py:2" in agent.step()
    assert len({each["text"] for each in bob.hive().store.changes() if each["key"] == "Order.total"}) == 22
    assert '"branch":"w' not in git(team.origin, "show", f"refs/hivemind-live/{bob.name}:footprints.json")


def test_an_old_git_goes_by_line_numbers_and_says_so(host, carol, bob, monkeypatch):
    monkeypatch.setattr(hiveminds_git, "version", lambda: (2, 37))
    monkeypatch.setattr(hiveminds_git, "ScratchRepository", None)
    carol.push("hers", {PATH: HERS})
    commit(bob, {PATH: ELSEWHERE})
    assert conflicts(bob) == [] and "older than 2.38" in checked(bob)["unchecked"][0]["why"]
    write(bob, {PATH: HIS})
    assert conflicts(bob) == [("hers", PATH, "lines")]


def test_a_stuck_git_does_not_hold_an_edit_up(agent, carol, bob, monkeypatch):
    carol.push("hers", {PATH: HERS})
    bob.sync()
    released = threading.Event()
    monkeypatch.setattr(rivals, "_GIT_SECONDS", 0.05)
    monkeypatch.setattr(diffs, "find_edits", lambda _: released.wait())
    try:
        assert agent.try_edit(PATH, HIS) == ""
    finally:
        released.set()


def test_a_forced_push_to_main_hides_no_conflict_with_it(host, bob):
    host.commit({"a.txt": "a\n"})
    pull(bob)
    branch(bob, "his", {PATH: HIS})
    host.git("commit", "--quiet", "--amend", "--message=Reworded")
    host.git("push", "--quiet", "--force", "origin", "main")
    host.commit({PATH: HERS})
    assert conflicts(bob) == [("main", PATH, "lines")]


def test_a_new_file_under_a_renamed_parent_folder(host, carol, bob):
    host.commit({"lib/x/a.txt": LONG, "lib/y/b.txt": CRUD})
    pull(bob)
    carol.push("hers", {"lib/x/a.txt": None, "lib/y/b.txt": None, "src/x/a.txt": LONG, "src/y/b.txt": CRUD})
    branch(bob, "his", {"lib/c.txt": "c\n"})
    found = conflicts(bob)
    assert git_conflicts(carol, bob)
    assert found == [("hers", "lib/c.txt", "added")]


def test_a_treeless_clone_names_the_branch_that_it_cannot_read(team, host, carol):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    carol.push("hers", {PATH: HERS})
    host.commit({"api/other.py": "x = 1\n"})
    eve = team.join("Eve", "--filter=tree:0", url=f"file://{team.origin}")
    branch(eve, "his", {PATH: HIS}, push=False)
    eve.sync()
    assert "hers" in [each.get("branch") for each in checked(eve)["unchecked"]]
