"""wait."""

import math

import click

from hivemind_helper import waiting
from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import say
from hivemind_helper.clone import process

_PERSONS_SECONDS = 3600


@click.command()
@click.argument("key", required=False)
@click.option(
    "--timeout", type=click.FloatRange(0), metavar="SECONDS", help="An hour by default, or 20 s for an agent."
)
def wait(key: str | None, timeout: float | None) -> None:
    """Wait for an answer, a task's code or a contract's merge.

    With no KEY, wait for any ready task. It exits 1 at the timeout, or if that can no longer happen.
    """
    if timeout and math.isnan(timeout):
        raise click.BadParameter("it is not a number.", param_hint="--timeout")
    with open_hive() as hive:
        if hive.session and (agent := process.agent_process()):
            hive.is_wanted = lambda: bool(process.running(agent.pid))
        usual = waiting.IN_PLACE_SECONDS if hive.session else _PERSONS_SECONDS
        has_happened, lines = waiting.wait(hive, key, usual if timeout is None else timeout)
        say(lines)
    if not has_happened:
        raise click.exceptions.Exit(1)
