"""Where a contract's code is, whatever the team does with its branch."""

import pytest

from hivemind_helper.daemon.rounds import Round
from tests.cases import crossed
from tests.code import MODELS, RENAMED, WAYS_TO_MERGE, branch, commit, landing, pull, rename_full_name, write
from tests.team import git, sync

pytestmark = pytest.mark.slow

OLD_TEXT, NEW_TEXT = "id, full_name, email", "id, display_name, email"


@pytest.fixture
def renamed(team, host, alice, bob):
    """Alice has pushed a rename and published it. Unless a test has her sync again, she is offline."""

    def push_the_rename():
        rename_full_name(alice)
        sync(alice, bob)

    team.play(push_the_rename)


def after_a_sync(member, key="User"):
    member.sync()
    return landing(member, key)


def test_it_says_how_far_unmerged_code_has_got(host, alice, bob):
    assert landing(bob, "User") == (None, None)
    branch(alice, "feat/names")
    write(alice, {"models.py": RENAMED})
    assert "uncommitted" in alice.run("add", "contract", "User", NEW_TEXT, "--breaking").stdout
    for act, mark in (
        (lambda: None, f"unmerged: uncommitted in the tree of {alice.name}, on branch feat/names"),
        (lambda: commit(alice), "unmerged: on branch feat/names, not pushed"),
        (lambda: alice.git("push", "--quiet", "origin", "HEAD"), "unmerged: on branch feat/names"),
    ):
        act()
        sync(alice, bob)
        assert f"[{mark}]" in bob.run("plan").stdout.replace("\n", " ")
        assert f"code: {mark}\n" in bob.run("show", "User").stdout
        assert f"[{mark}]" in bob.agent(mark[-9:].replace("/", "").replace(" ", "") + str(len(mark))).start()
    assert (landing(alice, "User"), landing(bob, "User")) == (("unmerged", True), ("unmerged", False))


@pytest.mark.parametrize(("way", "delete"), crossed(WAYS_TO_MERGE, [False, True]))
def test_a_merge_on_the_host_is_seen_with_its_author_offline_and_nobody_fetching(renamed, host, bob, way, delete):
    host.commit({"models.py": f"import uuid\n\n\n{MODELS}"})
    assert after_a_sync(bob) == ("unmerged", False)
    host.merge("feat/names", way, delete)
    untouched = bob.fingerprint()
    assert after_a_sync(bob) == ("merged", False)
    assert bob.fingerprint() == untouched
    pull(bob)
    assert landing(bob, "User") == ("merged", True)
    assert f"- `User`: {NEW_TEXT} [merged; in your checkout]" in bob.agent().start()


@pytest.mark.parametrize(("way", "delete"), crossed(["merge", "rebase", "amended"], [True, False]))
def test_a_review_fix_to_its_very_line_does_not_hide_the_merge(renamed, host, bob, way, delete):
    fix = {"models.py": RENAMED.replace("display_name: str", "display_name: Optional[Text] = None")}
    if way == "amended":
        host.merge("feat/names", "squash", delete, amend=fix)
    else:
        host.commit(fix, on="feat/names")
        host.merge("feat/names", way, delete)
    assert after_a_sync(bob) == ("merged", False)


def test_code_that_is_written_after_publishing_and_on_another_branch_is_tied(host, alice, bob):
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    branch(alice, "feat/other", {"models.py": MODELS.replace("total: int", "total: float")})
    sync(alice, bob)
    assert landing(bob, "User") == (None, None)
    alice.git("switch", "--quiet", "main")
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    assert bob.json("show", "User")["code"]["branch"] == "feat/names"
    host.merge("feat/other")
    assert after_a_sync(bob) == ("unmerged", False)


def test_code_that_was_pushed_to_main_before_publishing_is_merged(host, alice, bob):
    commit(alice, {"models.py": RENAMED}, push=True)
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    alice.run("add", "contract", "Order.total", "cents", "--breaking")
    sync(alice, bob)
    assert (landing(bob, "User"), landing(bob, "Order.total")) == (("merged", False), (None, None))


def test_a_contract_that_describes_old_code_is_not_tied_to_later_work_on_it(host, alice, bob):
    branch(alice, "spike", {"models.py": MODELS.replace("    email", "    backup_email: str\n    email")})
    sync(alice, bob)
    assert landing(bob, "User") == (None, None)


@pytest.mark.parametrize("seen_by", ["its author", "a teammate"])
def test_an_abandoned_change_gives_the_text_back_and_that_can_be_undone(renamed, host, alice, bob, seen_by):
    host.delete("feat/names")
    if seen_by == "its author":
        alice.git("switch", "--quiet", "main")
        alice.sync()
    assert after_a_sync(bob) == ("abandoned", False)
    entry = bob.json("show", "User")
    assert (entry["text"], entry["breaking"], entry["author"]) == (OLD_TEXT, None, alice.name)
    assert "abandoned" in entry["reason"] and "feat/names" in entry["reason"]
    assert "BREAKING" not in bob.agent().start() + bob.run("plan").stdout
    bob.run("undo", "User")
    sync(bob, alice, bob)
    assert (alice.entries()["User"].text, landing(bob, "User")) == (NEW_TEXT, (None, None))
    assert alice.entries()["User"].breaking["was"] == OLD_TEXT


def test_discarded_work_is_abandoned_and_stashed_work_is_not(host, alice):
    write(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    alice.git("stash", "--quiet")
    assert after_a_sync(alice) == ("unmerged", False)
    alice.git("stash", "drop", "--quiet")
    assert after_a_sync(alice) == ("abandoned", False)
    write(alice, {"models.py": RENAMED})
    assert after_a_sync(alice) == ("unmerged", True)
    assert alice.entries()["User"].text == NEW_TEXT


def test_a_contract_that_an_abandoned_one_replaced_comes_back(host, alice):
    commit(alice, {".env.example": "DB_URL=\n"}, push=True)
    alice.add("contract", "DB_URL", "postgres URL")
    branch(alice, "spike", {".env.example": "DATABASE_URL=\n"}, push=False)
    alice.run("add", "contract", "DATABASE_URL", "postgres URL", "--breaking", "--replaces", "DB_URL")
    assert alice.entries()["DATABASE_URL"].code["removed"] == ["DB_URL"]
    alice.git("switch", "--quiet", "main")
    alice.git("branch", "--quiet", "-D", "spike")
    alice.sync()
    assert [alice.entries()[key].status for key in ("DB_URL", "DATABASE_URL")] == ["open", "retired"]


def test_two_changes_on_one_abandoned_branch_both_go(renamed, host, alice, bob):
    commit(alice, {"models.py": RENAMED.replace("display_name", "nickname")}, push=True)
    alice.run("add", "contract", "User", "id, nickname, email", "--breaking")
    sync(alice, bob)
    host.delete("feat/names")
    assert after_a_sync(bob) == ("abandoned", False)
    assert (bob.entries()["User"].text, bob.entries()["User"].breaking) == (OLD_TEXT, None)


@pytest.mark.parametrize("seen_by", ["its author", "a teammate"])
@pytest.mark.parametrize("how", ["renamed", "stacked"])
def test_a_renamed_or_stacked_branch_is_not_abandoned(renamed, host, alice, bob, how, seen_by):
    if how == "renamed":
        alice.git("branch", "--move", "feat/better")
    else:
        branch(alice, "feat/better", {"more.py": "more = 1\n"}, push=False)
        alice.git("branch", "--quiet", "-D", "feat/names")
    alice.git("push", "--quiet", "origin", "feat/better", ":feat/names")
    sync(*([alice] if seen_by == "its author" else []), bob)
    assert (landing(bob, "User"), bob.entries()["User"].code["branch"]) == (("unmerged", False), "feat/better")
    host.merge("feat/better")
    assert after_a_sync(bob) == ("merged", False)


def test_a_branch_that_its_author_is_still_on_is_not_abandoned(renamed, host, alice, bob):
    host.delete("feat/names")
    sync(alice, bob)
    assert "not pushed" in bob.run("show", "User").stdout
    alice.git("push", "--quiet", "origin", "HEAD")
    sync(alice, bob)
    assert bob.entries()["User"].code["place"] == "host"


def test_a_rebase_that_has_stopped_abandons_nothing(host, alice):
    rename_full_name(alice, push=False)
    host.commit({"models.py": MODELS.replace("full_name: str", "full_name: Text")})
    alice.git("fetch", "--quiet")
    with pytest.raises(AssertionError, match="conflict"):
        alice.git("rebase", "origin/main")
    alice.git("checkout", "--quiet", "--ours", "models.py")
    assert after_a_sync(alice)[0] == "unmerged"


@pytest.mark.parametrize("merge_was_seen", [True, False])
def test_a_revert_gives_the_text_back_and_reverting_that_restores_the_change(renamed, host, bob, merge_was_seen):
    host.merge("feat/names", "merge")
    if merge_was_seen:
        bob.sync()
    host.revert()
    assert after_a_sync(bob) == ("reverted", False)
    assert (bob.entries()["User"].text, bob.entries()["User"].breaking) == (OLD_TEXT, None)
    host.revert()
    assert after_a_sync(bob) == ("merged", False)
    assert (bob.entries()["User"].text, bob.entries()["User"].breaking["was"]) == (NEW_TEXT, OLD_TEXT)


@pytest.mark.parametrize(
    "later",
    [{"models.py": RENAMED.replace("display_name: str", "label: Text")}, {"models.py": None, "db/user.py": RENAMED}],
    ids=["rewritten", "moved"],
)
def test_later_work_on_the_same_lines_is_no_revert(renamed, host, bob, later):
    host.merge("feat/names")
    host.commit(later)
    pull(bob)
    assert after_a_sync(bob) == ("merged", True)


def test_another_change_to_the_same_line_is_no_merge(renamed, host, bob):
    host.commit({"models.py": MODELS.replace("full_name", "legal_name")})
    assert after_a_sync(bob) == ("unmerged", False)
    host.delete("feat/names")
    assert after_a_sync(bob) == (None, None)  # It may have been a review's doing.
    assert bob.entries()["User"].text == NEW_TEXT


def test_merging_other_commits_of_its_branch_is_no_merge(host, alice, bob):
    branch(alice, "feat/names", {"big.py": "".join(f"line_{n} = {n}\n" for n in range(50))})
    commit(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    sync(alice, bob)
    host.merge("feat/names", delete=False)
    assert after_a_sync(bob) == ("unmerged", False)


def test_clones_that_see_a_merge_together_record_it_once(renamed, host, team, alice, bob):
    carol = team.join("Carol").take_part()
    carol.sync()
    host.merge("feat/names")
    for each in [Round(member.hive().store) for member in (bob, carol)]:
        each.syncer.pull()
        each.follow_code()
    assert landing(bob, "User") == landing(carol, "User") == ("merged", False)
    sync(bob, carol, alice)
    histories = [member.json("show", "User")["history"] for member in (alice, bob, carol)]
    assert histories[0] == histories[1] == histories[2]
    assert [op.get("code", {}).get("landing") for op in histories[0]].count("merged") == 1


def test_a_merge_beats_an_abandonment_that_was_recorded_meanwhile(renamed, host, alice, bob):
    host.git("fetch", "--quiet")
    tip = host.git("rev-parse", "origin/feat/names")
    host.delete("feat/names")
    offline = Round(bob.hive().store)
    offline.syncer.pull()
    offline.follow_code()
    assert landing(bob, "User")[0] == "abandoned"
    host.git("push", "--quiet", "origin", f"{tip}:main")
    sync(alice, bob, alice)
    assert (landing(alice, "User")[0], alice.entries()["User"].text) == ("merged", NEW_TEXT)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none", "--single-branch"])
def test_a_clone_without_the_whole_history_sees_the_merge(renamed, host, team, option):
    git(team.origin, "config", "uploadpack.allowFilter", "true")
    host.commit({"app.py": "import models, sys\n"})
    carol = team.join("Carol", option, url=team.origin.as_uri())
    assert after_a_sync(carol) == ("unmerged", False)
    host.merge("feat/names", "merge")
    untouched = carol.fingerprint()
    assert after_a_sync(carol) == ("merged", False)
    assert carol.fingerprint() == untouched


def test_the_base_setting_names_another_default_branch(host, alice, bob):
    host.git("push", "--quiet", "origin", "main:develop")
    for member in (alice, bob):
        member.run("config", "set", "base", "develop")
    rename_full_name(alice, "功能/名字")
    sync(alice, bob)
    assert after_a_sync(bob) == ("unmerged", False)
    alice.git("push", "--quiet", "origin", "HEAD:develop")
    assert after_a_sync(bob) == ("merged", False)


def test_a_plan_on_another_remote_follows_origin_and_another_repository_judges_nothing(host, team, alice, bob):
    git(team.folder, "init", "--quiet", "--bare", "plan.git")
    git(team.folder, "init", "--quiet", "--bare", "--initial-branch=main", "web.git")
    carol = team.join("Carol", url=team.folder / "web.git")
    commit(carol, {"models.py": RENAMED}, push=True)
    for member in (alice, bob, carol):
        member.git("remote", "add", "plan", team.folder / "plan.git")
        member.run("config", "set", "remote", "plan")
        member.sync()
    rename_full_name(alice)
    sync(alice, carol, bob)
    assert landing(bob, "User") == ("unmerged", False)
    host.merge("feat/names")
    assert after_a_sync(bob) == ("merged", False)


def test_a_damaged_cache_costs_one_round(renamed, host, bob):
    host.commit({"app.py": "import models, sys\n"})
    bob.sync()
    for path in (bob.home / "code.git/objects").rglob("*"):
        if path.is_file() and path.name != "alternates":
            path.chmod(0o600)
            path.write_bytes(b"rubbish")
    host.merge("feat/names")
    bob.run("sync")
    assert after_a_sync(bob) == ("merged", False)
