"""The commands that change the plan."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace

import click

from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import say, style
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan import inputs
from hivemind_helper.plan.editing import Addition, Outcome
from hivemind_helper.plan.lookup import find
from hivemind_helper.plan.operation import MAX_TEXT_BYTES, PLAN_KINDS, Kind
from hivemind_helper.plan.text import clean
from hivemind_helper.views import outcome as outcomes

_apply_option = click.option(
    "--apply", is_flag=True, help="Make the changes: those shown in the last hour, or else fresh ones."
)


def _write(verb: Callable[[Hive], Outcome]) -> None:
    with open_hive() as hive:
        _report(verb(hive))
        hive.introduce()


def _report(outcome: Outcome) -> None:
    say(outcomes.lines(outcome, _stressed))


def _stressed(verb: str) -> str:
    return style(verb, fg="green", bold=True)


def _text(argument: str) -> str:
    if argument != "-":
        return argument
    limit = 4 * MAX_TEXT_BYTES  # UTF-16 with CRLF, at worst
    data = sys.stdin.buffer.read(limit + 1)
    if len(data) > limit:
        raise Refusal(f"The text is over the limit of {MAX_TEXT_BYTES:,} bytes.", "Shorten it.")
    return inputs.decoded(data, "Standard input")


@click.command()
@click.argument("kind", type=click.Choice(PLAN_KINDS, case_sensitive=False), metavar="KIND")
@click.argument("key")
@click.argument("text")
@click.option("--breaking", is_flag=True, help="Teammates' code must change.")
@click.option("--path", "paths", multiple=True, metavar="P", help="A file, folder or glob, from the repository's root.")
@click.option("--symbol", "symbols", multiple=True, metavar="S", help="A name by which code uses the contract.")
@click.option("--after", multiple=True, metavar="TASK", help="A task that must be done first.")
@click.option("--replaces", multiple=True, metavar="KEY", help="An entry to retire in favour of this one.")
@click.option("--competes", metavar="KEY", help="The open goal that this one is an alternative to.")
@click.option("--to", metavar="PERSON", help="A person or a worktree that it is for. task:KEY asks that task's holder.")
@click.option("--area", metavar="NAME", help="The part of a monorepo that it belongs to.")
@click.option("--repository", metavar="NAME", help="Where a task is to be done, or its paths are, if not here.")
@click.option("--priority", metavar="0..4", help="Of a task. 0 is the most urgent, and none counts as 2.")
def add(
    kind: Kind,
    key: str,
    text: str,
    breaking: bool,
    paths: tuple[str, ...],
    symbols: tuple[str, ...],
    after: tuple[str, ...],
    replaces: tuple[str, ...],
    competes: str | None,
    to: str | None,
    area: str | None,
    repository: str | None,
    priority: str | None,
) -> None:
    """Add or update a goal, task, contract, decision or question.

    TEXT may be - for standard input. Options that take a list can be repeated; an empty value clears the field.
    """
    lists = paths or None, symbols or None, after or None  # An option that is not given leaves its list as it is.
    addition = Addition(kind, key, None, breaking, *lists, replaces, competes, to, area, repository, priority=priority)
    _write(lambda hive: hive.add(replace(addition, text=_text(text))))


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
def note(words: tuple[str, ...]) -> None:
    """Put a passing fact in the notebook."""
    _write(lambda hive: hive.note(_text(" ".join(words))))


@click.command()
@click.argument("key")
@click.argument("text")
def answer(key: str, text: str) -> None:
    """Answer a question."""
    _write(lambda hive: hive.answer(key, _text(text)))


@click.command()
@click.argument("key")
@click.option("--reason", required=True, metavar="R", help="Why it no longer holds.")
def retire(key: str, reason: str) -> None:
    """Take an entry or a note out of the plan, keeping its history."""
    _write(lambda hive: hive.retire(key, reason))


@click.command()
@click.argument("key")
@click.option("--unaffected", is_flag=True, help="Your work did not need to change.")
def ack(key: str, unaffected: bool) -> None:
    """Say that you have adapted to a breaking change."""
    with open_hive() as hive:
        say(outcomes.acknowledged(hive, key, unaffected, _stressed))
        hive.introduce()


@click.command()
@click.argument("key")
def undo(key: str) -> None:
    """Revert an entry's latest change."""
    _write(lambda hive: hive.undo(key))


@click.command()
@click.argument("key")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def purge(key: str, yes: bool) -> None:
    """Destroy every text of an entry or a note, in every clone."""
    with open_hive() as hive:
        entry = hive.read(lambda index: find(index, key))
        if not yes and not sys.stdin.isatty():
            raise Refusal(f"Purging {entry.label} cannot be undone.", "Repeat the command with --yes.")
        if not yes:
            click.confirm(f"Destroy every text of this {entry.kind}, for the whole team?", abort=True)
        _report(hive.purge(key))


@click.command("import")
@click.argument("file", metavar="FILE|FOLDER")
@click.option("--dry-run", is_flag=True, help="Show the result, and write nothing.")
def import_file(file: str, dry_run: bool) -> None:
    """Bring in a plan that you already have, all or nothing.

    It reads a Markdown checklist, a Task Master file, a Backlog.md folder, and what Beads' `bd export`,
    `gh issue list --json`, `plan --json` or `plan --markdown` prints. FILE may be - for standard input.
    A second import updates, and adds nothing twice.
    """
    with open_hive() as hive:
        if file == "-":
            report = hive.import_data(sys.stdin.buffer.read(inputs.MAX_IMPORT_BYTES + 1), dry_run=dry_run)
        else:
            report = hive.import_file(os.path.join(os.getcwd(), file), dry_run=dry_run)
        hive.warnings += map(clean, report.remarks(in_full=dry_run))
        say(outcomes.previewed(report) if dry_run else [f"Imported: {report.summary}."])
        if not dry_run:
            hive.introduce()


@click.command()
@click.argument("key", required=False)
@click.option("--take-over", is_flag=True, help="Take it even if someone holds it. They are told.")
def claim(key: str | None, take_over: bool) -> None:
    """Take a task, or with no KEY the next ready one."""
    _write(lambda hive: hive.claim(key, take_over))


@click.command()
@click.argument("key")
def release(key: str) -> None:
    """Give a task back, or reopen a finished one."""
    _write(lambda hive: hive.release(key))


@click.command()
@click.argument("key")
def done(key: str) -> None:
    """Finish a task."""
    _write(lambda hive: hive.finish(key))


@click.command()
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
def keep(keys: tuple[str, ...]) -> None:
    """Keep tasks that are left over from an earlier goal."""
    with open_hive() as hive:
        for outcome in hive.keep(keys):
            _report(outcome)


@click.command("tidy")
@_apply_option
def tidy_plan(apply: bool) -> None:
    """Have a model find entries that are stale, repeated or done."""
    _curate("tidy", apply, "Nothing needs tidying.")


@click.command("review")
@_apply_option
def review_plan(apply: bool) -> None:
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
        say(result.lines(faint=lambda line: style(line, dim=True)))
        say([f"{style(result.summary, bold=True)} {as_typed(advice)}"])
