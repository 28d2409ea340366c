import os
import signal
import subprocess
from functools import partial

from playwright.sync_api import expect

from tests.team import HIVEMIND


def test_the_demo_shows_a_team_at_work_and_cleans_up_on_ctrl_c(browser, home, tmp_path):
    env = {**os.environ, "TMPDIR": str(tmp_path), "BROWSER": "true"}
    pipe, before = subprocess.PIPE, sorted(home.iterdir())
    command = [HIVEMIND, "demo", "--open"]
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits it as ignored.
    with subprocess.Popen(
        command, preexec_fn=heed_ctrl_c, env=env, stdout=pipe, stderr=pipe, text=True, start_new_session=True
    ) as demo:
        try:
            url = next(line.split()[-1] for line in demo.stdout if "http://" in line)
            with browser.new_page() as page:
                page.goto(url)
                needs = ["Breaking", "Will conflict", "Conflict", "Question", "Awaited", "Stale task"]
                expect(page.locator(".need h3")).to_have_text(needs)
                expect(page.locator("#needs")).to_contain_text("dana’s code needs a merge. Waiting: order-history")
                expect(page.locator("#column-merged")).to_contain_text("order-schema")
                expect(page.locator("#queue h2")).to_have_text("Queue 4")
                expect(page.locator("#overlaps")).to_contain_text("api/orders.py")
                expect(page.locator("#needs")).to_contain_text("Unaffected: dana")
        finally:
            os.killpg(demo.pid, signal.SIGINT)  # As a terminal does.
            errors = demo.communicate(timeout=60)[1]
    assert (demo.returncode, errors) == (0, "")
    assert list(tmp_path.iterdir()) == [] and sorted(home.iterdir()) == before
    assert str(tmp_path) not in subprocess.check_output(["ps", "axww", "-o", "command"], text=True)
