"""tidy and review."""

import click

from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import say, style
from hivemind_helper.clone.helper import as_typed

_apply_option = click.option(
    "--apply", is_flag=True, help="Make the changes: those shown in the last hour, or else fresh ones."
)


@click.command()
@_apply_option
def tidy(apply: bool) -> None:
    """Have a model find entries that are stale, repeated or done."""
    _curate("tidy", apply, "Nothing needs tidying.")


@click.command()
@_apply_option
def review(apply: bool) -> None:
    """Have a model find contradictions, and propose fixes."""
    _curate("review", apply, "No contradictions found.")


def _curate(job: str, apply: bool, nothing: str) -> None:
    from hivemind_helper.curator import proposals, review, tidy  # `--help` does without pydantic.

    with open_hive() as hive:
        result = proposals.run(hive, job, (tidy if job == "tidy" else review).propose, apply)
        if not result.proposals:
            say([nothing])
            return
        advice = "`hivemind undo KEY` takes one back." if apply else f"`hivemind {job} --apply` goes ahead."
        say(style(line, dim=True) if line.startswith((" ", "Skipped")) else line for line in result.lines())
        say([f"{style(result.summary, bold=True)} {as_typed(advice)}"])
