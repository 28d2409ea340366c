"""What a person does on the page."""

from playwright.sync_api import expect

from hivemind_helper.dashboard.address import Address
from tests.rigs.loopback import wait_for


def opened(kind, key):
    return Address(kind=kind, key=key).url


def need(page, title):
    return page.locator(".need").filter(has=page.get_by_role("heading", name=title, exact=True))


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def fill_in(page, kind, **fields):
    press(page, "New")
    page.get_by_role("radio", name=kind).check()
    for label, value in fields.items():
        page.get_by_role("dialog").get_by_label(label, exact=True).fill(value)
    return page.get_by_role("dialog")


def save(page, button):
    press(page.get_by_role("dialog"), button)
    expect(page.get_by_role("dialog")).to_be_hidden()
    # The form closes before the page is redrawn, and a click that straddles the redraw is lost.
    app = page.locator("#app")
    wait_for(lambda: app.get_attribute("data-stamp") in page.request.get(page.url).text(), "the page to be redrawn")
