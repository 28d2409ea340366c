import pytest
from playwright.sync_api import expect

from tests.dashboard.controls import fill_in, opened, press
from tests.exchange import exchange


@pytest.mark.parametrize("key", ["Tab", "Shift+Tab"])
def test_on_a_phone_the_focus_stays_in_the_open_entry(alice, visit, key):
    alice.add("task", "signup", "Form")
    page = visit(alice, "?view=tasks")
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("link", name="signup").click()
    for is_reloaded in (False, True):
        expect(page.get_by_role("complementary")).to_be_visible()
        for _ in range(12):
            page.keyboard.press(key)
            assert page.locator(".drawer :focus").count() == 1, is_reloaded
        page.reload()


@pytest.mark.parametrize("size", [(1280, 800), (390, 700)])
def test_a_forms_button_is_in_sight_without_scrolling(alice, visit, size):
    alice.add("task", "charts", "Charts", area="web")  # so that every field is unfolded
    page = visit(alice)
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    for kind in ("Contract", "Task"):
        form = fill_in(page, kind, Text="line\n" * 12)
        expect(form.get_by_role("button", name="Add", exact=True)).to_be_in_viewport(ratio=1)
        form.get_by_role("button", name="Cancel").click()


def test_the_picture_shows_whole_keys_and_the_arrow_that_closes_a_circle(alice, bob, visit):
    keys = [f"migrate-the-billing-service-to-the-new-queue-{end}" for end in ("producer", "consumer")]
    for key in keys:
        alice.add("task", key, "Work")
    exchange(alice, bob)
    alice.add("task", keys[0], "Work", after=[keys[1]])
    bob.add("task", keys[1], "Work", after=[keys[0]])
    exchange(alice, bob)
    page = visit(alice, "?view=dependencies")
    expect(page.locator(".box code")).to_have_count(2)
    is_whole = "e => e.scrollWidth <= e.clientWidth + 1 && e.scrollHeight <= e.clientHeight + 1"
    assert all(part.evaluate(is_whole) for part in page.locator(".box, .box code").all())
    hidden_points = """arrow => {
        const step = arrow.getTotalLength() / 40;
        return [...Array(40).keys()]
            .map(count => arrow.getPointAtLength(step * (count + 0.5)).matrixTransform(arrow.getScreenCTM()))
            .filter(({x, y}) => document.elementFromPoint(x, y) !== arrow).length;
    }"""
    assert page.locator(".arrow.back").evaluate(hidden_points) == 0


def test_after_an_undo_the_focus_stays_in_the_drawer(alice, visit):
    for text in ("Form", "A form"):
        alice.add("task", "signup", text)
    page = visit(alice, opened("task", "signup"))
    page.get_by_role("button", name="Undo this").press("Enter")
    expect(page.locator(".drawer > .text")).to_have_text("Form")
    expect(page.locator(".drawer:focus-within")).to_have_count(1)


def test_on_a_phone_the_current_tab_is_in_sight(alice, visit):
    alice.add("task", "signup", "Form")
    page = visit(alice, "?view=activity")
    page.set_viewport_size({"width": 390, "height": 800})
    tab = page.locator("nav [aria-current]")
    expect(tab).to_be_in_viewport(ratio=0.99)
    page.locator(".brand").click()
    expect(tab).to_contain_text("Overview")
    expect(tab).to_be_in_viewport(ratio=0.99)


def test_four_columns_of_the_picture_fit_a_laptop(alice, visit):
    for number in range(4):
        alice.add("task", f"step-{number}", "Work", after=[f"step-{number - 1}"] if number else [])
    page = visit(alice, "?view=dependencies")
    expect(page.locator(".box")).to_have_count(4)
    assert page.locator(".picture").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_retire_says_that_a_reason_is_required(alice, visit):
    alice.add("task", "signup", "Form")
    page = visit(alice, opened("task", "signup"))
    press(page.get_by_role("complementary"), "Retire")
    expect(page.locator("[data-field=reason]")).to_contain_text("required")
