import pytest
from playwright.sync_api import expect

from tests.dashboard.controls import fill_in, opened, press, save
from tests.exchange import exchange
from tests.team import git


def test_every_kind_can_be_added_and_reaches_a_second_clone(alice, bob, visit):
    page = visit(alice)
    forms = [
        ("Goal", {"Key": "shop", "Text": "Sell things"}),
        ("Task", {"Key": "schema", "Text": "Tables", "Paths": "db/a.sql\ndb/b.sql"}),
        ("Task", {"Key": "api", "Text": "Endpoints", "After": "schema"}),
        ("Contract", {"Key": "POST /api/login", "Text": "line one\n  line two", "Symbols": "login"}),
        ("Decision", {"Key": "db", "Text": "Postgres"}),
        ("Question", {"Key": "tax", "Text": "Who pays?", "For": "Bob"}),
        ("Note", {"Text": "Seeds are slow"}),
    ]
    for kind, fields in forms:
        fill_in(page, kind, **fields)
        save(page, "Add")
    expect(page.get_by_role("heading", name="Sell things")).to_be_visible()
    exchange(alice, bob)
    plan = bob.entries()
    assert {key: (e.kind, e.text) for key, e in plan.items()} == {
        f["Key"]: (k.lower(), f["Text"]) for k, f in forms[:-1]
    }
    assert (plan["schema"].paths, plan["api"].after) == (["db/a.sql", "db/b.sql"], ["schema"])
    assert (plan["tax"].to, plan["POST /api/login"].symbols) == ("bob", ["login"])
    assert "Seeds are slow" in bob.run("notes").stdout


def test_a_refusal_stands_beside_its_field_and_keeps_what_was_typed(alice, visit):
    alice.add("task", "schema", "Tables")
    page = visit(alice)
    form = fill_in(page, "Task", Key="api", Text="Endpoints", After="shema")
    press(form, "Add")
    after = form.get_by_label("After", exact=True)
    expect(after).to_have_accessible_description("There is no task shema. Did you mean schema?")
    expect(after).to_be_focused()
    expect(form.get_by_label("Text")).to_have_value("Endpoints")
    after.clear()
    form.get_by_label("Pick a task").select_option("schema")
    save(page, "Add")
    assert alice.entries()["api"].after == ["schema"]


def test_a_goal_that_arrives_while_another_is_typed_can_be_replaced(alice, visit):
    page = visit(alice)
    form = fill_in(page, "Goal", Key="mine", Text="Mine")
    alice.add("goal", "theirs", "Theirs")
    press(form, "Add")
    expect(form.get_by_role("alert")).to_contain_text("already has an open goal: theirs")
    form.get_by_label("The current goal").select_option("replaces")
    save(page, "Add")
    assert {key: goal.status for key, goal in alice.entries().items()} == {"theirs": "retired", "mine": "open"}


@pytest.mark.parametrize(("choice", "result"), [("Save mine over it", "Mine"), ("Keep theirs", "Theirs")])
def test_an_edit_over_a_changed_version_lets_the_person_choose(alice, bob, visit, choice, result):
    alice.add("contract", "User.id", "int")
    exchange(alice, bob)
    page = visit(alice, opened("contract", "User.id"))
    press(page, "Edit")
    form = page.get_by_role("dialog")
    form.get_by_label("Text").fill("Mine")
    bob.add("contract", "User.id", "Theirs", paths=["models.py"])
    exchange(bob, alice)
    press(form, "Save")
    expect(form.get_by_role("alert")).to_contain_text("Theirs")
    expect(form.get_by_label("Text")).to_have_value("Mine")
    assert alice.entries()["User.id"].text == "Theirs"
    save(page, choice)
    assert (alice.entries()["User.id"].text, alice.entries()["User.id"].paths) == (result, ["models.py"])


@pytest.mark.parametrize("key", ["POST /api/login?a=1&b#c", "登录接口", '"it\'s" `x`', "../..", "a\u202eb  %41+"])
def test_an_edit_round_trips_any_key_and_text(alice, visit, key):
    text = "a\u202eb\x1b[0m &amp; </textarea>\n\n\tend"
    alice.add("contract", key, f"{text}\r\0!")
    page = visit(alice, "?view=contracts")
    page.locator(".row .key").click()
    press(page, "Edit")
    page.get_by_label("Paths").fill("api.py")
    save(page, "Save")
    assert [(e.key, e.text, e.paths) for e in alice.entries().values()] == [(key, f"{text}\r\0!", ["api.py"])]

    alice.add("contract", key, text)
    press(page, "Edit")
    page.get_by_role("dialog").get_by_label("Text").evaluate("field => field.value += '?'")
    save(page, "Save")
    assert alice.entries()[key].text == f"{text}?"


def test_a_task_is_claimed_finished_reopened_and_retired(alice, visit):
    alice.add("task", "signup", "Signup form")
    page = visit(alice, "?view=tasks")
    press(page, "Claim")
    page.locator("#column-doing").get_by_role("link", name="signup").click()
    drawer = page.get_by_role("complementary")
    for button, column in (("Finish", "done"), ("Reopen", "ready")):
        press(drawer, button)
        expect(page.locator(f"#column-{column}")).to_contain_text("Signup form")
    press(drawer, "Retire")
    page.get_by_label("Reason").fill("Not needed")
    save(page, "Retire")
    expect(page.locator(".card")).to_have_count(0)
    assert (alice.entries()["signup"].status, alice.entries()["signup"].reason) == ("retired", "Not needed")


def test_the_keyboard_is_enough_and_escape_keeps_a_draft(alice, visit):
    page = visit(alice)
    keys = page.keyboard
    keys.press("n")
    expect(page.get_by_label("Key", exact=True)).to_be_focused()
    keys.type("signup")
    keys.press("Tab")
    keys.type("Signup form")
    keys.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    keys.press("n")
    expect(page.get_by_role("dialog").get_by_label("Text")).to_have_value("Signup form")
    keys.press("Control+Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    keys.type("/form")
    result = page.locator(".row").get_by_role("link", name="signup")
    result.press("Enter")
    expect(page.get_by_role("complementary")).to_be_focused()
    keys.press("Escape")
    expect(result).to_be_focused()


def test_a_shortcut_works_at_once_after_a_form_closes(alice, visit):
    """Until its next frame, the browser leaves the focus in the closed form's field."""
    page = visit(alice)
    page.keyboard.press("n")
    expect(page.get_by_label("Key", exact=True)).to_be_focused()
    close_and_press = """() => {
        document.getElementById("dialog").close();
        document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "/", bubbles: true }));
        return document.activeElement.id;
    }"""
    assert page.evaluate(close_and_press) == "search"


def test_a_search_that_has_yet_to_run_does_not_close_the_result_that_was_opened(alice, visit):
    alice.add("task", "signup", "Signup form")
    page = visit(alice, "?view=search&q=f")
    type_and_open = """async () => {
        Object.assign(document.getElementById("search"), { value: "form" }).dispatchEvent(new Event("input"));
        document.querySelector(".row .key").click();
        await new Promise((resolve) => setTimeout(resolve, 300)); // Timers fire in order, so after the search's.
        return location.search;
    }"""
    assert "key=signup" in page.evaluate(type_and_open)


def test_purge_asks_first_and_destroys_a_teammates_text_on_the_remote(team, alice, bob, visit):
    bob.add("decision", "door", "zebracrossing")
    exchange(bob, alice)
    page = visit(alice, opened("decision", "door"))
    press(page, "Purge")
    expect(page.get_by_role("dialog")).to_contain_text("It cannot be undone")
    assert alice.entries()["door"].is_open
    save(page, "Destroy its texts")
    expect(page.locator("#app")).not_to_contain_text("zebracrossing")
    alice.sync()
    assert "zebracrossing" not in git(team.origin, "log", "--all", "--patch")


def test_a_priority_is_set_shown_left_alone_and_taken_away(alice, visit):
    def edit():
        page.goto(page.server.url + opened("task", "leak"))
        press(page, "Edit")
        return page.get_by_role("dialog")

    alice.add("task", "paint", "Repaint")
    page = visit(alice, "?view=tasks")
    fill_in(page, "Task", Key="leak", Text="Stop the leak").get_by_label("Priority").select_option("0: urgent")
    save(page, "Add")
    expect(page.locator("main .card").first).to_contain_text("P0 urgent")

    edit().get_by_label("Paths").fill("roof.py")
    alice.run("add", "task", "leak", "Stop the leak", "--priority=1")
    press(page.get_by_role("dialog"), "Save")
    save(page, "Keep their text, save the rest")
    assert (alice.entries()["leak"].priority, alice.entries()["leak"].paths) == (1, ["roof.py"])

    expect(page.locator("#history")).to_contain_text("Priority: 1")
    edit().get_by_label("Priority").select_option("")
    save(page, "Save")
    assert alice.entries()["leak"].priority is None
