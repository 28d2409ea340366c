from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.served import Served
from tests.rigs.tools import require

_DESKTOP = {"width": 1280, "height": 720}

expect.set_options(timeout=45_000)


def pytest_itemcollected(item):
    if {"browser", "live"} & set(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def serve(team):
    """Runs the real `hivemind open` in a member's clone."""
    servers = []

    def start(member, *options, **env):
        servers.append(Served(member, *(options or ["--no-browser"]), **env))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
        assert "Traceback" not in server.errors + server.member.log()


@pytest.fixture(scope="package")
def browser():
    chromium = require("chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture(scope="package")
def tabs(browser):
    """A new window costs as much as a whole test. Each server has its own origin, so the tests share no storage."""
    return browser.new_context(viewport=_DESKTOP)


@pytest.fixture
def visit(tabs, serve):
    """Opens a member's dashboard. Script errors, policy violations and requests to other hosts fail the test."""
    opened, faults, listeners = [], [], ExitStack()

    def open_page(member, query=""):
        server, page = serve(member), tabs.pages[0] if tabs.pages and not opened else tabs.new_page()
        opened.append(page)
        page.server = server
        for event, listener in {
            "pageerror": lambda error: faults.append(error),
            "console": lambda message: "Content Security" in message.text and faults.append(message.text),
            "request": lambda request: request.url.startswith(server.url) or faults.append(request.url),
        }.items():
            page.on(event, listener)
            listeners.callback(page.remove_listener, event, listener)
        page.goto(server.url + query)
        return page

    yield open_page
    listeners.close()
    for page in tabs.pages[1:]:
        page.close()
    for page in tabs.pages:
        page.unroute_all()
        page.goto("about:blank")
        page.set_viewport_size(_DESKTOP)
        page.mouse.move(0, 0)
    assert faults == []
