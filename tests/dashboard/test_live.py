from playwright.sync_api import expect

from hivemind_helper.daemon import loop
from hivemind_helper.dashboard.live import stamp
from hivemind_helper.plan import editing, tasks
from tests.rigs.loopback import wait_for
from tests.team import sync


def test_changes_flow_both_ways_with_only_the_page_keeping_sync_awake(live, alice, bob, visit):
    alice.run("add", "goal", "shop", "Sell things")
    alice.run("sync")
    loop.stop(alice.clone)
    page = visit(alice)
    bob.run("add", "task", "signup", "From Bob")
    expect(page.locator("#column-ready")).to_contain_text("From Bob")
    page.get_by_role("link", name="Notebook").click()
    page.get_by_label("New note").fill("From the page")
    page.get_by_role("button", name="Add note").click()
    expect(page.get_by_label("New note")).to_have_value("")
    wait_for(lambda: "From the page" in bob.run("notes").stdout, "the note to reach Bob")
    expect(page.locator("#sync summary")).to_have_text("In sync")


def test_a_dormant_clone_finds_the_plan_that_a_teammate_starts(live, alice, bob, visit):
    page = visit(alice)
    expect(page.get_by_text("Start your team’s plan")).to_be_visible()
    assert alice.daemon_pid is None
    bob.run("add", "goal", "shop", "Sell things")
    expect(page.get_by_role("heading", name="Sell things")).to_be_visible()
    wait_for(lambda: alice.daemon_pid, "a daemon")


def test_an_update_keeps_focus_typed_text_and_the_place_on_the_page(alice, visit):
    alice.write(lambda draft: [editing.add_note(draft, f"Note {number}.") for number in range(40)])
    page = visit(alice, "?view=notebook")
    note, anchor = page.get_by_label("New note"), page.get_by_text("Note 20.")
    note.press_sequentially("Half a th")
    anchor.scroll_into_view_if_needed()
    before = anchor.bounding_box()["y"]
    alice.write(editing.add_note, "The newest")
    expect(page.get_by_text("The newest")).to_be_attached()
    assert abs(anchor.bounding_box()["y"] - before) < 2
    page.keyboard.type("ought")
    expect(note).to_have_value("Half a thought")


def test_focus_follows_a_card_to_its_new_column(alice, visit):
    alice.add("task", "signup", "Form")
    page = visit(alice, "?view=tasks")
    page.get_by_role("link", name="signup").focus()
    alice.write(tasks.finish, "signup")
    expect(page.locator("#column-done").get_by_role("link", name="signup")).to_be_focused()


def test_more_tabs_than_a_browser_has_connections_all_stay_live(alice, visit):
    first = visit(alice)
    tabs = [first.context.new_page() for _ in range(7)]
    for tab in tabs:
        tab.goto(first.url)
    first.close()
    alice.add("goal", "shop", "Sell things")
    for tab in tabs:
        expect(tab.get_by_role("heading", name="Sell things")).to_be_visible()


def test_the_page_says_when_its_server_has_gone_and_keeps_the_text(alice, visit):
    page = visit(alice, "?view=notebook")
    page.get_by_label("New note").fill("Worth keeping")
    expect(page.get_by_text("server has stopped")).to_be_hidden()
    page.server.stop()
    expect(page.get_by_text("server has stopped")).to_be_visible()
    page.get_by_role("button", name="Add note").click()
    expect(page.locator("#composer")).to_contain_text("does not answer")
    expect(page.get_by_label("New note")).to_have_value("Worth keeping")


def test_sync_health_shows_an_unreachable_remote_and_its_return(team, alice, visit):
    alice.add("goal", "shop", "Sell things")
    page = visit(alice)
    away = team.origin.rename(team.origin.with_name("away"))
    alice.run("sync", code=1)
    expect(page.locator("#sync summary")).to_have_text("Offline · 1 unsent")
    away.rename(team.origin)
    page.locator("#sync summary").click()
    page.get_by_role("button", name="Sync now").click()
    expect(page.locator("#sync summary")).to_have_text("Manual sync")
    assert team.refs()


def test_a_fetch_that_brings_nothing_is_not_news(alice, bob, monkeypatch):
    def at_a_fixed_time():
        with monkeypatch.context() as patch:
            patch.setattr("time.time", lambda: 0)
            return stamp(alice.clone)

    bob.add("goal", "shop", "Sell things")
    sync(bob, alice)
    before = at_a_fixed_time()
    alice.sync()
    assert at_a_fixed_time() == before
    bob.add("task", "signup", "Form")
    sync(bob, alice)
    assert at_a_fixed_time() != before
