"""Only proof changes a contract, and the usual ways of working need no setting."""

import pytest

from tests.code import MODELS, RENAMED, USES_IT, branch, commit, pull, rename_full_name, write
from tests.conflicts.shop import HERS, HIS, LATER, PATH
from tests.reach.people import PROJECT, Guest, checked, conflicts, entry, fork, many_branches
from tests.team import git, sync

pytestmark = pytest.mark.slow

NEW_TEXT, OLD_TEXT = "id, display_name, email", "id, full_name, email"
INVITE = "class Invite:\n    role: str = 'guest'\n    state: str = 'sent'\n    kinds = ('link', 'mail')\n"
REFORMATTED = INVITE.replace("'", '"').replace('("link", "mail")', '(\n        "link",\n        "mail",\n    )')


def standing(member, key="User"):
    found = entry(member, key)
    return found.landing, found.text if found.is_open else found.status


def forget(member, name="feat/names"):
    member.git("switch", "--quiet", "main")
    member.git("branch", "--quiet", "-D", name)


@pytest.mark.parametrize("home", ["models.py", "invite.py"])
@pytest.mark.parametrize(
    ("moved", "expected"), [(REFORMATTED, "merged"), ("class Invite(Base):\n    pass\n", "merged"), ("", "reverted")]
)
def test_a_merged_class_that_moves_and_is_reformatted_stays(host, alice, bob, home, moved, expected):
    before = MODELS if home == "models.py" else None
    branch(alice, "feat/invite", {home: f"{before}\n\n{INVITE}" if before else INVITE})
    alice.run("add", "contract", "Invite", "role, state, kinds")
    alice.sync()
    host.merge("feat/invite")
    assert standing(bob, "Invite")[0] == "merged"
    noise = {f"a{number}.py": f"x = {number}\n" for number in range(60)}
    host.commit({home: before, **noise, "zone/people.py": "".join(f"y{n} = {n}\n" for n in range(30)) + moved})
    assert standing(bob, "Invite") == (expected, "role, state, kinds" if moved else "retired")


@pytest.mark.parametrize(("name", "expected"), [("upstream", "merged"), ("parent", "unmerged")])
def test_a_pull_request_that_is_merged_upstream_from_a_fork(team, host, alice, bob, name, expected):
    alice.git("remote", "add", name, url := fork(team, name))
    alice.git("fetch", "--quiet", name)
    rename_full_name(alice)
    sync(alice, bob)
    Guest(team, "Maintainer", url).push("main", {"models.py": RENAMED})
    host.delete("feat/names")
    forget(alice)
    assert standing(bob) == ("unmerged", NEW_TEXT)  # His clone has no such remote, and leaves it to hers.
    assert standing(alice) == standing(bob) == (expected, NEW_TEXT)


@pytest.mark.parametrize(("name", "expected"), [("develop", "merged"), ("integration", "unmerged")])
def test_a_merge_into_another_branch_among_a_hundred_newer_ones(team, host, carol, alice, bob, name, expected):
    rename_full_name(alice)
    sync(alice, bob)
    carol.push(name, {"models.py": RENAMED}, "Squashed")
    many_branches(team, 101)
    host.delete("feat/names")
    assert standing(bob) == (expected, NEW_TEXT)


@pytest.mark.parametrize("text", [INVITE.replace("'", '"'), REFORMATTED.replace(": str", "")])
def test_a_merge_into_another_branch_that_reformats_it(host, carol, alice, bob, text):
    branch(alice, "feat/invite", {"invite.py": INVITE})
    alice.run("add", "contract", "Invite", "role, state, kinds")
    sync(alice, bob)
    carol.push("integration", {"invite.py": text})
    host.delete("feat/invite")
    forget(alice, "feat/invite")
    assert standing(alice, "Invite") == standing(bob, "Invite") == ("unmerged", "role, state, kinds")
    host.merge("integration")
    assert standing(bob, "Invite") in (("merged", "role, state, kinds"), (None, "role, state, kinds"))


@pytest.mark.parametrize("where", ["stash", "branch"])
def test_work_behind_many_stashes_or_branches(host, alice, where):
    write(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    for number in range(33):
        if where == "stash":
            alice.git("stash", "--quiet")
        else:
            alice.git("switch", "--quiet", "--create", f"z{99 - number}")
            commit(alice)
            alice.git("switch", "--quiet", "main")
        write(alice, {"util.py": f"x = {number}\n"})
    assert standing(alice) == ("unmerged", NEW_TEXT)


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ("nothing", ("reverted", OLD_TEXT)),
        ("its branch stays", ("unmerged", NEW_TEXT)),
        ("it is put back", ("merged", NEW_TEXT)),
    ],
)
def test_code_that_a_forced_push_takes_off_main(host, alice, bob, then, expected):
    rename_full_name(alice)
    alice.sync()
    before = host.merge("feat/names", delete=then != "its branch stays")
    pull(bob)
    assert standing(bob) == ("merged", NEW_TEXT)
    host.git("reset", "--quiet", "--hard", before)
    if then == "it is put back":
        commit(host, {"models.py": RENAMED, "other.txt": "x\n"})
    host.git("push", "--quiet", "--force", "origin", "main")
    assert standing(bob) == expected
    assert expected[0] != "merged" or entry(bob, "User").code["commit"] == host.git("rev-parse", "main")


def test_a_revert_is_seen_though_the_file_has_the_new_line_elsewhere(host, alice, bob):
    branch(alice, "feat/names", {"models.py": RENAMED})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    alice.sync()
    host.commit({"models.py": MODELS + "    display_name: str\n"})
    host.merge("feat/names")
    assert standing(bob) == ("merged", NEW_TEXT)
    host.revert()
    assert standing(bob) == ("reverted", OLD_TEXT)


def test_a_clone_with_another_base_takes_no_merge_back(host, carol, alice, bob):
    carol.push("integration", {"other.txt": "x\n"})
    alice.run("config", "set", "base", "integration")
    rename_full_name(alice)
    carol.push("integration", {"models.py": RENAMED}, start="origin/integration")
    assert standing(alice) == standing(bob) == ("merged", NEW_TEXT)


@pytest.mark.parametrize("setting", ["footprint", "presence"])
def test_turning_footprints_off_withdraws_nothing(agent, alice, bob, setting):
    agent.edit("greet.py", USES_IT)
    write(alice, {"models.py": RENAMED})
    sync(alice, bob)
    assert "BREAKING" in agent.step()
    alice.run("config", "set", setting, "false")
    sync(alice, bob)
    assert agent.step() == ""


def test_a_branch_that_lost_a_conflict_does_not_read_as_plainly_done(host, alice, bob):
    alice.add("task", "emails", "Send them", after=["invites"])
    alice.run("claim", "invites")
    branch(alice, "feat/invites", {PATH: HERS})
    alice.run("done", "invites")
    alice.sync()
    host.commit({PATH: HIS})
    host.delete("feat/invites")
    assert entry(bob, "invites").landing is None
    doubt = "not known to be merged: its code on branch feat/invites is gone"
    for command in (("plan", "--all"), ("show", "invites"), ("claim", "emails")):
        assert doubt in bob.run(*command).stdout


@pytest.mark.parametrize("name", ["develop", "integration"])
def test_work_that_merges_into_another_branch_draws_no_false_conflict(host, carol, alice, bob, name):
    carol.push(name, {PATH: HERS})
    for member, files in ((alice, {"util.py": "x = 1\n"}), (bob, {PATH: LATER})):
        member.git("fetch", "--quiet")
        member.git("reset", "--quiet", "--hard", f"origin/{name}")
        branch(member, f"feat/{member.name}", files)
    sync(alice, bob)
    assert conflicts(alice) == conflicts(bob) == []
    summary = bob.run("check").stdout.splitlines()[0]
    assert summary.endswith("1 file against develop.") if name == "develop" else "config set base" in summary


def test_a_forgotten_develop_branch_is_not_the_base(host, carol, bob):
    carol.push("develop", {"a.txt": "a\n"}, days_ago=60)
    carol.push("dev", {"b.txt": "b\n"})
    carol.push("development", {"c.txt": "c\n"})
    bob.sync()
    assert "against origin/main." in bob.run("check").stdout


def test_develop_stays_the_base_after_a_release_and_a_hotfix(host, carol, bob):
    carol.push("develop", {"a.txt": "a\n"})
    host.merge("develop", "merge", delete=False)
    host.commit({"hotfix.txt": "x\n"})
    carol.push("develop", {"b.txt": "b\n"}, start="origin/develop")
    bob.sync()
    assert "against develop." in bob.run("check").stdout


def test_an_upstream_that_the_fork_has_parted_from_names_the_setting(team, host, bob):
    bob.git("remote", "add", "upstream", url := fork(team))
    Guest(team, "Maintainer", url).push("main", {PATH: HERS})
    host.commit({"ours.txt": "x\n"})
    bob.sync()
    ((name, why),) = [(each["branch"], each["why"]) for each in checked(bob)["unchecked"]]
    assert name == "upstream/main" and "config set base" in why


def test_a_branch_that_is_pushed_to_a_fork_is_said_to_be(team, agent, alice, bob):
    alice.git("remote", "add", "mine", fork(team))
    alice.run("claim", "invites")
    branch(alice, "feat/invites", {PATH: HERS}, push=False)
    alice.git("push", "--quiet", "mine", "HEAD")
    assert "Its code is on feat/invites of your fork, and not merged yet." in alice.run("done", "invites").stdout
    sync(alice, bob)
    assert "[pushed to a fork]" in agent.read(PATH) and conflicts(alice) == []
    assert "on branch feat/invites, pushed to a fork" in bob.run("show", "invites").stdout
    assert "not pushed" not in bob.run("status").stdout
    assert '"traces":[{' not in git(team.origin, "log", "--all", "--patch")  # Not everyone can read that fork.


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_task_on_one_lane_of_a_gitbutler_workspace_lands_with_that_lane(host, alice, bob, is_committed):
    def workspace(*lanes):
        alice.git("checkout", "--quiet", "-B", "gitbutler/workspace", "main")
        alice.git("merge", "--quiet", "--no-ff", "--message=GitButler Workspace Commit", *lanes)

    def lane(name, files):
        alice.git("checkout", "--quiet", "--force", "main")
        branch(alice, name, files)

    lane("experiment", {"models.py": RENAMED})
    workspace("experiment")
    alice.run("claim", "invites")
    if not is_committed:
        write(alice, {PATH: HERS})
        alice.run("done", "invites")
    lane("people", {PATH: HERS})
    workspace("experiment", "people")
    alice.run("done", "invites")
    alice.sync()
    assert "unmerged: on branch people\n" in alice.run("show", "invites").stdout.replace("; in your checkout", "")
    host.merge("people")
    assert entry(bob, "invites").landing == "merged" and checked(alice)["unadapted"] == []


@pytest.mark.parametrize("where", ["pushed", "local", "local, and seen by another first"])
def test_a_push_to_main_by_mistake_that_moves_to_a_branch(host, alice, bob, where):
    write(alice, {"models.py": RENAMED})
    alice.run("add", "contract", "User", NEW_TEXT, "--breaking")
    commit(alice, push=True)
    alice.sync()
    assert standing(bob) == ("merged", NEW_TEXT)
    alice.git("switch", "--quiet", "--create", "feat/names")
    alice.git("branch", "--quiet", "--force", "main", "HEAD^")
    alice.git("push", "--quiet", "--force", "origin", "main", *(["feat/names"] if where == "pushed" else []))
    sync(*([bob] if "first" in where else []), alice, bob, alice)
    assert standing(bob) == ("unmerged", NEW_TEXT)


@pytest.mark.parametrize(
    ("key", "code", "moved"),
    [
        ("MAX_INVITES", "MAX_INVITES = 5\n", 'import os\n\nMAX_INVITES = int(os.getenv("INVITES", "5"))\n'),
        (
            "send_invite",
            "def send_invite(email):\n    return mail(email)\n",
            "class Mailer:\n    def send_invite(self, email):\n        return self.mail(email)\n",
        ),
    ],
    ids=["constant", "function"],
)
def test_merged_code_that_moves_and_is_touched_stays(host, alice, bob, key, code, moved):
    branch(alice, "feat/x", {"util.py": f"{PROJECT['util.py']}\n\n{code}"})
    alice.run("add", "contract", key, "as agreed")
    alice.sync()
    host.merge("feat/x")
    assert standing(bob, key)[0] == "merged"
    host.commit({"util.py": PROJECT["util.py"], "other.py": moved})
    assert standing(bob, key) == ("merged", "as agreed")


@pytest.mark.parametrize("how", ["all history", "last commits"])
def test_a_forced_push_that_keeps_moved_code(host, alice, bob, how):
    branch(alice, "feat/invite", {"models.py": f"{MODELS}\n\n{INVITE}"})
    alice.run("add", "contract", "Invite", "role, state, kinds")
    alice.sync()
    before = host.merge("feat/invite")
    bob.sync()
    host.commit({"models.py": MODELS, "invite.py": REFORMATTED if how == "last commits" else INVITE})
    assert standing(bob, "Invite")[0] == "merged"
    if how == "last commits":
        host.git("reset", "--quiet", "--soft", before)
    else:
        host.git("checkout", "--quiet", "--orphan", "fresh")
    host.git("commit", "--quiet", "--message", "Tidy")
    host.git("push", "--quiet", "--force", "origin", "HEAD:main")
    assert standing(bob, "Invite")[1] == "role, state, kinds"


def test_a_stash_that_was_edited_since_the_last_look(host, alice, bob):
    write(alice, {"invite.py": INVITE})
    alice.run("add", "contract", "Invite", "role, state, kinds")
    alice.sync()
    write(alice, {"invite.py": None, "people.py": INVITE})
    alice.git("stash", "--quiet", "--include-untracked")
    assert standing(alice, "Invite")[1] == "role, state, kinds"


def test_a_renamed_local_branch_that_is_reworked(host, alice, bob):
    branch(alice, "wip", {"invite.py": INVITE}, push=False)
    alice.run("add", "contract", "Invite", "role, state, kinds")
    alice.sync()
    alice.git("branch", "--move", "feat/invite")
    commit(alice, {"invite.py": "class Invite(Base):\n    role: Role\n    state: State\n    kinds: list\n"})
    assert standing(alice, "Invite")[1] == "role, state, kinds"
