"""Two people who act close together, and one who acts fast."""

import pytest
from playwright.sync_api import expect

from hivemind_helper.clone.pulse import LOOKED
from hivemind_helper.plan import editing, tasks
from tests.dashboard.controls import fill_in, opened, press, save
from tests.exchange import exchange
from tests.rigs.loopback import wait_for
from tests.team import sync


def point_at(page, button):
    box = button.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def click_there(page):
    page.mouse.down()
    page.mouse.up()


def test_a_click_meant_for_claim_does_not_touch_a_teammates_task(alice, bob, visit):
    alice.add("task", "signup", "Form")
    exchange(alice, bob)
    page = visit(alice, opened("task", "signup"))
    drawer = page.get_by_role("complementary")
    point_at(page, drawer.get_by_role("button", name="Claim"))
    bob.run("claim", "signup")
    exchange(bob, alice)
    expect(drawer).to_contain_text("Held by bob")
    version = alice.entries()["signup"].version
    click_there(page)
    press(page.get_by_role("complementary"), "Edit")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert alice.entries()["signup"].version == version


def test_a_button_that_slides_under_the_pointer_needs_a_second_press(alice, visit):
    alice.add("task", "first", "Work")
    alice.add("task", "second", "Work")
    page = visit(alice, "?view=tasks")
    point_at(page, page.locator("#column-ready .card").first.get_by_role("button"))
    gone, kept = page.locator("#column-ready .key").all_inner_texts()
    alice.write(tasks.finish, gone)
    expect(page.locator("#column-ready .key")).to_have_text([kept])
    expect(page.get_by_role("button", name="Claim")).to_be_enabled()
    click_there(page)
    expect(page.locator(".toast")).to_contain_text("That button has just changed")
    assert alice.entries()[kept].status == "open"
    click_there(page)
    expect(page.locator("#column-doing .key")).to_have_text([kept])


def test_a_filter_keeps_its_meaning_when_others_appear_before_it(alice, visit):
    alice.add("task", "charts", "Work", to="zoe")
    page = visit(alice, "?view=tasks")
    page.get_by_role("group", name="Assignee").get_by_role("link", name="zoe").focus()
    alice.add("task", "app", "Work", area="mobile", to="bob")
    expect(page.get_by_role("group", name="Area")).to_contain_text("mobile")
    page.keyboard.press("Enter")
    expect(page.locator(".card .key")).to_have_text(["charts"])


def test_a_page_that_is_behind_cannot_finish_what_a_teammate_has_claimed(alice, bob, serve):
    seen = alice.add("task", "signup", "Form").entry
    exchange(alice, bob)
    bob.run("claim", "signup")
    exchange(bob, alice)
    assert serve(alice).write("finish", seen)[0] == 409
    assert alice.entries()["signup"].status == "doing"


def test_finish_meets_a_claim_that_the_daemon_has_yet_to_bring(live, alice, bob, serve):
    seen = alice.add("task", "signup", "Form").entry
    sync(alice, bob)
    server = serve(alice)
    wait_for(lambda: alice.daemon_pid and (alice.home / LOOKED).exists(), "the daemon to have fetched")
    bob.run("claim", "signup")
    assert server.write("finish", seen)[0] == 409
    assert alice.entries()["signup"].owner == bob.name


@pytest.fixture
def editing_paths(alice, bob, visit):
    alice.add("contract", "User", "id: int")
    exchange(alice, bob)
    page = visit(alice, opened("contract", "User"))
    press(page, "Edit")
    page.get_by_label("Paths").fill("user.py")
    return page


@pytest.mark.parametrize(
    ("choice", "text"), [("Save mine over it", "id: int"), ("Keep their text, save the rest", "id: uuid")]
)
def test_saving_over_a_teammates_text_does_what_the_button_says(editing_paths, alice, bob, choice, text):
    bob.add("contract", "User", "id: uuid")
    exchange(bob, alice)
    press(editing_paths, "Save")
    save(editing_paths, choice)
    assert (alice.entries()["User"].text, alice.entries()["User"].paths) == (text, ["user.py"])


def test_saving_over_a_replacement_says_so_and_leaves_one_of_them_live(editing_paths, alice, bob):
    bob.add("contract", "Account", "id: uuid", replaces=["User"])
    exchange(bob, alice)
    press(editing_paths, "Save")
    panel = editing_paths.get_by_role("dialog").get_by_role("alert")
    for words in ("bob replaced this contract with Account", "id: uuid", "restores User and retires Account"):
        expect(panel).to_contain_text(words)
    save(editing_paths, "Save mine over it")
    assert {key: entry.status for key, entry in alice.entries().items()} == {"User": "open", "Account": "retired"}
    assert alice.entries()["User"].paths == ["user.py"]


def test_a_half_written_note_outlasts_a_search_and_a_change_of_view(alice, visit):
    alice.add("task", "signup", "Form")
    page = visit(alice, "?view=notebook")
    page.get_by_label("New note").fill("Half a th")
    page.get_by_role("searchbox").fill("form")
    expect(page.locator(".row .key")).to_have_text(["signup"])
    for view in ("Tasks", "Notebook"):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(page.get_by_role("heading", name=view, exact=True)).to_be_visible()
    expect(page.get_by_label("New note")).to_have_value("Half a th")


def test_a_refusal_that_arrives_after_escape_brings_the_form_back(alice, visit):
    page, held = visit(alice), []
    page.route("**/write", lambda route: held.append(route))
    form = fill_in(page, "Task", Key="api", Text="Endpoints", After="missing")
    with page.expect_request("**/write"):
        page.keyboard.press("Control+Enter")
    page.keyboard.press("Escape")
    expect(form).to_be_hidden()
    held.pop().continue_()
    expect(form.get_by_role("alert")).to_contain_text("There is no task missing")
    expect(form.get_by_label("Text")).to_have_value("Endpoints")


def test_a_double_click_adds_a_note_once_and_reports_no_error(alice, visit):
    alice.write(editing.add_note, "First")
    page, writes = visit(alice, "?view=notebook"), []
    page.route("**/write", lambda route: (writes.append(route.request.post_data_json["text"]), route.continue_()))
    page.get_by_label("New note").fill("Once")
    point_at(page, page.get_by_role("button", name="Add note"))
    click_there(page)
    expect(page.get_by_label("New note")).to_have_value("")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_label("New note").fill("Next")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("New note")).to_have_value("")
    assert writes == ["Once", "Next"]
    expect(page.locator("#composer .error")).to_have_count(0)


@pytest.fixture
def crossed_edit(alice, bob, visit):
    """Alice has changed the paths, and saves after Bob has changed them and the text."""
    alice.add("task", "signup", "Form", paths=["a.py", "b.py"])
    exchange(alice, bob)
    page = visit(alice, opened("task", "signup"))
    press(page.get_by_role("complementary"), "Edit")
    form = page.get_by_role("dialog")
    form.get_by_label("Paths").fill("a.py\nhers.py")
    bob.add("task", "signup", "His form", paths=["a.py", "b.py", "his.py"])
    exchange(bob, alice)
    press(form, "Save")
    expect(form).to_contain_text("changed while you were writing")
    return page


def test_keeping_their_text_keeps_the_path_that_they_added(alice, crossed_edit):
    save(crossed_edit, "Keep their text, save the rest")
    task = alice.entries()["signup"]
    assert (task.text, sorted(task.paths)) == ("His form", ["a.py", "hers.py", "his.py"])


def test_a_text_that_is_being_merged_by_hand_cannot_be_dropped(alice, crossed_edit):
    crossed_edit.get_by_role("dialog").get_by_label("Text").fill("His form, and mine")
    expect(crossed_edit.get_by_role("button", name="Keep their text")).to_have_count(0)
    save(crossed_edit, "Save mine over it")
    task = alice.entries()["signup"]
    assert (task.text, sorted(task.paths)) == ("His form, and mine", ["a.py", "hers.py", "his.py"])


def test_keeping_their_text_settles_no_conflict(alice, bob, visit):
    alice.add("task", "signup", "Form")
    exchange(alice, bob)
    page = visit(alice, opened("task", "signup"))
    press(page.get_by_role("complementary"), "Edit")
    page.get_by_role("dialog").get_by_label("Paths").fill("hers.py")
    alice.add("task", "signup", "Her form")
    bob.add("task", "signup", "His form")
    exchange(bob, alice)
    press(page.get_by_role("dialog"), "Save")
    save(page, "Keep their text, save the rest")
    task = alice.entries()["signup"]
    assert ({task.text, *task.conflicts}, task.paths) == ({"Her form", "His form"}, ["hers.py"])


def test_a_note_begun_in_one_view_is_there_in_another(alice, visit):
    alice.add("task", "signup", "Form")
    page = visit(alice, "?view=tasks")
    fill_in(page, "Note", Text="Half a thought")
    page.keyboard.press("Escape")
    page.get_by_role("navigation").get_by_role("link", name="Contracts").click()
    expect(page.get_by_role("heading", name="Contracts")).to_be_visible()
    press(page, "New")
    expect(page.get_by_role("dialog").get_by_label("Text")).to_have_value("Half a thought")


def test_leaving_the_page_asks_first_while_a_form_has_unsaved_text(alice, visit):
    alice.add("task", "signup", "Form")
    page = visit(alice)
    fill_in(page, "Note", Text="Half a thought")
    page.keyboard.press("Escape")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()
    press(page, "New")
    expect(page.get_by_role("dialog").get_by_label("Text")).to_have_value("Half a thought")
