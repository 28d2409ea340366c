"""install, uninstall, invite and doctor."""

import difflib
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from hivemind_helper.agents import AGENTS
from hivemind_helper.cli.terminal import json_option, print_json, say, style, warn
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.text import clean, clean_lines
from hivemind_helper.store.redaction import redact

if TYPE_CHECKING:
    from hivemind_helper.install.installer import InstallReport
    from hivemind_helper.install.user_files import FileRewrite

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red", "+": "green", "-": "red"}


def _agent_names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    names = ",".join(given).lower().replace(",", " ").split()
    if given and (not names or not AGENTS.keys() >= set(names)):
        raise click.BadParameter(f"choose from {', '.join(AGENTS)}.")
    return list(dict.fromkeys(names))


_only_option = click.option(
    "--only", multiple=True, metavar=",".join(AGENTS), callback=_agent_names, help="Just these agents."
)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and make none.")


@click.command()
@_only_option
@_dry_run_option
def install(only: list[str], dry_run: bool) -> None:
    """Give the agents on this machine hivemind's hooks and tools."""
    from hivemind_helper.install import installer

    report = installer.install(only, dry_run)
    if dry_run:
        say(line for change in report.changes for line in _diff(change))
        report.to_do = []
        report.done.append("Nothing was changed.")
    elif report.changes:
        report.to_do.append("Run `hivemind doctor` in your repository to check it all.")
    _conclude(report)


@click.command()
@_only_option
def uninstall(only: list[str]) -> None:
    """Remove what install added, stop the daemons and withdraw footprints. Plans stay."""
    from hivemind_helper.install import installer

    _conclude(installer.uninstall(only))


# Click would repeat a stray argument in its error, and an address may hold a token.
@click.command(context_settings={"allow_extra_args": True})
@click.option(
    "--from", "address", metavar="URL[#REF]", help="hivemind's git address. By default, where this copy came from."
)
@_dry_run_option
def invite(address: str | None, dry_run: bool) -> None:
    """Write the settings that offer teammates the plugin.

    It changes .claude/settings.json for you to commit, and prints what teammates must run.
    """
    from hivemind_helper.hive import current_directory, find_clone
    from hivemind_helper.install import invitation

    if click.get_current_context().args:
        raise Refusal("`invite` takes no argument.", "To name hivemind's address, run `hivemind invite --from URL`.")
    made = invitation.invite(find_clone(current_directory()), address, dry_run)
    if made.change is None:
        outcome = f"{made.file} already offers the plugin. Once it is committed, tell your teammates:"
    elif dry_run:
        outcome = "Nothing was changed. After a real run and a commit, you would tell your teammates:"
    else:
        outcome = f"Wrote {made.file}. Commit and push it, then tell your teammates:"
    say([*_diff(made.change), ""] if made.change else [])
    say([style(clean(outcome), bold=True), "", *made.message])
    for warning in made.warnings:
        warn(clean(as_typed(warning)))


def _diff(change: "FileRewrite") -> Iterator[str]:
    from hivemind_helper.install.addresses import hide_logins

    # The lines around ours may hold another server's key.
    old, new = ((data or b"").decode(errors="replace").splitlines() for data in (change.before, change.after))
    name = str(change.path)
    for line in difflib.unified_diff(old, new, "/dev/null" if change.before is None else name, name, n=2, lineterm=""):
        safe = "".join(clean_lines(redact(hide_logins(line))[0]))
        yield style(safe, fg=_COLOURS.get(line[:1]))


def _conclude(report: "InstallReport") -> None:
    say(report.done)
    if report.to_do:
        say(["", style("Left to do:", bold=True), *(f"- {as_typed(step)}" for step in report.to_do)])
    for failure in report.failures:
        click.echo(f"{style('Error:', fg='red', bold=True)} {clean(as_typed(str(failure)))}", err=True)
    sys.exit(1 if report.failures else 0)


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Try the hooks, the tools and the remote, and name each fix."""
    from hivemind_helper.install.doctor.examination import examine

    rows = []
    for check in examine():
        # Details quote other programs, and people paste this output into bug reports.
        detail, fix = clean(as_typed(redact(check.detail)[0])), clean(as_typed(check.fix))
        rows.append({"name": check.name, "status": check.status, "detail": detail, "fix": fix or None})
        if not as_json:
            say([f"{style(check.status.ljust(8), fg=_COLOURS[check.status])}{check.name}: {detail}"])
            say([f"{'':8}Fix: {fix}"] if fix else [])
    failures = sum(row["status"] == "failed" for row in rows)
    if as_json:
        print_json({"ok": not failures, "checks": rows})
    else:
        say(["", f"{failures} of {len(rows)} checks failed." if failures else "No check failed."])
    sys.exit(1 if failures else 0)
