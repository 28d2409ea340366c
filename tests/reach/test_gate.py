"""`check` in a pull request's CI: a fresh clone, which nobody has worked in."""

import pytest

from tests.code import MODELS, RENAMED, USES_IT, Host, branch
from tests.conflicts.shop import HERS, HIS, PATH
from tests.detection.project import RETYPED, USES_ID
from tests.reach.people import PROJECT, Guest, checked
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
    carol.push(
        "java", {"App.java": "class App { int n = Users.count(); }\n", "models.py": MODELS + "class (:\n", "a.md": "x"}
    )
    runner = ci(team, "java")
    assert sorted(each["path"] for each in checked(runner)["unchecked"]) == ["App.java", "models.py"]
    said = runner.run("check").stdout
    assert "Nothing is left to adapt" not in said and "Not checked:\n   App.java: hivemind does not read" in said


def test_a_shallow_clone_and_a_silent_remote_give_no_all_clear(team, host, carol):
    carol.push("his", {PATH: HIS})
    host.commit({PATH: HERS})
    runner = ci(team, "his", "--depth=1")
    assert "git fetch --unshallow" in checked(runner)["unchecked"][0]["why"]
    runner.git("fetch", "--quiet", "--unshallow", "origin", "main", "his")
    assert [each["merged"] for each in checked(runner)["conflicts"]] == [True]
    offline(runner)
    assert "could not be fetched" in checked(runner)["unchecked"][0]["why"]
