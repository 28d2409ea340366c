import time

from playwright.sync_api import expect

from hivemind_helper.dashboard.address import VIEWS, Address
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.editing import Addition
from tests.exchange import exchange
from tests.team import sync

MARKUP = "\"'></textarea></title><img src=x onerror=f()><script>f()</script>{{7*7}}"


def infer(draft, addition, quote):
    draft.start_batch(quote=quote)
    editing.add(draft, addition)


def test_a_conflict_is_shown_side_by_side_and_settled_with_one_click(alice, bob, visit):
    alice.add("contract", "User.id", "int")
    bob.add("contract", "User.id", "uuid")
    exchange(alice, bob)
    page = visit(alice)
    options = page.locator("#needs .option")
    expect(options).to_have_count(2)
    assert options.first.bounding_box()["y"] == options.last.bounding_box()["y"]
    options.filter(has_text="uuid").filter(has_text="bob").get_by_role("button").click()
    expect(page.get_by_text("Nothing needs you")).to_be_visible()
    exchange(alice, bob)
    assert (bob.entries()["User.id"].text, bob.entries()["User.id"].conflicts) == ("uuid", [])


def test_competing_goals_a_question_and_a_stale_task_are_dealt_with(alice, bob, visit):
    def claim_days_ago(draft):
        draft.now = time.time() - 3 * 86400
        tasks.claim(draft, "old", confirmed=True)

    alice.add("goal", "shop", "Sell things")
    bob.add("goal", "blog", "Write things")
    bob.add("question", "tax", "Who pays?", to="alice")
    bob.add("task", "old", "Forgotten")
    bob.write(claim_days_ago)
    exchange(alice, bob)
    page = visit(alice)
    needs = page.locator("#needs")
    expect(page).to_have_title("(3) origin · hivemind")
    needs.locator(".option", has_text="Write things").get_by_role("button").click()
    expect(needs.locator(".option")).to_have_count(0)
    needs.get_by_role("button", name="Take over").click()
    expect(needs.get_by_text("Forgotten")).to_be_hidden()
    needs.get_by_role("button", name="Answer").click()
    page.get_by_role("textbox", name="Answer").fill("The buyer")
    page.keyboard.press("Control+Enter")
    expect(needs).to_contain_text("Nothing needs you")
    plan = alice.entries()
    assert (plan["shop"].status, plan["blog"].status) == ("retired", "open")
    assert (plan["tax"].answer, plan["old"].owner) == ("The buyer", alice.name)


def test_a_breaking_change_stays_until_everyone_has_adapted(team, alice, bob, visit):
    chen = team.join("Chen")
    chen.add("contract", "User.id", "id: int")
    exchange(chen, alice, bob)
    bob.add("contract", "User.id", "id: uuid", breaking=True)
    exchange(bob, alice, chen)
    page = visit(alice)
    need = page.locator(".need")
    expect(need.locator("del, ins")).to_have_text(["int", "uuid"])
    expect(need).to_contain_text("Not seen: alice, chen")
    need.get_by_role("button", name="I’ve adapted").click()
    expect(need.locator(".receipts li")).to_have_text(["Not seen: chen", "Adapted: alice"])
    chen.run("ack", "User.id", "--unaffected")
    exchange(chen, alice)
    expect(need).to_have_count(0)


def test_an_inferred_change_shows_its_quote_and_can_be_undone(alice, visit):
    alice.add("decision", "db", "Use SQLite")
    alice.write(infer, Addition("decision", "db", "Use Postgres"), "let's switch", source="inferred")
    page = visit(alice, "?view=decisions")
    expect(page.locator(".row blockquote")).to_have_text("let's switch")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".row .text")).to_have_text("Use SQLite")
    page.get_by_role("link", name="db").click()
    expect(page.locator("#history ins")).to_have_text(["SQLite", "Postgres"])


def test_the_team_shows_branches_tasks_and_overlapping_files(alice, bob, visit):
    alice.add("task", "signup", "Signup form")
    sync(alice, bob)
    bob.run("claim", "signup")
    bob.git("switch", "--quiet", "--create", "feat/signup")
    for member, own in ((alice, "alice.py"), (bob, "bob.py")):
        member.agent().start()
        member.agent().edit(own)
        member.agent().edit("shared.py")
    sync(alice, bob)
    page = visit(alice, "?view=team")
    for words in ("claude · live", "feat/signup", "Signup form"):
        expect(page.locator(".person", has_text="bob")).to_contain_text(words)
    expect(page.locator("#overlaps code")).to_have_text(["shared.py"])


def test_a_public_read_only_remote_is_announced(alice, serve):
    alice.add("goal", "shop", "Sell things")
    health = alice.hive().store.health()
    health.public, health.visibility_checked = True, True
    health.push.fail("read-only", "write access not granted")
    health.save(alice.clone)
    page = serve(alice).page()
    for words in (">Public<", "Read-only · 1 unsent", "write access not granted", "yours wait here"):
        assert words in page


def test_search_finds_every_kind_and_state(alice, visit):
    alice.add("task", "done", "Stripe keys")
    alice.write(tasks.finish, "done")
    alice.add("task", "by-path", "Charge cards", paths=["api/stripe.py"])
    alice.add("question", "answered", "Which provider?")
    alice.write(editing.answer, "answered", "STRIPE")
    alice.add("decision", "other", "Postgres")
    note = alice.write(editing.add_note, "Padding. " * 200 + "Stripe is slow").entry
    page = visit(alice)
    page.get_by_role("searchbox").fill("stripe")
    expect(page.locator(".row")).to_have_count(4)
    assert set(page.locator(".row .key").all_inner_texts()) == {"done", "by-path", "answered", note.key}
    expect(page.get_by_text("Stripe is slow")).to_be_visible()


def test_long_lists_come_a_page_at_a_time(alice, visit):
    alice.write(editing.add_all, [Addition("task", f"t{number}", "Work") for number in range(70)])
    page = visit(alice, "?view=tasks")
    expect(page.locator(".card")).to_have_count(50)
    page.get_by_role("link", name="20 more").click()
    expect(page.locator(".card")).to_have_count(70)


def test_markup_in_every_field_is_text_and_nothing_overflows_a_phone(alice, bob, visit):
    def marked(field):
        return f"{field}{MARKUP}"

    key, text = marked("key"), marked("text") + "\u202e\x07" + "W" * 300
    bob.git("switch", "--quiet", "--create", "<img/src=x>")
    bob.add("goal", key, text)
    bob.add("task", key, text, paths=[marked("path")])
    bob.add("task", "later", text, after=[key])
    bob.add("contract", key, marked("was"))
    bob.add("contract", key, text, symbols=[marked("symbol")], breaking=True)
    bob.add("question", key, text)
    bob.add("question", "answered", text)
    bob.write(editing.answer, "answered", marked("answer"))
    bob.write(tasks.report_progress, key, marked("reason"))
    bob.write(infer, Addition("decision", key, text), marked("quote"), source="inferred")
    bob.write(editing.add_note, text)
    bob.write(tasks.claim, key)
    bob.agent().start()
    bob.agent().edit("<img src=y>.py")
    alice.add("goal", "rival", text)
    alice.add("contract", "both", marked("rival"))
    bob.add("contract", "both", text)
    sync(bob, alice)

    page, shown = visit(alice), ""
    page.set_viewport_size({"width": 360, "height": 740})
    details = [Address(kind=kind, key=key) for kind in ("goal", "task", "contract", "decision", "question")]
    for address in [*(Address(view, q=MARKUP) for view in VIEWS), *details]:
        page.goto(page.server.url + address.url)
        if address.key:
            page.get_by_role("button", name="Edit", exact=True).click()
            expect(page.get_by_role("dialog")).to_contain_text(key)
        expect(page.locator("body script, [onerror], img:not([src='static/logo.svg'])")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        shown += page.locator("#app").text_content()
    for field in ("key", "text", "was", "path", "symbol", "answer", "reason", "quote", "rival"):
        assert marked(field) in shown
    assert "<img/src=x>" in shown and "<img src=y>.py" in shown
    assert "\u202e" not in shown and "\x07" not in shown
