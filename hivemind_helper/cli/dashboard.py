"""open and demo."""

import signal
import sys
import time
from contextlib import nullcontext, suppress
from itertools import chain

import click

from hivemind_helper import demo
from hivemind_helper.cli.terminal import say, style
from hivemind_helper.dashboard import browser
from hivemind_helper.demo import accounts, merging, storefront
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive, current_directory, find_clone

_SECONDS_BETWEEN_EVENTS = 7


@click.command("open")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def open_dashboard(port: int, no_browser: bool) -> None:
    """Open the team's live dashboard in a browser.

    It listens on this machine only. Its address holds a token that lasts until you stop it.
    """
    from hivemind_helper.dashboard import server  # `--help` loads every command's module.

    hive = Hive(find_clone(current_directory()))
    hive.connection.require_a_place()
    _clean_up_when_ended(exit_code=0)
    with suppress(KeyboardInterrupt), server.listen(port) as listener:
        dashboard = server.Dashboard(hive.clone, listener)
        say([f"Dashboard: {dashboard.url}", style("The address is for you alone. Ctrl-C stops it.", dim=True)])
        with nullcontext() if no_browser else browser.opened(dashboard.url, hive.clone):
            dashboard.serve()


@click.command("demo")
@click.option("--open", "in_browser", is_flag=True, help="Show a team at work in the dashboard, until Ctrl-C.")
def run_demo(in_browser: bool) -> None:
    """Watch two agents share a plan, in a temporary repository.

    It needs no account and no network, and cleans up after itself.
    """
    _clean_up_when_ended(exit_code=1)
    if in_browser:
        with suppress(KeyboardInterrupt):
            _show_dashboard()
    else:
        _tell_the_story()
    say(["", "The daemons are stopped and the temporary folder is gone."])


def _tell_the_story() -> None:
    with demo.team(*accounts.NAMES) as (alice, bob):
        for number, scene in enumerate(chain(accounts.play(alice, bob), merging.play(alice, bob)), 1):
            say(["", style(f"{number}. {scene.title}", bold=True)])
            say(f"  {style('│', dim=True)} {line}" for line in scene.quote.splitlines())
            say([f"  {scene.remark}"] if scene.remark else [])


def _show_dashboard() -> None:
    say(["Setting up a team of four in a temporary folder…"])
    with demo.team(*storefront.NAMES) as team:
        storefront.set_the_scene(team)
        with team[0].start("open", "--no-browser") as server:
            try:
                greeting = server.stdout.readline().strip() if server.stdout else ""
                if "http://" not in greeting:
                    raise Refusal(f"The demo's dashboard did not start. {greeting}")
                say([greeting, "You are Alice, and the others are scripted. Try anything; Ctrl-C ends the demo."])
                with browser.opened(greeting.split()[-1], find_clone(str(team[0].root))):
                    for _ in storefront.play(team):
                        time.sleep(_SECONDS_BETWEEN_EVENTS)
            finally:
                server.terminate()


def _clean_up_when_ended(exit_code: int) -> None:
    """By default these signals end Python without running any `finally`."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(exit_code))
