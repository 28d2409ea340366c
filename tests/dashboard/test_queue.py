"""What to merge next."""

import pytest
from playwright.sync_api import expect

from tests.code import ADAPTED, INVITE, RENAMED, USES_IT, branch, commit, finish_on_a_branch, pull, start_project
from tests.conflicts.shop import CRUD, ELSEWHERE, HERS, HIS, PATH
from tests.dashboard.controls import need, press
from tests.reach.people import Guest
from tests.team import sync
from tests.worktrees.desk import do_task, merge, with_no_remote, worktree

TEAM, CLEAN = "?view=team", "Merges cleanly into main now"


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


def row(page, name):
    return page.locator(".work").filter(has=page.locator("header .key", has_text=name))


def said(page, name):
    return row(page, name).locator(".relation")


def test_it_says_what_can_merge_and_whose_conflict_it_is_and_a_lead_can_overrule_it(host, team, alice, bob, visit):
    chen = team.join("Chen")
    host.commit({PATH: CRUD})
    for member in (alice, bob, chen):
        pull(member)
        member.sync()
    finish_on_a_branch(alice, "invites", {PATH: HERS})
    finish_on_a_branch(bob, "signup", {PATH: HIS})
    chen.add("task", "totals", "Work", priority=0)
    chen.run("claim", "totals")
    branch(chen, "totals", {PATH: ELSEWHERE})
    sync(alice, bob, chen)
    page = visit(chen)
    expect(page.locator(".work header .key")).to_have_text(["invites", "signup", "totals"])
    expect(page.locator(".work .state")).to_have_text(["Can merge", "Waiting", "In progress"])
    expect(page.locator("#next")).to_have_text("Merge alice’s invites next.")
    expect(row(page, "invites").locator(".task")).to_have_text("invitesis finished")
    expect(row(page, "totals").locator(".task")).to_contain_text("is not finishedP0")
    his = f"Will conflict with alice’s invites in {PATH}. That goes first, so bob resolves it"
    expect(said(page, "signup")).to_have_text(["Merges cleanly into main if it goes first", his])

    need(page, "Will conflict").get_by_role("link", name="The queue").click()
    press(row(page, "signup"), "Put first")
    expect(page.locator(".work header .key")).to_have_text(["signup", "invites", "totals"])
    expect(row(page, "invites")).to_contain_text("so alice resolves it")
    sync(chen, alice)
    assert alice.json("queue")["queue"][0]["branch"] == "signup"

    host.merge("signup")
    sync(alice, bob, chen)
    expect(said(page, "invites")).to_have_text([f"Conflicts with main in {PATH}. That is for alice to resolve now"])
    expect(said(page, "totals")).to_have_text([CLEAN])
    expect(page.locator("#next")).to_have_text("Nothing is ready to merge.")


@pytest.mark.parametrize("is_pushed", [True, False])
def test_a_teammates_line_stays_broken_once_the_break_is_merged(host, alice, bob, visit, is_pushed):
    bob.add("task", "greeting", "Work")
    bob.run("claim", "greeting")
    branch(bob, "greeting", {"greet.py": USES_IT}, push=is_pushed)
    bob.run("done", "greeting")
    branch(alice, "names", {"models.py": RENAMED})
    for _ in range(2):
        sync(alice, bob)
    page = visit(alice, TEAM)
    expect(row(page, "greeting")).to_contain_text("Broken by alice’s names, which changes User.full_name")
    expect(page.locator(".work .green")).to_have_count(0)
    host.merge("names")
    for _ in range(2):
        sync(alice, bob)
    expect(row(page, "greeting")).to_contain_text("Broken by main, which has changed User.full_name")
    expect(page.locator(".work .green")).to_have_count(0)
    expect(page.locator("#next")).to_have_text("Nothing is ready to merge.")
    (line,) = alice.json("queue")["queue"]
    assert line["state"] == "needs_update" and "It uses `User.full_name`, which main has changed." in line["why"]

    bob.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    commit(bob, {"greet.py": ADAPTED}, push=is_pushed)
    sync(bob, alice)
    outline = [] if is_pushed else ["Not checked: it is not all pushed, so only its outline was compared"]
    expect(said(page, "greeting")).to_have_text([CLEAN, *outline])
    expect(page.locator(".relation.green")).to_have_count(int(is_pushed))


def test_a_branch_without_hivemind_is_judged_and_what_was_not_checked_says_so(host, team, alice, visit):
    carol = Guest(team, "Carol King")
    carol.push("names", {"models.py": RENAMED})
    carol.push("torn", {"torn.py": "def broken(:\n"})
    carol.push("other-language", {"main.zig": "pub fn main() void {}\n"})
    host.commit({"greet.py": USES_IT})
    alice.sync()
    page = visit(alice, TEAM)
    expect(said(page, "names")).to_have_text([CLEAN, "Breaks main, which has come to use User.full_name"])
    expect(row(page, "names").locator("header")).to_contain_text("No hivemind")
    assert row(page, "names").locator(".who .name").inner_text() == "Carol King"
    expect(said(page, "torn")).to_contain_text(["Not checked: torn.py has a syntax error"])
    expect(said(page, "other-language")).to_contain_text(["Not checked: hivemind does not read"])
    expect(page.locator(".work .green")).to_have_count(0)


@pytest.mark.parametrize("has_pulled", [False, True])
def test_a_new_clone_sees_a_break_that_was_merged_before_it_came(host, team, alice, visit, has_pulled):
    carol = Guest(team, "Carol")
    carol.push("greeting", {"greet.py": USES_IT})
    host.commit({"models.py": RENAMED})
    if has_pulled:
        carol.git("pull", "--quiet", "--rebase", "origin", "main")
        carol.git("push", "--quiet", "--force", "origin", "HEAD:greeting")
    dan = team.join("Dan")
    dan.add("task", "other", "Work")
    dan.sync()
    expect(row(visit(dan, TEAM), "greeting")).to_contain_text("Broken by main, which has changed User.full_name")


def test_a_revert_breaks_the_line_that_had_adapted(host, alice, bob, visit):
    branch(alice, "names", {"models.py": RENAMED})
    sync(alice, bob)
    host.merge("names", "merge")
    sync(alice, bob)
    pull(bob)
    branch(bob, "greeting", {"greet.py": ADAPTED})
    sync(bob, alice)
    page = visit(alice, TEAM)
    expect(said(page, "greeting")).to_have_text([CLEAN])
    host.revert()
    sync(bob, alice)
    expect(row(page, "greeting")).to_contain_text("Broken by main, which has changed User.display_name")


def test_worktrees_wait_for_each_other_and_break_each_other(team, visit):
    main = with_no_remote(team)
    main.add("task", "names", "Work")
    main.add("task", "invites", "Work", after=["names"])
    main.add("task", "greeting", "Work")
    names, invites, greeting = (worktree(team, main, name) for name in ("names", "invites", "greeting"))
    do_task(greeting, "greeting", {"greet.py": USES_IT})
    do_task(names, "names", {"models.py": RENAMED})
    do_task(invites, "invites", {"invite.py": INVITE})
    main.sync()
    page = visit(main)
    expect(row(page, "invites")).to_contain_text("Waits for alice’s feat/names, which it needs")
    expect(row(page, "names")).to_contain_text("Breaks alice’s feat/greeting, which uses User.full_name")
    merge(main, "names")
    main.sync()
    expect(row(page, "greeting").locator(".state")).to_have_text("Needs an update")
    expect(page.locator("#next")).to_have_text("Merge alice’s feat/invites next.")
