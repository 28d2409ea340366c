"""One person's worktrees, with no remote."""

import re

from playwright.sync_api import expect

from tests.code import INVITE, MODELS, commit
from tests.dashboard.controls import need, opened, press
from tests.worktrees.desk import do_task, merge, remove, with_no_remote, worktree


def test_worktrees_are_named_and_a_local_merge_is_followed(team, visit):
    main = with_no_remote(team)
    main.add("task", "invites", "Add invitations")
    main.add("task", "emails", "Send the emails", after=["invites"])
    main.add("task", "totals", "Totals in cents")
    invites, totals, tax = (worktree(team, main, name) for name in ("invites", "totals", "tax"))
    do_task(invites, "invites", {"invite.py": INVITE})
    totals.run("claim", "totals")
    for member, kind in ((totals, "float"), (tax, "str")):
        member.agent(member.path.name).start()
        commit(member, {"models.py": MODELS.replace("total: int", f"total: {kind}")})
    tax.run("add", "question", "unit", "Cents or euros?", "--to", "feat/totals")
    main.sync()
    page = visit(main)
    expect(need(page, "Question")).to_contain_text("alice tax asks alice totals")
    expect(need(page, "Awaited")).to_contain_text("alice invites’s code needs a merge")
    expect(page.locator("#column-doing .card")).to_contain_text("alice totals")
    assert not {"push", "pushed", "unsent", "offline"} & {*page.locator("body").inner_text().lower().split()}

    merge(main, "invites", "squash")
    remove(main, invites)
    totals.run("answer", "unit", "Cents")
    main.sync()
    expect(page.locator("#column-ready .card")).to_contain_text("Send the emails")
    page.get_by_role("navigation").get_by_role("link", name="Questions").click()
    expect(page.locator(".ending")).to_contain_text("Answered by alice totals")
    page.get_by_role("navigation").get_by_role("link", name="Team").click()
    expect(page.locator("main")).to_contain_text("feat/tax")
    expect(page.locator("main")).not_to_contain_text("feat/invites")


def test_with_no_remote_nothing_speaks_of_sync(team, visit):
    def assert_nothing_does():
        assert not re.findall(r"(?i)sync|origin|fetch|unsent|the remote|teammate’s", page.locator("body").inner_text())

    main = with_no_remote(team)
    page = visit(main, "?view=activity")
    assert_nothing_does()
    main.add("task", "invites", "Add invitations")
    main.run("claim", "invites")
    page.goto(page.server.url)
    page.locator("#sync summary").click()
    press(page, "Look now")
    expect(page.locator(".toast")).to_have_text("This is up to date.")
    assert_nothing_does()
    page.goto(page.server.url + opened("task", "invites"))
    press(page.get_by_role("complementary"), "Purge")
    expect(page.get_by_role("dialog")).to_contain_text("It cannot be undone")
    assert_nothing_does()
    assert "Provisional" not in page.content()
