"""Where the code is, and what will happen when it merges."""

import pytest
from playwright.sync_api import expect

from tests.code import INVITE, RENAMED, USES_IT, branch, pull, rename_full_name, start_project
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


def test_a_detected_break_says_where_it_is_and_can_be_dismissed_and_brought_back(host, alice, bob, visit):
    branch(bob, "feat/greeting", {"greet.py": USES_IT})
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, bob)
    page = visit(bob)
    card = need(page, "Breaks yours")
    for words in ("User.full_name", "unmerged: on branch feat/names", "You use it in greet.py:2. Adapt once it is"):
        expect(card).to_contain_text(words)
    host.merge("feat/names")
    sync(alice, bob)
    for words in ("merged; not in your checkout yet", "Pull first, then adapt."):
        expect(card).to_contain_text(words)
    bob.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    for words in ("merged; in your checkout", "Adapt these lines now."):
        expect(card).to_contain_text(words)

    card.get_by_role("link", name="User.full_name").click()
    expect(page.get_by_role("complementary")).to_contain_text("Defined inmodels.py")
    page.keyboard.press("Escape")
    press(card, "Unaffected")
    expect(card).to_have_count(0)
    bob.run("check")
    page.mouse.move(0, 0)
    press(page.locator(".dismissed", has_text="User.full_name"), "Undo")
    expect(card).to_have_count(1)
    bob.run("check", code=1)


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
