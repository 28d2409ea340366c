"""open."""

import signal
import sys
from contextlib import nullcontext, suppress

import click

from hivemind_helper.cli.terminal import say, style
from hivemind_helper.hive import Hive, current_directory, find_clone


@click.command("open")
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def open_dashboard(port: int, no_browser: bool) -> None:
    """Open the team's live dashboard in a browser.

    It listens on this machine only. Its address holds a token that lasts until you stop it.
    """
    from hivemind_helper.dashboard import browser, server  # `--help` loads every command's module.

    hive = Hive(find_clone(current_directory()))
    hive.require_remote()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))  # So that the clean-up runs.
    with suppress(KeyboardInterrupt), server.listen(port) as listener:
        dashboard = server.Dashboard(hive.clone, listener)
        say([f"Dashboard: {dashboard.url}", style("The address is for you alone. Ctrl-C stops it.", dim=True)])
        with nullcontext() if no_browser else browser.opened(dashboard.url, hive.clone):
            dashboard.serve()
