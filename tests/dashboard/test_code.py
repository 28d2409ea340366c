"""Where the code is, and what will happen when it merges."""

import pytest
from playwright.sync_api import expect

from tests.code import INVITE, RENAMED, USES_IT, branch, pull, rename_full_name, start_project
from tests.conflicts.shop import CRUD, ELSEWHERE, HERS, HIS, PATH
from tests.dashboard.controls import need, opened, press, save
from tests.team import sync


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


@pytest.fixture
def claimed(host, alice, bob):
    alice.add("task", "model", "Invite model")
    alice.add("task", "mail", "Invite mail", after=["model"])
    alice.run("claim", "model")
    branch(alice, "feat/invites", {"invite.py": INVITE})
    sync(alice, bob)


def test_finished_work_is_followed_until_it_is_merged(claimed, host, alice, bob, visit):
    alice.run("done", "model")
    sync(alice, bob)
    page = visit(bob)
    expect(page.locator("#column-unmerged .card")).to_contain_text("feat/invites")
    expect(page.locator("#column-waiting .card")).to_contain_text("Invite mail")
    expect(page.locator("#column-ready .card, #column-merged")).to_have_count(0)
    expect(need(page, "Awaited")).to_contain_text("Done, but alice’s code needs a merge. Waiting: mail")
    page.get_by_role("navigation").get_by_role("link", name="Team").click()
    expect(page.locator(".work .key")).to_have_text(["feat/invites", "model"])
    page.go_back()

    host.merge("feat/invites")
    sync(alice, bob)
    expect(page.locator("#column-merged .card")).to_contain_text("Invite model")
    expect(page.locator("#column-ready .card")).to_contain_text("Invite mail")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    told = ["recorded the merge of model", "finished model", "claimed model", "added model"]
    expect(page.locator("#latest .what", has_text="model")).to_have_count(len(told))
    expect(page.locator("#latest .what")).to_contain_text(told)
    page.get_by_role("link", name="model").first.click()
    expect(page.locator("#detail-facts")).to_contain_text("not in your checkout")
    pull(bob)
    page.reload()
    expect(page.locator("#detail-facts").get_by_text("in your checkout", exact=True)).to_be_visible()


def test_a_contract_shows_its_branch_and_whose_work_it_breaks(host, alice, bob, visit):
    branch(bob, "feat/greeting", {"greet.py": USES_IT})
    rename_full_name(alice)
    for _ in range(2):  # Bob's clone says which changed names it uses once it has heard of them.
        sync(alice, bob)
    page = visit(alice, "?view=contracts")
    expect(page.locator(".row", has_text="id, display_name").locator(".landing > span")).to_have_text(
        ["Unmerged", "feat/names"]
    )
    page.get_by_role("link", name="Team").click()
    hers, his = (
        page.locator(".work").filter(has=page.locator(".key", has_text=name)) for name in ("names", "greeting")
    )
    expect(hers).to_contain_text("Breaks bob’s feat/greeting, which uses")
    expect(his).to_contain_text("Broken by alice’s feat/names, which changes")
    expect(his).to_contain_text("full_name")

    host.delete("feat/names")
    alice.git("switch", "--quiet", "main")
    alice.git("branch", "--quiet", "-D", "feat/names")
    alice.git("fetch", "--quiet", "--prune")
    sync(alice, bob)
    expect(his).not_to_contain_text("Broken by")
    page.goto(page.server.url + opened("contract", "User"))
    expect(page.locator("#history")).to_contain_text("feat/names")
    expect(page.locator(".drawer > .text")).to_have_text("id, full_name, email")


def test_lines_of_work_say_which_conflict_and_which_can_merge(host, team, alice, bob, visit):
    chen = team.join("Chen")
    host.commit({PATH: CRUD})
    for member, name, text in ((alice, "invites", HERS), (bob, "signup", HIS), (chen, "totals", ELSEWHERE)):
        pull(member)
        member.sync()
        branch(member, name, {PATH: text})
    sync(alice, bob, chen)
    page = visit(chen)
    forecast = need(page, "Will conflict")
    for words in ("alice’s invites", "bob’s signup", f"in {PATH}"):
        expect(forecast).to_contain_text(words)
    forecast.get_by_role("link", name="Lines of work").click()

    def outlook(name):
        return page.locator(".work").filter(has=page.locator(".key", has_text=name)).locator(".relation")

    first = "Merges cleanly into main if it goes first"
    expect(outlook("signup")).to_have_text([first, f"Will conflict with alice’s invites in {PATH}"])
    expect(outlook("totals")).to_have_text(["Merges cleanly into main now"])

    host.merge("invites")
    sync(alice, bob, chen)
    expect(outlook("signup")).to_have_text([f"Conflicts with main in {PATH}"])
    expect(outlook("totals")).to_have_text(["Merges cleanly into main now"])
    expect(outlook("invites")).to_have_count(0)


def test_a_break_that_nobody_published_is_shown_to_its_user_until_they_deal_with_it(host, alice, bob, visit):
    branch(bob, "feat/greeting", {"greet.py": USES_IT})
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    page = visit(bob)
    card = need(page, "Breaks yours")
    for words in ("User.full_name", "unmerged: on branch feat/names", "You use it in greet.py:2"):
        expect(card).to_contain_text(words)
    host.merge("feat/names")
    sync(alice, bob)
    page.get_by_role("navigation").get_by_role("link", name="Team").click()
    expect(page.locator(".work")).to_contain_text(["Broken by main, which has changed User.full_name"])
    page.go_back()
    press(card, "Unaffected")
    expect(card).to_have_count(0)
    bob.run("check")


def test_a_task_after_reverted_code_is_blocked_and_retiring_that_says_what_it_frees(claimed, host, alice, bob, visit):
    alice.run("done", "model")
    host.merge("feat/invites", "merge")
    sync(alice, bob)
    host.revert()
    sync(alice, bob)
    page = visit(bob, opened("task", "model"))
    expect(page.locator("#column-blocked .card")).to_contain_text("whose code was reverted")
    expect(page.locator("#history .event").filter(has=page.get_by_role("button"))).to_contain_text("finished it")
    press(page.get_by_role("complementary"), "Retire")
    expect(page.get_by_role("dialog")).to_contain_text("These will stop waiting for it: mail")
    page.get_by_label("Reason").fill("Not needed")
    save(page, "Retire")
    expect(page.locator(".toast", has_text="Retired")).to_contain_text("Now ready: mail")
    expect(page.locator("#latest .event").first).to_contain_text("No longer waiting for it: mail")


@pytest.mark.slow
def test_finishing_for_someone_says_where_their_code_is(claimed, bob, serve):
    reply = serve(bob).write("finish", bob.entries()["model"])[1]
    assert "Its holder's code is on feat/invites, not merged" in reply["message"]
