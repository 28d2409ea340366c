"""The commands that read: plan, show, notes, check, uses and wait."""

import math
import os
import time

import click

from hivemind_helper import waiting
from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import columns, hanging, json_option, print_json, say, style
from hivemind_helper.clone import lineage
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.plan.operation import FORMAT, MAX_TEXT_BYTES
from hivemind_helper.plan.text import clean, clean_key
from hivemind_helper.store.index import Index
from hivemind_helper.views import detail, listing, markdown
from hivemind_helper.views.check import check, uses_of
from hivemind_helper.views.listing import CodeView

_COLOURS = {"inferred": "magenta", "merged": "green", "unmerged": "yellow"}
_PERSONS_SECONDS = 3600


@click.command()
@click.option("--all", "everything", is_flag=True, help="Include what is done, answered or retired.")
@json_option
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown for a pull request.")
def plan(everything: bool, as_json: bool, as_markdown: bool) -> None:
    """Print the plan."""
    if as_json and as_markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    with open_hive() as hive:
        entries = hive.read(Index.all_entries if everything else Index.open_entries if as_json else listing.current)
        hive.has_shown(entries)
        if as_markdown:
            say([markdown.page(entries)])
            return
        code = CodeView(hive, entries)
        if as_json:
            print_json({"format": FORMAT, "entries": [code.to_json(entry) for entry in entries]})
            return
        blocks = [style(f"Warning: {warning}", fg="yellow", bold=True) for warning in listing.warnings(entries)]
        for title, rows in listing.sections(entries, code, text_bytes=300).items():
            width = min(28, max(columns(row.key) for row in rows))
            blocks.append("\n".join([style(title, bold=True), *(_line(row, width) for row in rows)]))
        say(["\n\n".join(blocks) or as_typed("Nothing is open. Start with `hivemind add goal KEY TEXT`.")])


def _line(row: listing.Row, width: int) -> str:
    facts = style(f" ({'; '.join(row.facts)})", dim=True) if row.facts else ""
    alerts = "".join(style(f" [{alert.text}]", fg=_COLOURS.get(alert.sort, "red")) for alert in row.alerts)
    key = style(row.key, fg="cyan") + " " * (width - columns(row.key))
    return hanging(f"  {key}  {row.text}{facts}{alerts}", indent=width + 4)


@click.command()
@click.argument("key")
@json_option
def show(key: str, as_json: bool) -> None:
    """Print one entry whole, with its receipts and history.

    Where two kinds share a key, KIND:KEY picks one.
    """
    with open_hive() as hive:
        view = detail.look_up(hive, key)
        hive.has_shown([view.entry])
        if as_json:
            print_json(view.to_json())
        else:
            title, *rest = detail.lines(view, time.time())
            say([style(title, bold=True), *rest])


@click.command()
@click.argument("query", nargs=-1)
@json_option
def notes(query: tuple[str, ...], as_json: bool) -> None:
    """Print the notebook, latest first.

    With QUERY, only the notes that contain each of its words.
    """
    with open_hive() as hive:
        found = hive.read(lambda index: index.search(" ".join(query), notes=True))
        if as_json:
            print_json({"format": FORMAT, "notes": [note.to_json() for note in found]})
        else:
            nothing = "No note matches." if query else as_typed("The notebook is empty. Try `hivemind note TEXT`.")
            say([listing.note_line(note, hive.seat, 2 * MAX_TEXT_BYTES) for note in found] or [nothing])


@click.command("check")
@click.option("--base", metavar="REF", help="Compare with this, not the default branch. It needs no plan or remote.")
@json_option
def check_branch(base: str | None, as_json: bool) -> None:
    """List this branch's interface changes, and check it against teammates'.

    It exits 1 if a use of a teammate's break is not adapted, or a merge conflict is this branch's to resolve. So it
    can serve as a pre-push hook or a CI step.
    """
    with open_hive(right_here=True) as hive:
        found = check(hive, base)
        if as_json:
            print_json(found.to_json())
        else:
            say(map(as_typed, found.lines()))
    if found.fails:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("key")
@click.option("--path", metavar="FILE", help="The file that defines it, where several have that name.")
@json_option
def uses(key: str, path: str | None, as_json: bool) -> None:
    """List the lines of this checkout that use a field, name or route.

    KEY is as code names it: User.id, create_user, "POST /api/login" or DATABASE_URL. It need not be in the plan.
    """
    with open_hive(right_here=True) as hive:
        found = uses_of(hive, key, path)
        if as_json:
            print_json({"format": FORMAT, "uses": [use._asdict() for use in found]})
        else:
            say([f"{clean(use.path)}:{use.line}" for use in found] or [f"Nothing here uses `{clean_key(key)}`."])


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
        if hive.session and (agent := lineage.agent_process(os.getppid())):
            hive.is_wanted = lambda: bool(lineage.running(agent.pid))
        usual = waiting.IN_PLACE_SECONDS if hive.session else _PERSONS_SECONDS
        has_happened, lines = waiting.wait(hive, key, usual if timeout is None else timeout)
        say(lines)
    if not has_happened:
        raise click.exceptions.Exit(1)
