"""What needs a human, and narrowing the plan down."""

from playwright.sync_api import expect

from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from tests.dashboard.controls import fill_in, need, opened, press, save
from tests.exchange import exchange


def test_a_lost_claim_is_shown_to_its_loser_until_they_have_got_it(alice, bob, visit):
    for key in ("cart", "search"):
        alice.add("task", key, "Work")
        alice.run("claim", key)
    exchange(alice, bob)
    for key in ("cart", "search"):
        bob.run("claim", key, "--take-over")
    exchange(bob, alice)
    page = visit(alice)
    lost = need(page, "Lost claim")
    expect(lost).to_contain_text(["bob holds it now"] * 2)
    press(lost.filter(has_text="cart"), "Got it")
    expect(lost).to_have_count(1)
    press(lost, "Take it back")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert [alice.entries()[key].owner for key in ("cart", "search")] == [bob.name, alice.name]


def test_a_circle_is_shown_and_can_be_opened(alice, bob, visit):
    alice.add("task", "a", "First")
    alice.add("task", "b", "Second")
    exchange(alice, bob)
    alice.add("task", "a", "First", after=["b"])
    bob.add("task", "b", "Second", after=["a"])
    exchange(alice, bob)
    page = visit(alice)
    expect(need(page, "Circle")).to_contain_text("a → b → a")
    press(page, "Edit a")
    page.get_by_label("After", exact=True).clear()
    save(page, "Save")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    expect(page.locator("#column-ready .card")).to_contain_text("First")


def test_one_of_two_circles_through_a_task_can_be_opened_first(alice, bob, serve):
    alice.write(editing.add_all, [Addition("task", key, "Work") for key in "abc"])
    exchange(alice, bob)
    alice.add("task", "a", "Work", after=["b", "c"])
    bob.write(editing.add_all, [Addition("task", key, "Work", after=["a"]) for key in "bc"])
    exchange(alice, bob)
    server = serve(alice)
    assert server.write("edit", alice.entries()["a"], after="c")[0] == 200
    assert server.write("edit", alice.entries()["a"], after="c\nb")[0] == 422


def test_tasks_left_over_from_a_replaced_goal_are_kept_or_retired(alice, visit):
    alice.add("goal", "shop", "Ship the shop")
    alice.add("task", "cart", "Shopping cart")
    alice.add("task", "login", "Log in")
    page = visit(alice)
    fill_in(page, "Goal", Key="blog", Text="Ship a blog").get_by_label("The current goal").select_option("replaces")
    save(page, "Add")
    left_over = need(page, "Left over")
    assert page.server.write("edit", alice.entries()["cart"], text="The shopping cart")[0] == 200
    expect(left_over.filter(has_text="The shopping cart")).to_be_visible()
    expect(left_over).to_contain_text(["planned for the earlier goal shop"] * 2)
    press(left_over.filter(has_text="login"), "Keep")
    expect(left_over).to_have_count(1)
    press(left_over, "Retire")
    page.get_by_label("Reason").fill("No shop")
    save(page, "Retire")
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    assert (alice.entries()["login"].goal, alice.entries()["cart"].status) == ("blog", "retired")


def test_areas_repositories_and_assignees_are_set_and_filtered(team, alice, bob, visit):
    alice.add("task", "plain", "Anyone's")
    bob.add("note", "hello", "Hello")
    exchange(alice, bob)
    page = visit(alice, "?view=tasks")
    expect(page.locator("#filters, .card .badge")).to_have_count(0)
    form = fill_in(page, "Task", Key="charts", Text="Draw the charts")
    expect(form.get_by_label("Area")).to_be_hidden()
    form.get_by_text("Who and where").click()
    for label, value in (("Assignee", "Bob"), ("Area", "web")):
        form.get_by_label(label).fill(value)
    save(page, "Add")
    fill_in(page, "Task", Key="app", Text="Phone app", Repository="mobile")
    save(page, "Add")
    plan = alice.entries()
    assert (plan["charts"].to, plan["charts"].area, plan["app"].elsewhere) == ("bob", "web", "mobile")

    def choose(name, value):
        page.get_by_role("group", name=name).get_by_role("link", name=value).click()
        expect(page.get_by_role("group", name=name).locator("[aria-current]")).to_have_text(value)

    for name, value, keys in (
        ("Assignee", "bob", ["charts"]),
        ("Repository", "origin", ["plain", "charts"]),
        ("Area", "web", ["charts"]),
    ):
        choose(name, value)
        assert sorted(page.locator(".card .key").all_inner_texts()) == sorted(keys)
        choose(name, "All")

    choose("Area", "web")
    expect(fill_in(page, "Task").get_by_label("Area")).to_have_value("web")
    page.goto(page.server.url + opened("task", "charts"))
    press(page, "Edit")
    for label in ("Assignee", "Area"):
        page.get_by_role("dialog").get_by_label(label).clear()
    save(page, "Save")
    assert not (alice.entries()["charts"].to or alice.entries()["charts"].area)


def test_each_area_may_have_its_own_goal(alice, visit):
    alice.add("goal", "site", "Ship the site", area="web")
    alice.add("goal", "app", "Ship the app", area="mobile")
    page = visit(alice)
    for words in ("Ship the site", "Ship the app"):
        expect(page.locator("#mission")).to_contain_text(words)
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
