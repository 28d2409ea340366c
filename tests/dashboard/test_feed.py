"""The feed, the history and the lists say what happened, and who did it."""

import time
from functools import partial

from playwright.sync_api import expect

from hivemind_helper.plan import tasks
from tests.dashboard.controls import need, opened, press, save
from tests.exchange import exchange
from tests.team import offline


def feed(page):
    """Oldest first."""
    return [" ".join(line.lower().split()) for line in reversed(page.locator(".event .what").all_inner_texts())]


def test_each_deed_has_its_own_verb(alice, bob, visit):
    alice.add("task", "api", "Endpoints")
    steps = [
        (alice, "claim api", "alice claimed api"),
        (alice, "release api", "alice released api"),
        (alice, "claim api", "alice claimed api"),
        (bob, "claim api --take-over", "bob took over api from alice"),
        (bob, "done api", "bob finished api"),
        (bob, "undo api", "bob undid the finish of api"),
        (bob, "done api", "bob finished api"),
        (bob, "release api", "bob reopened api"),
        (bob, "retire api --reason Later", "bob retired api"),
        (alice, "add task api Endpoints", "alice restored api"),
        (alice, "add task api Routes", "alice updated api"),
        (alice, "undo api", "alice undid an edit of api"),
    ]
    for member, command, _ in steps:
        member.sync()
        member.run(*command.split())
        member.sync()
    page = visit(alice, "?view=activity")
    assert feed(page) == ["alice added api", *(told for _, _, told in steps)]
    assert "released" in alice.run("show", "api").stdout


def test_a_claim_made_offline_appears_once(alice, visit):
    alice.add("task", "api", "Endpoints")
    alice.sync()
    reconnect = offline(alice)
    assert "provisional" in alice.run("claim", "api").stdout
    reconnect()
    alice.sync()
    assert alice.entries()["api"].confirmed
    assert feed(visit(alice, "?view=activity")) == ["alice added api", "alice claimed api"]


def test_an_answer_has_the_name_of_whoever_gave_it(alice, bob, visit):
    alice.add("question", "tax", "Who pays?")
    exchange(alice, bob)
    bob.run("answer", "tax", "The buyer")
    exchange(bob, alice)
    page = visit(alice, "?view=questions")
    expect(page.locator(".row .ending")).to_contain_text("Answered by bob")
    page.get_by_role("link", name="tax").click()
    expect(page.locator(".drawer > .ending")).to_contain_text("Answered by bob")
    alice.run("answer", "tax", "The seller")
    bob.run("answer", "tax", "The bank")
    bob.add("question", "tax", "Who pays it?")
    exchange(bob, alice)
    expect(page.locator(".drawer > .ending .name")).to_have_count(2)
    expect(page.locator("#detail-facts .name").first).to_have_text("alice")


def test_fixing_a_typo_leaves_a_stale_task_stale(alice, bob, visit):
    def claim_days_ago(draft):
        draft.now = time.time() - 3 * 86400
        tasks.claim(draft, "old", confirmed=True)

    bob.add("task", "old", "Forgoten")
    bob.write(claim_days_ago)
    exchange(bob, alice)
    page = visit(alice, opened("task", "old"))
    press(page, "Edit")
    page.get_by_role("dialog").get_by_label("Text").fill("Forgotten")
    save(page, "Save")
    expect(need(page, "Stale task")).to_contain_text("Forgotten")
    expect(need(page, "Stale task")).to_contain_text("last worked on 3d ago")
    assert "no update for 3 days" in alice.run("plan").stdout
    bob.write(tasks.report_progress, "old", "Half way")
    exchange(bob, alice)
    expect(need(page, "Stale task")).to_have_count(0)


def test_retiring_a_task_says_what_it_frees_and_search_finds_why(alice, visit):
    alice.add("task", "schema", "Tables")
    alice.add("task", "api", "Endpoints", after=["schema"])
    alice.add("contract", "Price", "float")
    alice.add("contract", "Money", "cents", replaces=["Price"])
    page = visit(alice, opened("task", "schema"))
    press(page, "Retire")
    expect(page.get_by_role("dialog")).to_contain_text("These will stop waiting for it: api")
    page.get_by_label("Reason").fill("The `vendor` hosts it")
    save(page, "Retire")
    expect(page.locator(".toast", has_text="Retired")).to_contain_text("Now ready: api")
    expect(page.locator("#latest .event").first).to_contain_text("No longer waiting for it: api")

    page.get_by_role("searchbox").fill("vendor")
    expect(page.locator(".row .ending")).to_contain_text(["The vendor hosts it"])
    expect(page.locator(".row .ending code")).to_have_text("vendor")
    page.get_by_role("searchbox").fill("float")
    expect(page.locator(".row .ending")).to_contain_text(["replaced by Money"])
    page.locator(".row").get_by_role("link", name="Price").click()
    expect(page.locator("#history")).to_contain_text("replaced by Money")
    assert "`" not in page.locator("#app").inner_text()


def test_history_shows_an_assignee_that_came_with_another_change(team, alice, visit):
    exchange(alice, team.join("Bob Jones"))
    alice.add("task", "signup", "Form")
    alice.add("task", "signup", "A form", to="bob-jones")
    page = visit(alice, opened("task", "signup"))
    assert "For: Bob Jones" in page.locator("#history .event").first.inner_text()
    assert "Bob-Jones" not in page.locator("body").inner_text()


def test_a_row_pairs_its_author_with_the_time_of_their_own_words(alice, bob, visit, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", partial(float, time.time() - 3.5 * 86400))
        alice.add("decision", "ids", "Opaque")
    exchange(alice, bob)
    bob.add("decision", "ids", "Opaque", paths=["ids.py"])
    exchange(bob, alice)
    expect(visit(alice, "?view=decisions").locator(".row footer")).to_have_text("Aalice3d ago")
