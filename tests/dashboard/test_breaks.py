"""A breaking change keeps its own author, texts and receipts."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.controls import need, press
from tests.exchange import exchange
from tests.team import sync


@pytest.fixture
def carol(team, alice, bob):
    """Bob has broken `Price`."""
    carol = team.join("Carol")
    carol.add("contract", "Price", "amount: float")
    alice.add("decision", "db", "Postgres")
    exchange(carol, alice, bob)
    bob.add("contract", "Price", "amount: cents", breaking=True)
    exchange(bob, alice, carol)
    return carol


def test_a_later_edit_is_its_own_authors_and_has_nobodys_receipt(carol, alice, bob, visit):
    alice.run("ack", "Price")
    carol.add("contract", "Price", "amount: decimal")
    exchange(alice, carol, bob)
    page = visit(bob)
    his, hers = page.locator(".change[data-by=bob]"), page.locator(".change[data-by=carol]")
    expect(his.locator("del, ins")).to_have_text(["float", "cents"])
    expect(his.locator(".adapted")).to_have_text("Adapted to bob’s text: alice")
    expect(hers.locator("del, ins")).to_have_text(["cents", "decimal"])
    expect(hers.locator(".receipts")).to_have_count(0)
    page.get_by_role("link", name="Contracts").click()
    expect(page.locator(".row .body")).to_contain_text("amount: decimal")


def test_two_breaks_in_a_row_are_both_shown_and_one_receipt_answers_both(carol, alice, bob, visit):
    carol.add("contract", "Price", "total: cents", breaking=True)
    exchange(carol, alice, bob)
    page = visit(alice)
    changes = need(page, "Breaking").locator(".change")
    expect(changes.locator(".byline .name")).to_have_text(["bob", "carol"])
    expect(changes.locator(".new")).to_have_text(["amount: cents", "total: cents"])
    press(page, "I’ve adapted")
    expect(changes.locator(".receipts li")).to_have_text(["Not seen: bob", "Adapted: alice"])
    expect(page.locator("#latest .what", has_text="adapted to")).to_have_count(1)


def test_two_breaks_made_at_once_each_start_from_what_their_author_saw(alice, bob, visit):
    alice.add("contract", "Price", "cents")
    exchange(alice, bob)
    alice.add("contract", "Price", "amount", breaking=True)
    bob.add("contract", "Price", "euros", breaking=True)
    exchange(alice, bob)
    page = visit(alice)
    expect(page.locator(".change .old")).to_have_text(["cents", "cents"])
    press(page.locator(".option", has_text="amount"), "Keep this")
    expect(page.locator(".change .new")).to_have_text(["amount"])
    expect(page.locator(".change .receipts li")).to_have_text(["Not seen: bob"])


def test_a_break_outlasts_a_new_key(carol, alice, bob, visit):
    bob.add("contract", "Money", "amount: cents", replaces=["Price"])
    exchange(bob, alice)
    card = need(visit(alice), "Breaking")
    expect(card).to_contain_text("since replaced by Money")
    press(card, "I’ve adapted")
    expect(card.locator(".adapted")).to_have_text("Adapted: alice")


def test_a_break_that_replaces_an_entry_shows_the_old_shape(alice, bob, visit):
    alice.add("contract", "Price", "amount: float")
    exchange(alice, bob)
    bob.run("add", "contract", "Money", "amount: cents", "--replaces", "Price", "--breaking")
    exchange(bob, alice)
    card = need(visit(alice), "Breaking")
    expect(card).to_contain_text("in place of Price")
    expect(card.locator("del, ins")).to_have_text(["float", "cents"])


def test_a_reader_is_unknown_until_she_takes_part_and_has_then_seen_what_she_opens(carol, team, bob, visit):
    dana = team.join("Dana")
    dana.sync()
    hers = visit(dana)
    sync(dana, bob)
    receipts = visit(bob).locator(".need .receipts li")
    expect(receipts).to_have_text(["Not seen: alice, carol"])
    dana.run("note", "I am here too.")
    sync(dana, bob)
    expect(receipts).to_have_text(["Not seen: alice, carol, dana"])
    hers.bring_to_front()
    need(hers, "Breaking").get_by_role("link", name="Price").click()
    expect(hers.locator("#detail-receipts .seen")).to_have_text("Seen, not adapted: dana")
    sync(dana, bob)
    expect(receipts).to_have_text(["Not seen: alice, carol", "Seen, not adapted: dana"])
    assert bob.json("show", "Price")["receipts"]["dana"] == "seen"
