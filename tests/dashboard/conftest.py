import pytest
from playwright.sync_api import expect, sync_playwright

from tests.dashboard.served import Served
from tests.rigs.tools import require

expect.set_options(timeout=45_000)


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


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser, serve):
    """Opens a member's dashboard. Script errors, policy violations and requests to other hosts fail the test."""
    context, faults = browser.new_context(), []

    def open_page(member, query=""):
        server, page = serve(member), context.new_page()
        page.server = server
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url + query)
        return page

    yield open_page
    context.close()
    assert faults == []
