"""An item with no id is known again after its text was corrected, and other work is not taken for it."""

import pytest

from tests.importing.plans import bring, field
from tests.team import sync


def checklist(*items):
    return "".join(f"- [ ] {item}\n" for item in items)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Add teh login page", "Add the login page"),
        ("Biuld it", "Build it"),
        ("Deplyo", "Deploy"),
        ("Add a cancle button", "Add a cancel button"),
        ("Ad autentification to the databse", "Add authentication to the database"),
        ("Fix the log in form", "Fix the login form"),
        ("Fix the the form", "Fix the form"),
        ("Write docs, tests", "Write docs and tests!"),
        ("Add a login page", "Add a login page with OAuth"),
        ("Add the new signup form @zoe", "Add the signup form @yan"),
        ("Rename `src/modles.py`", "Rename `src/models.py`"),
        ("实现登陆接口", "实现登录接口"),
    ],
)
def test_a_corrected_item_stays_the_claimed_task(alice, bob, before, after):
    bring(alice, checklist("Sweep", before, "Invoice"))
    key = list(alice.entries())[1]
    alice.sync()
    bob.run("claim", key)
    sync(bob, alice)
    said = bring(alice, checklist("Order boxes", "Invoice", "Sweep", after))
    assert "1 added, 1 updated, 2 unchanged" in said.stdout and f"Taken to be reworded: {key} (was: " in said.stderr
    assert (alice.entries()[key].text, alice.entries()[key].owner) == (after, bob.name)
    assert "0 added, 0 updated" in bring(alice, checklist("Order boxes", "Invoice", "Sweep", after)).stdout


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Add the login page", "Add the logout page"),
        ("Export orders as CSV", "Export orders as PDF"),
        ("Migrate shard 1", "Migrate shard 2"),
        ("Encrypt the backups", "Decrypt the backups"),
        ("Try plan A", "Try plan B"),
        ("Delete the old user accounts", "Do not delete the old user accounts"),
        ("Never cache the search results", "Cache the search results"),
        ("Implement the login page", "Build the login page"),
    ],
)
def test_what_may_be_other_work_is_added_and_the_doubt_is_named(alice, before, after):
    bring(alice, checklist(before))
    (old,) = alice.entries()
    alice.run("claim", old)
    said = bring(alice, checklist(after))
    new = list(alice.entries())[1]
    assert field(alice, "text") == {old: before, new: after} and f"retire the new one: {new} (of {old})" in said.stderr


def test_an_item_that_two_could_be_is_neither(alice):
    bring(alice, checklist("Style the cart", "Style the card"))
    assert "1 added, 0 updated" in bring(alice, checklist("Style the carp")).stdout


def test_new_work_is_not_taken_for_a_ticked_item_that_was_deleted(alice):
    bring(alice, "- [x] Style the cart\n- [ ] Add a login page\n")
    alice.run("done", "add-login-page")
    assert "2 added" in bring(alice, checklist("Style the card", "Add a login page test")).stdout


def test_a_ticked_item_that_only_looks_like_a_teammates_task_does_not_finish_it(alice, bob):
    bring(alice, checklist("Fix the reader"))
    sync(alice, bob)
    bob.run("claim", "fix-reader")
    sync(bob, alice)
    assert "fix-header (of fix-reader)" in bring(alice, "- [x] Fix the header\n").stderr
    assert field(alice, "status") == {"fix-reader": "doing", "fix-header": "done"}


def test_a_correction_may_come_with_a_tick_or_a_new_number(alice):
    bring(alice, "- [ ] 1.1 Throw mugs\n- [ ] 1.2 Fier the kiln\n- [ ] Swep the floor\n")
    alice.run("claim", "1.2")
    said = bring(alice, "- [ ] 1.1 Throw mugs\n- [ ] 1.2 Dry them\n- [ ] 1.3 Fire the kiln\n- [x] Sweep the floor\n")
    assert "1 added, 2 updated" in said.stdout
    assert (field(alice, "text")["1.2"], field(alice, "status")["swep-floor"]) == ("Fire the kiln", "done")


def test_correcting_a_parent_keeps_its_children_and_its_dependencies(alice):
    text = "## Kilm\n- [ ] Prepair the kiln\n  - [ ] Clean the shelfs\n  - [ ] Test\n"
    bring(alice, text)
    before = field(alice, "after")
    bring(alice, text.replace("Kilm", "Kiln").replace("Prepair", "Prepare").replace("shelfs", "shelf"))
    assert field(alice, "after") == before and any(before.values())


def test_an_item_may_be_reworded_freely_in_both_the_plan_and_the_file(alice):
    bring(alice, checklist("Implement the login page"))
    alice.run("add", "task", "implement-login-page", "Let people sign in")
    assert "0 added" in bring(alice, checklist("Let people sign in")).stdout


def test_a_piped_list_is_known_though_every_item_was_corrected(alice):
    alice.run("import", "-", stdin=checklist("Add teh login page"))
    assert "0 added, 1 updated" in alice.run("import", "-", stdin=checklist("Add the login page")).stdout
