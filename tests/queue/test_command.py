"""`hivemind queue`: the order, why each line waits, and `--first`."""

import pytest

from tests.code import branch, commit, write
from tests.conflicts.shop import ELSEWHERE, HERS, HIS, PATH
from tests.queue.following import bob_builds_on_alice, both_change_one_line, commands_in, finish, whose
from tests.reach.people import Guest
from tests.team import offline, sync
from tests.worktrees import desk

pytestmark = pytest.mark.slow


def states(member):
    return [(line["name"], line["state"], line["after"]) for line in member.json("queue")["queue"]]


def test_every_clone_is_told_what_to_merge_next_and_why_the_rest_must_wait(team, host, alice, bob):
    both_change_one_line(alice, bob)
    bob.run("done", "signup")
    Guest(team, "Dan").push("dans", {"dan.txt": "Hello\n"})
    sync(bob, alice, bob)
    expected = [
        ("feat/invites", "ready", []),
        ("feat/signup", "waiting", ["feat/invites"]),
        ("dans", "in_progress", []),
    ]
    assert states(alice) == states(bob) == expected
    found = bob.json("queue")
    assert found["format"] == 1 and "passed" not in found["queue"][0]
    assert [(line["member"], line["tasks"]) for line in found["queue"]] == [
        (alice.name, ["invites"]),
        (bob.name, ["signup"]),
        (None, []),
    ]
    assert bob.run("queue").stdout.splitlines()[:6] == [
        f" 1. ready        feat/invites ({alice.name}, task `invites`)",
        " 2. waiting      feat/signup (the main worktree, task `signup`)",
        f"      It conflicts in {PATH} with feat/invites, which goes first.",
        " 3. in progress  dans (Dan)",
        "      No finished task is tied to it.",
        "Merge feat/invites into main next.",
    ]


def test_a_line_needs_an_update_once_the_first_has_landed(host, alice, bob):
    both_change_one_line(alice, bob)
    assert states(bob)[1] == ("feat/signup", "in_progress", ["feat/invites"])
    bob.run("done", "signup")
    host.merge("feat/invites")
    sync(bob, alice)
    assert states(alice) == states(bob) == [("feat/signup", "needs_update", [])]


def test_finished_work_that_is_out_of_reach_waits(host, alice, bob):
    finish(alice, "invites", {PATH: HERS}, push=False)
    sync(alice, bob)
    assert (states(alice), states(bob)) == ([("feat/invites", "ready", [])], [("feat/invites", "waiting", [])])
    assert f"Not pushed yet: {PATH}." in bob.run("queue").stdout
    write(alice, {PATH: HIS})
    assert f"Not committed yet: {PATH}." in alice.run("queue").stdout


@pytest.mark.parametrize("way", ["merge", "squash"])
def test_what_is_merged_only_in_this_clone_is_not_listed_and_counts_as_the_default_branch(host, alice, bob, way):
    both_change_one_line(alice, bob)
    bob.run("done", "signup")
    sync(bob, alice)
    alice.git("switch", "--quiet", "main")
    alice.git("fetch", "--quiet", "origin", "feat/signup:feat/signup")
    desk.merge(alice, "signup", way)
    alice.sync()
    assert states(alice) == [("feat/invites", "needs_update", [])]


def test_with_no_plan_it_lists_and_creates_nothing(team):
    main = desk.with_no_remote(team)
    assert main.run("queue").stdout == "No line of work has changes to merge into main.\n"
    branch(main, "feat/a", {"a.txt": "a\n"}, push=False)
    assert states(main) == [("feat/a", "in_progress", [])]
    assert "was not run" in main.run("queue", "--run", "false", "--merge").stdout
    assert "hivemind enable" in main.run("queue", "--first", "feat/a", code=1).stderr
    main.git("switch", "--quiet", "main")
    assert "Not checked:\n   feat/a: it has unmerged commits" in main.run("queue").stdout
    assert not main.home.exists()


def test_it_says_what_it_could_not_check(host, alice):
    offline(alice)
    assert "main: the remote's latest commits could not be fetched" in alice.run("queue", HIVEMIND_SYNC="auto").stdout


@pytest.mark.parametrize("options", ["--merge", "--timeout=5", "--run=", "--run=true --timeout=nan"])
def test_options_that_make_no_sense_are_refused(alice, options):
    assert "Error" in alice.run("queue", *options.split(), code=2).stderr


def test_first_turns_the_order_round_for_every_clone_and_its_agents(host, alice, bob):
    hers = alice.agent()
    hers.start()
    both_change_one_line(alice, bob)
    assert whose(alice, bob) == [[False], [True]]
    said = bob.run("queue", "--first", "feat/signup", HIVEMIND_SYNC="auto").stdout
    assert said.startswith("feat/signup now goes first.\n 1.") and "which was put first" in said
    alice.sync()
    assert whose(alice, bob) == [[True], [False]]
    assert "git fetch origin feat/signup" in commands_in(hers.step())[0]
    assert "`hivemind sync` sends it" in alice.run("queue", "--first", "feat/invites").stdout
    sync(alice, bob)
    assert whose(alice, bob) == [[False], [True]]


def test_first_says_when_the_team_does_not_have_it(team, host, alice, bob):
    both_change_one_line(alice, bob)
    carol = team.join("Carol")
    carol.sync()
    assert "shares nothing until" in carol.run("queue", "--first", "feat/signup").stdout
    offline(bob)
    assert "does not have this order yet" in bob.run("queue", "--first", "feat/signup", HIVEMIND_SYNC="auto").stdout


def test_a_line_cannot_go_before_one_that_it_is_built_on(team, host, alice, bob):
    team.play(bob_builds_on_alice, alice, bob)
    assert "is built on feat/invites, and cannot go before" in bob.run("queue", "--first", "feat/signup").stdout
    assert states(bob) == [("feat/invites", "ready", []), ("feat/signup", "in_progress", ["feat/invites"])]


def test_first_takes_a_worktrees_name_and_offers_near_ones(team):
    main = desk.with_no_remote(team)
    main.run("add", "task", "one", "One")
    desk.do_task(desk.worktree(team, main, "one"), "one", {"one.txt": "1\n"})
    commit(desk.worktree(team, main, "loose", "--detach"), {"loose.txt": "2\n"})
    found = main.json("queue", "--first", "loose")["queue"]
    assert [(e["name"], e["branch"], e["worktree"]) for e in found] == [
        ("worktree:loose", None, "loose"),
        ("feat/one", "feat/one", "one"),
    ]
    assert main.json("queue", "--first", "one")["queue"][0]["branch"] == "feat/one"
    assert "Did you mean `feat/one`?" in main.run("queue", "--first", "feat/on3", code=1).stderr


def test_two_people_on_one_branch_are_told_apart(host, alice, bob):
    for member, text in ((alice, HERS), (bob, ELSEWHERE)):
        member.git("switch", "--quiet", "main")
        member.agent().edit(PATH, text)
    sync(alice, bob)
    refusal = bob.run("queue", "--first", "main", code=1).stderr
    assert "several" in refusal and f"`{alice.name}:main`" in refusal and "`worktree:" in refusal
    assert bob.json("queue", "--first", f"{alice.name}:main")["queue"][0]["member"] == alice.name


def test_a_task_that_is_done_on_the_default_branch_is_to_be_pushed(host, alice):
    alice.git("switch", "--quiet", "main")
    finish(alice, "invites", {PATH: HERS}, push=False)
    assert "\nPush main next.\nNot checked:\n   main: breaks are not read" in alice.run("queue").stdout
