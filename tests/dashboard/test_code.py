"""Where the code is, and what will happen when it merges."""

import pytest
from playwright.sync_api import expect

from tests.code import INVITE, USES_IT, branch, pull, rename_full_name, start_project
from tests.conflicts.shop import CRUD, ELSEWHERE, HERS, HIS, PATH
from tests.dashboard.controls import need, opened
from tests.team import sync

pytestmark = pytest.mark.slow


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


def test_finished_work_is_followed_until_it_is_merged(host, alice, bob, visit):
    alice.add("task", "model", "Invite model")
    alice.add("task", "mail", "Invite mail", after=["model"])
    alice.run("claim", "model")
    branch(alice, "feat/invites", {"invite.py": INVITE})
    alice.run("done", "model")
    sync(alice, bob)
    page = visit(bob)
    expect(page.locator("#column-unmerged .card")).to_contain_text("feat/invites")
    expect(page.locator("#column-waiting .card")).to_contain_text("Invite mail")
    expect(page.locator("#column-ready .card, #column-merged")).to_have_count(0)
    expect(need(page, "Awaited")).to_contain_text("alice finished it, and it needs a merge. Waiting: mail")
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
