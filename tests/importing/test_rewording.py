"""An item with no id is known again after its text was corrected, and other work is not taken for it."""

import pytest

from hivemind_helper.plan import tasks
from tests.importing.plans import field, take_in
from tests.plan.memory import exchange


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
def test_a_corrected_item_stays_the_claimed_task(ada, ben, before, after):
    take_in(ada, checklist("Sweep", before, "Invoice"))
    key = list(ada.entries())[1]
    exchange(ada, ben)
    ben.write(tasks.claim, key, confirmed=True)
    exchange(ben, ada)
    said = take_in(ada, checklist("Order boxes", "Invoice", "Sweep", after))
    assert "1 added, 1 updated, 2 unchanged" in said and f"Taken to be reworded: {key} (was: " in said
    assert (ada.entries()[key].text, ada.entries()[key].owner) == (after, ben.name)
    assert "0 added, 0 updated" in take_in(ada, checklist("Order boxes", "Invoice", "Sweep", after))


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
def test_what_may_be_other_work_is_added_and_the_doubt_is_named(ada, before, after):
    take_in(ada, checklist(before))
    (old,) = ada.entries()
    ada.write(tasks.claim, old, confirmed=True)
    said = take_in(ada, checklist(after))
    new = list(ada.entries())[1]
    assert field(ada, "text") == {old: before, new: after} and f"retire the new one: {new} (of {old})" in said


def test_an_item_that_two_could_be_is_neither(ada):
    take_in(ada, checklist("Style the cart", "Style the card"))
    assert "1 added, 0 updated" in take_in(ada, checklist("Style the carp"))


def test_new_work_is_not_taken_for_a_ticked_item_that_was_deleted(ada):
    take_in(ada, "- [x] Style the cart\n- [ ] Add a login page\n")
    ada.write(tasks.finish, "add-login-page")
    assert "2 added" in take_in(ada, checklist("Style the card", "Add a login page test"))


def test_a_ticked_item_that_only_looks_like_a_teammates_task_does_not_finish_it(ada, ben):
    take_in(ada, checklist("Fix the reader"))
    exchange(ada, ben)
    ben.write(tasks.claim, "fix-reader", confirmed=True)
    exchange(ben, ada)
    assert "fix-header (of fix-reader)" in take_in(ada, "- [x] Fix the header\n")
    assert field(ada, "status") == {"fix-reader": "doing", "fix-header": "done"}


def test_a_correction_may_come_with_a_tick_or_a_new_number(ada):
    take_in(ada, "- [ ] 1.1 Throw mugs\n- [ ] 1.2 Fier the kiln\n- [ ] Swep the floor\n")
    ada.write(tasks.claim, "1.2", confirmed=True)
    said = take_in(ada, "- [ ] 1.1 Throw mugs\n- [ ] 1.2 Dry them\n- [ ] 1.3 Fire the kiln\n- [x] Sweep the floor\n")
    assert "1 added, 2 updated" in said
    assert (field(ada, "text")["1.2"], field(ada, "status")["swep-floor"]) == ("Fire the kiln", "done")


def test_correcting_a_parent_keeps_its_children_and_its_dependencies(ada):
    text = "## Kilm\n- [ ] Prepair the kiln\n  - [ ] Clean the shelfs\n  - [ ] Test\n"
    take_in(ada, text)
    before = field(ada, "after")
    take_in(ada, text.replace("Kilm", "Kiln").replace("Prepair", "Prepare").replace("shelfs", "shelf"))
    assert field(ada, "after") == before and any(before.values())


def test_an_item_may_be_reworded_freely_in_both_the_plan_and_the_file(ada):
    take_in(ada, checklist("Implement the login page"))
    ada.add("task", "implement-login-page", "Let people sign in")
    assert "0 added" in take_in(ada, checklist("Let people sign in"))


def test_a_piped_list_is_known_though_every_item_was_corrected(ada):
    take_in(ada, checklist("Add teh login page"), None)
    assert "0 added, 1 updated" in take_in(ada, checklist("Add the login page"), None)
