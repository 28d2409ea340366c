"""What `hivemind queue` does: it finds the order, and may overrule it, try it out and merge what passes."""

import difflib
import os
from collections.abc import Callable, Iterator

from hivemind_helper.agents import AGENTS
from hivemind_helper.clone import git, orders
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.heads import is_half_done
from hivemind_helper.code.branches import Unchecked
from hivemind_helper.code.breaks import detect
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.lines import RepoSnapshot
from hivemind_helper.code.parsing import COMMAND_SECONDS
from hivemind_helper.code.queue.advance import LocalTrunk
from hivemind_helper.code.queue.breakage import NOT_DETECTED, Breaks
from hivemind_helper.code.queue.lineup import Lineup, Standing
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.scratch import scratch_checkout
from hivemind_helper.code.queue.trial import Command, Trial
from hivemind_helper.daemon.survey import at_work
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.plan.text import brief, listed
from hivemind_helper.store import local_merges
from hivemind_helper.sync import orders as team_orders
from hivemind_helper.views.check import comparing, doubts_about_the_host, fetch_everything
from hivemind_helper.views.queue_report import CHECKOUT_VARIABLE, Report

_NO_TRUNK = "no default branch was found; name it with `hivemind config set base BRANCH`"


def queue(
    hive: Hive, first: str | None, command: str | None, timeout: float, merge: bool, progress: Callable[[str], None]
) -> Report:
    """There need be no plan and no remote."""
    hive.connection.require_a_place()
    fetch_everything(hive)
    said = [] if first is None else put_first(hive, first)
    with comparing(hive) as work:
        lineup = line_up(work)
        if command is None:  # Otherwise the command is the judge.
            _search_for_breaks(lineup)
        report = Report(lineup, list(dict.fromkeys(_doubts(hive, lineup))), said)
        if command is not None:
            _try_out(report, Command(command, timeout, _environment(hive)), merge, progress)
    if report.is_merged and hive.store.repository.exists:
        # Work meets on that branch from now on, even in a clone with one worktree.
        local_merges.note_worktrees(hive.clone, has_several=True, is_all_pushed=False)
        hive.connection.round.surveyor.look()
    return report


def line_up(work: RepoSnapshot) -> Lineup:
    return Lineup(Queue(work, Rivalry(work, at_work(work.clone))))


def _search_for_breaks(lineup: Lineup) -> None:
    work = lineup.work
    if work.store.writable and detect.is_on(work.store):  # No daemon need have looked.
        detect.detect(work, [work.in_worktree(work.clone)])
    breaks = Breaks(work, lineup.trunk, COMMAND_SECONDS)
    for line in (line for line in lineup.lines if line.place.is_finished):
        line.breakage = breaks.of(line.place)


def _doubts(hive: Hive, lineup: Lineup) -> Iterator[Unchecked]:
    work = lineup.work
    yield from doubts_about_the_host(hive, work)
    yield from lineup.queue.rivalry.unchecked()
    if not lineup.trunk.tip:
        yield Unchecked(_NO_TRUNK, lineup.trunk.name or "HEAD")
    elif lineup.has_diverged:
        yield Unchecked("yours and the remote's each have commits that the other lacks; pull it", lineup.trunk.branch)
    if any(line.place.is_finished for line in lineup.lines) and not detect.is_on(work.store):
        yield Unchecked(NOT_DETECTED, lineup.trunk.name or "HEAD")
    for line in (line for line in lineup.lines if line.is_in_reach):
        yield from (Unchecked(why, line.name) for why in line.breakage.unchecked)
    for checkout in filter(is_half_done, work.worktrees):
        yield Unchecked("git is in the middle of a merge or a rebase there", path=checkout.root)
    why = "it has unmerged commits, and no work on it has been seen; check it out to have it listed"
    yield from (Unchecked(why, brief(branch, 100)) for branch in lineup.branches_left_out())


def put_first(hive: Hive, typed: str) -> list[str]:
    """Returns what the user is to know of it."""
    hive.require_enabled()
    if not (hive.pulse and hive.pulse.awake):
        raise Refusal("This clone follows no plan that could hold an order.", "Run `hivemind enable` first.")
    surveyor = hive.connection.round.surveyor
    with comparing(hive) as work:
        lineup = line_up(work)
        line = _line_called(lineup, typed)
        order = lineup.queue.order_of(line.place, None)
        beneath = listed([each.name for each in line.needs if line.place.is_built_on(each.place)], quote="")
    orders.note(hive.clone, [order])
    said = f"{line.name} now goes first."
    if beneath:
        said = f"{line.name} is built on {beneath}, and cannot go before that. It now goes right after."
    obstacle = "" if hive.store.is_local else _send(hive)
    surveyor.look()  # For what the hooks go by.
    return [said, *([f"The team does not have this order yet: {obstacle}"] if obstacle else [])]


def _line_called(lineup: Lineup, typed: str) -> Standing:
    """A branch's name counts before a worktree's."""
    lines = lineup.lines
    found = [each for each in lines if typed in (each.name, *each.aliases[:1])]
    found = found or [each for each in lines if typed in each.aliases]
    if len(found) == 1:
        return found[0]
    if found:
        cause = f"`{brief(typed, 100)}` could mean several lines of work."
        raise Refusal(cause, f"Give one of {listed([each.name for each in found])}.")
    near = [
        each.name
        for each in lines
        if (typed and typed in each.name) or difflib.get_close_matches(typed, each.aliases, cutoff=0.75)
    ]
    fix = f"Did you mean {listed(near)}?" if near else "`hivemind queue` lists those that have changes."
    raise Refusal(f"No line of work in the queue is called `{brief(typed, 100)}`.", fix)


def _send(hive: Hive) -> str:
    """Returns what keeps it from the team, if anything does."""
    store = hive.store
    if not (hive.pulse and hive.pulse.shares):
        return "this clone shares nothing until you run `hivemind enable`."
    if not store.settings.presence:
        return "it is not sent while the setting `presence` is off."
    if store.settings.sync != "auto":
        return "`hivemind sync` sends it."
    try:
        hive.sync()
    except Refusal as refusal:
        hive.connection.send_soon(urgent=True, before_leaving=False)
        return f"the next sync sends it. {refusal.cause}"
    is_sent = team_orders.can_be_sent(store) and not team_orders.unsent(store)
    return "" if is_sent else "the remote did not take it."


def _environment(hive: Hive) -> dict[str, str]:
    """If the command runs hivemind, that must not reach an agent's plan, or leave a daemon in the scratch checkout."""
    sessions = {agent.SESSION_VARIABLE for agent in AGENTS.values()}
    inherited = {name: value for name, value in git.unbound_environment().items() if name not in sessions}
    return inherited | {CHECKOUT_VARIABLE: hive.clone.root, "HIVEMIND_SYNC": "manual"}


def _try_out(report: Report, command: Command, merge: bool, progress: Callable[[str], None]) -> None:
    lineup, clone = report.lineup, report.lineup.work.clone
    if not lineup.trunk.tip:
        raise Refusal("There is no default branch to merge into.", "Name it with `hivemind config set base BRANCH`.")
    local = LocalTrunk(lineup) if merge else None
    try:
        with scratch_checkout(clone) as merges:
            report.trial = trial = Trial(lineup, merges, command, is_to_be_kept=merge)
            trial.run(progress)
            if local and trial.tip != lineup.trunk.tip:
                try:
                    local.advance(merges, trial.tip)
                    report.is_merged = True
                except Refusal as refusal:  # The verdicts have taken long, and are still worth printing.
                    report.refusal = Refusal(f"Nothing was merged. {refusal.cause}", refusal.fix)
    except GitError as error:
        cause = f"git cannot check out the default branch in a temporary folder: {brief(str(error), 600)}."
        raise Refusal(cause, "Check that `git clone` of this repository works, and that TMPDIR has room.") from None
    if trial.on_the_base and not trial.on_the_base.has_passed:
        report.ignored = _ignored_files(lineup.work)


def _ignored_files(work: RepoSnapshot) -> list[str]:
    """Those nearest to the root first, which is where installed dependencies are."""
    listing = work.trees.maybe("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return sorted(filter(None, listing.split("\0")), key=lambda path: os.path.normpath(path).count("/"))
