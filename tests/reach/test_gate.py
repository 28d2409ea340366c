"""`check` in a pull request's CI: a fresh clone, which nobody has worked in."""

import pytest

from tests.code import MODELS, RENAMED, USES_IT, Host, branch, pull, write
from tests.conflicts.shop import HERS, HIS, PATH
from tests.detection.project import RETYPED, USES_ID
from tests.reach.people import PROJECT, Guest, checked, fork
from tests.team import offline

pytestmark = pytest.mark.slow

CALLS_IT = "from util import slugify\n\n\ndef link(title):\n    return slugify(title)\n"
RENAMES_IT = PROJECT["util.py"].replace("slugify", "make_slug")


def ci(team, name, *options, how="branch"):
    runner = team.join("Runner", *options, url=f"file://{team.origin}")
    runner.env = {"HIVEMIND_SYNC": "auto"}
    runner.git("fetch", "--quiet", *options, "origin", name)
    if how == "trial merge":
        runner.git("checkout", "--quiet", "--detach")
        runner.git("merge", "--quiet", "--no-ff", "--no-edit", "FETCH_HEAD")
    else:
        runner.git(
            "checkout", "--quiet", *{"branch": ["-B", name], "renamed": ["-b", "pr"], "detached": []}[how], "FETCH_HEAD"
        )
    return runner


@pytest.mark.parametrize("how", ["branch", "renamed", "detached", "trial merge"])
def test_it_fails_a_rebased_branch_that_calls_what_main_has_renamed(team, host, carol, how):
    host.commit({"util.py": RENAMES_IT, "models.py": RENAMED})
    host.commit({"later.txt": "x\n"})
    carol.push("links", {"links.py": CALLS_IT, "greet.py": USES_IT})
    runner = ci(team, "links", how=how)
    for options in ((), ("--base", "origin/main")):
        found = checked(runner, *options)
        assert {use["key"] for use in found["unadapted"]} == {"slugify", "User.full_name"}
        assert found["conflicts"] == found["unchecked"] == []


def test_it_passes_a_name_that_came_back_and_the_branchs_own_break(team, host, carol, alice):
    host.commit({"util.py": RENAMES_IT})
    host.commit({"util.py": PROJECT["util.py"]})
    alice.git("pull", "--quiet")
    branch(alice, "links", {"links.py": CALLS_IT, "models.py": RETYPED, "link.py": USES_ID})
    alice.sync()
    assert "Nothing is left to adapt." in ci(team, "links", how="detached").run("check").stdout


def test_it_needs_no_plan_to_see_the_other_branches(team):
    Host(team).commit(PROJECT)
    carol = Guest(team, "Carol")
    carol.push("his", {PATH: HIS, "greet.py": USES_IT})
    runner = ci(team, "his")
    carol.push("hers", {PATH: HERS, "models.py": RENAMED})
    found = checked(runner)
    assert [each["path"] for each in (*found["conflicts"], *found["unadapted"])] == [PATH, "greet.py"]
    assert team.refs("refs/hivemind") == []


def test_it_lists_what_it_cannot_read(team, carol):
    carol.push("swift", {"App.swift": "let n = Users.count()\n", "models.py": MODELS + "class (:\n", "a.md": "x"})
    runner = ci(team, "swift")
    assert sorted(each["path"] for each in checked(runner)["unchecked"]) == ["App.swift", "models.py"]
    said = runner.run("check").stdout
    assert "Nothing is left to adapt" not in said and "Not checked:\n   App.swift: hivemind does not read" in said


def test_a_shallow_clone_and_a_silent_remote_give_no_all_clear(team, host, carol):
    carol.push("his", {PATH: HIS})
    host.commit({PATH: HERS})
    runner = ci(team, "his", "--depth=1")
    assert "git fetch --unshallow" in checked(runner)["unchecked"][0]["why"]
    runner.git("fetch", "--quiet", "--unshallow", "origin", "main", "his")
    assert [each["merged"] for each in checked(runner)["conflicts"]] == [True]
    offline(runner)
    assert "could not be fetched" in checked(runner)["unchecked"][0]["why"]


def test_other_unread_languages_are_listed(team, host, carol):
    names = [f"a.{each}" for each in ("lua", "m", "hs", "clj", "zig", "R", "pl", "astro", "cxx", "ipynb", "sol")]
    carol.push("x", dict.fromkeys([*names, "LICENSE", ".gitignore", "a.toml", "logo.svg"], "slugify(x)\n"))
    assert {each["path"] for each in checked(ci(team, "x"))["unchecked"]} == set(names)


@pytest.mark.parametrize("ack", [(), ("--unaffected",)])
def test_ci_honours_the_authors_ack(team, host, alice, bob, ack):
    branch(alice, "feat/ids", {"models.py": RETYPED})
    alice.run("add", "contract", "User", "id: UUID, full_name, email", "--breaking")
    alice.sync()
    host.merge("feat/ids")
    pull(bob)
    branch(bob, "links", {"link.py": USES_ID})
    bob.sync()
    bob.run("ack", "User", *ack)
    bob.sync()
    assert checked(bob)["unadapted"] == []
    runner = ci(team, "links", how="trial merge")
    assert checked(runner)["unadapted"] == []


@pytest.mark.parametrize("what", ["function", "field", "published"])
def test_a_pull_request_that_reverts_a_rename_passes(team, host, carol, alice, what):
    old = (
        {"util.py": PROJECT["util.py"], "links.py": CALLS_IT}
        if what == "function"
        else {"models.py": MODELS, "greet.py": USES_IT}
    )
    new = {k: v.replace("slugify", "make_slug").replace("full_name", "display_name") for k, v in old.items()}
    host.commit(old)
    if what == "published":
        pull(alice)
        branch(alice, "n", new)
        alice.run("add", "contract", "User", "id, display_name, email", "--breaking")
        alice.sync()
        host.merge("n")
        alice.sync()
    else:
        host.commit(new)
    carol.push("revert-1", old)
    runner = ci(team, "revert-1")
    assert checked(runner)["unadapted"] == []


def test_the_lower_half_of_a_stack_passes_when_the_upper_adapts_it(team, host, carol):
    carol.push("lower", {"links.py": CALLS_IT})
    carol.push(
        "upper", {"util.py": RENAMES_IT, "links.py": CALLS_IT.replace("slugify", "make_slug")}, start="origin/lower"
    )
    runner = ci(team, "lower")
    assert checked(runner)["unadapted"] == []


def test_a_rename_gets_no_all_clear_when_main_has_gained_a_call(team, host, carol):
    carol.push("rename", {"util.py": RENAMES_IT})
    host.commit({"links.py": CALLS_IT})
    found = checked(ci(team, "rename", how="trial merge"))
    assert [each["path"] for each in found["unchecked"]] == ["links.py"]


def test_ci_passes_its_own_published_break_from_a_fork(team, host, alice):
    alice.git("remote", "add", "mine", fork(team))
    branch(alice, "ids", {"models.py": RETYPED, "link.py": USES_ID}, push=False)
    alice.git("push", "--quiet", "mine", "HEAD")
    alice.git("push", "--quiet", "origin", "HEAD:refs/pull/1/head")
    alice.run("add", "contract", "User", "id: UUID, full_name, email", "--breaking")
    alice.sync()
    runner = ci(team, "refs/pull/1/head", how="trial merge")
    assert checked(runner)["unadapted"] == []


def test_ci_passes_a_break_published_before_its_push(team, host, alice):
    write(alice, {"models.py": RETYPED, "link.py": USES_ID})
    alice.run("add", "contract", "User", "id: UUID, full_name, email", "--breaking")
    alice.sync()
    branch(alice, "ids", {"models.py": RETYPED})
    runner = ci(team, "ids", how="trial merge")
    assert checked(runner)["unadapted"] == []


def test_the_trial_merge_does_not_hide_a_new_required_argument(team, host, carol):
    carol.push("links", {"links.py": CALLS_IT})
    host.commit({"util.py": PROJECT["util.py"].replace("(text)", "(text, sep)")})
    found = checked(ci(team, "links", how="trial merge"))
    assert [use["key"] for use in found["unadapted"]] == ["slugify"] * 2


def test_a_pull_request_from_a_fork_does_not_conflict_with_itself(team, host, alice):
    alice.git("remote", "add", "mine", fork(team))
    branch(alice, "fix", {"util.py": PROJECT["util.py"].replace("lower", "upper")}, push=False)
    alice.git("push", "--quiet", "mine", "HEAD")
    alice.git("push", "--quiet", "origin", "HEAD:refs/pull/1/head")
    alice.sync()
    runner = ci(team, "refs/pull/1/head", how="trial merge")
    assert checked(runner)["conflicts"] == []
