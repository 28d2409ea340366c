"""queue."""

import math
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import json_option, print_json, progress, say, warn
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.views import queue as view

_USUAL_SECONDS = 1800


@click.command()
@click.option("--first", metavar="BRANCH", help="Put this branch or worktree first, for the whole team.")
@click.option(
    "--run",
    "command",
    metavar="COMMAND",
    help="Merge the finished lines in order in a scratch checkout, and run this shell command after each.",
)
@click.option("--merge", is_flag=True, help="Then fast-forward your default branch to what passed. It never pushes.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="For each run of the command. Half an hour by default.",
)
@json_option
def queue(first: str | None, command: str | None, merge: bool, timeout: float | None, as_json: bool) -> None:
    """Show what to merge next, and why the rest must wait.

    With --run it runs your teammates' code, and exits 1 if the command fails.
    """
    if command is None and (merge or timeout is not None):
        raise click.UsageError(f"{'--merge' if merge else '--timeout'} needs --run COMMAND, such as your tests.")
    if command is not None and not command.strip():
        raise click.BadParameter("it is empty. To merge with no test, give `true`.", param_hint="--run")
    if timeout and math.isnan(timeout):
        raise click.BadParameter("it is not a number.", param_hint="--timeout")
    with _cleaning_up_when_ended(), open_hive(right_here=True) as hive:
        report = view.queue(hive, first, command, timeout or _USUAL_SECONDS, merge, progress)
        if as_json:
            for sentence in report.on_the_order:
                warn(as_typed(sentence))
            print_json(report.to_json())
        else:
            say([*map(as_typed, report.on_the_order), *report.lines()])
    if report.refusal:
        raise report.refusal
    if report.trial and report.trial.has_failed:
        raise click.exceptions.Exit(1)


@contextmanager
def _cleaning_up_when_ended() -> Iterator[None]:
    """By default these signals would leave the scratch checkouts behind. One that `nohup` ignores stays ignored."""
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(each) == signal.SIG_DFL]
    for each in numbers:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in numbers:
            signal.signal(each, signal.SIG_DFL)
