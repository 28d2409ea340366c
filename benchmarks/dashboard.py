"""How soon the dashboard is usable, how soon it shows a change, and what it costs while it waits.

Usage: python -m benchmarks.dashboard [--operations N]
"""

import argparse
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

from playwright.sync_api import Browser, Page, sync_playwright

from hivemind_helper import demo
from hivemind_helper.dashboard.address import VIEWS, Address
from hivemind_helper.demo import storefront
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.plan import editing
from hivemind_helper.plan.draft import Draft
from hivemind_helper.plan.operation import Fields, Kind, TieUpdate
from tests.rigs.tools import find

_ENTRIES = 1000
_RUNS = 9
_IDLE_SECONDS = 10
_KINDS: list[Kind] = ["task", "task", "task", "task", "task", "task", "contract", "contract", "decision", "question"]
_SENTENCE = "the cart order payment user token retry index schema endpoint queue cache email refund session export"


def _write_entries(draft: Draft, entries: int) -> None:
    """In the example's plan, finished tasks take turns to have its merged and its unmerged code."""
    chance = random.Random(0)
    ties = [task.code for key in ("order-schema", "price-format") if (task := draft.get("task", key)) and task.code]
    for number in range(entries):
        kind = _KINDS[number % len(_KINDS)]
        fields: Fields = {"text": " ".join(chance.choices(_SENTENCE.split(), k=20)), "retired": False}
        if kind == "task" and number % 10 in (1, 2):
            fields["after"] = [f"task-{number - 1}"]
            if ties and number > 10 and number % 10 == 1:
                fields["after"] = [f"task-{number - 6}"]  # a finished one
        elif kind == "task" and number % 10 > 3:
            fields.update({"status": "doing" if number % 10 == 4 else "done", "owner": draft.author.member})
        draft.start_batch()
        entry = draft.put((kind, f"{kind}-{number}"), fields)
        if ties and entry.status == "done":
            tie = {**ties[number // 10 % len(ties)], "of": draft.written[-1]["id"]}
            draft.put(entry.name, {}, code=cast(TieUpdate, tie))


def _fill(hive: Hive, entries: int, operations: int) -> None:
    """Later versions are copies of the first, since drafting each one would take minutes."""
    versions = hive.store.write(hive.author, partial(_write_entries, entries=entries))[0].written
    while len(versions) < operations:
        last, id_ = versions[-entries], f"{len(versions):020x}"
        versions.append({**last, "id": id_, "batch": id_, "parents": [last["id"]], "at": last["at"] + 0.001})
    if later := versions[entries:]:
        hive.store.append(later)


@contextmanager
def _served(entries: int, operations: int, has_team: bool) -> Iterator[tuple[Hive, str, int]]:
    with demo.team(*storefront.NAMES[: None if has_team else 1]) as team:
        if has_team:
            storefront.set_the_scene(team)
        for teammate in team[1:]:
            teammate.hivemind("disable")  # Their daemons would be on other machines.
        alice = team[0]
        alice.hivemind("config", "set", "sync", "manual")  # The network is not what is measured.
        hive = Hive(find_clone(str(alice.root)))
        _fill(hive, entries, operations)
        with alice.start("open", "--no-browser") as server:
            try:
                assert server.stdout
                yield hive, server.stdout.readline().split()[-1], server.pid
            finally:
                server.terminate()


def _time_to_usable(browser: Browser, url: str) -> float:
    """From asking for the address, with nothing cached, to a painted page whose scripts have run."""
    with browser.new_page() as page:
        page.goto(url)
        painted = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
        return float(page.evaluate(painted))


def _update_latency(page: Page, hive: Hive, number: int) -> float:
    """From the end of a write in the clone to its text in the page."""
    text = f"Benchmark note {number}."
    page.evaluate(
        """text => { window.shown = new Promise(done => new MutationObserver((_, observer) => {
            if (document.body.textContent.includes(text)) { observer.disconnect(); done(Date.now()); }
        }).observe(document.body, {subtree: true, childList: true, characterData: true})); }""",
        text,
    )
    hive.store.write(hive.author, partial(editing.add_note, text=text))
    written = time.time() * 1000
    return float(page.evaluate("window.shown")) - written


def _cpu_seconds(pid: int) -> float:
    try:
        with open(f"/proc/{pid}/schedstat", encoding="ascii") as file:
            return int(file.read().split()[0]) / 1e9
    except FileNotFoundError:  # macOS, whose ps is exact enough
        minutes, seconds = subprocess.check_output(["ps", "-o", "time=", "-p", str(pid)], text=True).split(":")
        return 60 * int(minutes) + float(seconds)


def _measure(browser: Browser, entries: int, operations: int, has_team: bool) -> tuple[list[float], list[float], float]:
    """With a team, the loads are those of the slowest view."""
    with _served(entries, operations, has_team) as (hive, url, pid):
        urls = [url + Address(view, q="cart").url for view in VIEWS] if has_team else [url]
        rounds = [[_time_to_usable(browser, each) for each in urls] for _ in range(_RUNS)]
        usable = max(map(list, zip(*rounds, strict=True)), key=statistics.median)
        with browser.new_page() as page:
            page.goto(url)
            updates = [_update_latency(page, hive, number) for number in range(_RUNS)]
            before = _cpu_seconds(pid)
            page.wait_for_timeout(_IDLE_SECONDS * 1000)
            return usable, updates, (_cpu_seconds(pid) - before) / _IDLE_SECONDS


def main(operations: int = 100_000) -> None:
    """With `operations`, also a store that holds that many versions of the same entries."""
    chromium = find("chromium")
    if chromium is None:
        sys.exit("This benchmark needs Chromium or Chrome.")
    plans = {
        "empty": (0, 0, False),
        f"{_ENTRIES:,} entries": (_ENTRIES, _ENTRIES, False),
        "with four branches": (_ENTRIES, _ENTRIES, True),
    }
    if operations:
        plans[f"{operations:,} operations"] = (_ENTRIES, operations, False)
    print(f"Dashboard: median (worst) of {_RUNS}")
    print(f"{'plan':<20}{'usable, ms':>14}{'vs empty':>10}{'update, ms':>14}{'idle CPU':>10}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        baseline = 0.0
        for name, size in plans.items():
            usable, updates, idle = _measure(browser, *size)
            baseline = baseline or statistics.median(usable)
            load, update = (f"{statistics.median(times):.0f} ({max(times):.0f})" for times in (usable, updates))
            print(f"{name:<20}{load:>14}{statistics.median(usable) / baseline:>9.1f}x{update:>14}{idle:>10.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=0, help="also measure a store with this many")
    main(parser.parse_args().operations)
