"""Where this checkout stands to the team's code: `hivemind check` and `hivemind uses`."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from hivemind_helper.clone import orders
from hivemind_helper.clone.git import GitError
from hivemind_helper.code import parsing
from hivemind_helper.code.branches import Unchecked, name_of
from hivemind_helper.code.breaks import detect, gate, search, unrecorded
from hivemind_helper.code.conflicts.rivalry import Rivalry
from hivemind_helper.code.lines import Line, RepoSnapshot
from hivemind_helper.code.ownership import built_on
from hivemind_helper.code.queue.forecast import conflicts_of
from hivemind_helper.code.queue.order import Queue
from hivemind_helper.code.queue.records import Forecast, blank_forecast
from hivemind_helper.code.queue.steps import Planner, half_done
from hivemind_helper.code.trunk import THIS_CLONE, UPSTREAM, Trunk
from hivemind_helper.daemon.survey import at_work
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.languages.records import InterfaceChange, Query, Use
from hivemind_helper.languages.text import symbols_of
from hivemind_helper.plan import inputs
from hivemind_helper.plan.lookup import candidates
from hivemind_helper.plan.text import clean, listed
from hivemind_helper.store import detected
from hivemind_helper.store.records import DETECTED, Change
from hivemind_helper.views.findings import Findings


def check(hive: Hive, base: str | None) -> Findings:
    """There need be no plan. With `base`, it does not matter where that would be either."""
    if base is None:
        hive.connection.require_a_place()
    fetch_everything(hive)
    with comparing(hive) as work:
        if base is not None:
            work.base = _commit(work, base)
        line = work.in_worktree(hive.clone)
        unchecked = list(_doubts(hive, work, line))
        if base is None and hive.store.writable and hive.store.settings.detection:
            unchecked += detect.detect(work, [line]).unread
        merged = _merged_changes(hive, work, line, unchecked) if hive.store.settings.detection else []
        view = search.standpoint(work, hive.clone, [], [*hive.store.changes(), *merged])
        own = [r for r in view.changes if r["kind"] not in ("task", DETECTED) and view.is_own(r) and not r["withdrawn"]]
        unmerged = [change for change in own if change["code"] and change["code"]["landing"] == "unmerged"]
        compared = parsing.changes(line, parsing.COMMAND_SECONDS)
        unchecked += [Unchecked("it has a syntax error, or is too large", path=path) for path in compared.unread]
        unadapted = gate.unadapted_on(work, line, view, compared.changes)
        unchecked += _used_meanwhile(work, line, compared.changes)
        forecast = _forecast(work, line, base, unchecked)
        if hive.session and hive.store.writable and forecast["proposals"]:  # An agent will act on it.
            orders.note(hive.clone, [each["order"] for each in forecast["proposals"]])
            hive.connection.send_soon(urgent=True, before_leaving=False)
        target = _target(work, line)
        is_its_namesake = target.name == line.branch and target.remote != THIS_CLONE and bool(target.tip)
        summary = _summary(work, line, base or (f"{target.remote}/{target.branch}" if is_its_namesake else target.name))
        return Findings(summary, view, unadapted, unmerged, compared, forecast, list(dict.fromkeys(unchecked)))


def fetch_everything(hive: Hive) -> None:
    """The plan, if there is one, and every branch."""
    if hive.store.has_remote or hive.store.repository.exists:
        hive.connection.needs_every_branch = True
        hive.connection.catch_up(with_code=True, afresh=True)
        hive.read(lambda _: None)


def doubts_about_the_host(hive: Hive, work: RepoSnapshot) -> Iterator[Unchecked]:
    name, connection = work.trunk.name or "HEAD", hive.connection
    may_fetch = hive.store.uses_a_remote and hive.store.settings.sync == "auto"
    if may_fetch and (not connection.has_fetched or connection.round.follower.trouble):
        yield Unchecked("the remote's latest commits could not be fetched", name)
    elif not (work.base or work.has_the_hosts_tip):
        yield Unchecked("this clone lacks its latest commits; run `hivemind sync`", name)


def _target(work: RepoSnapshot, line: Line) -> Trunk:
    """The default branch that it is to be merged into first."""
    return next(iter(work.trunks_of(line.branch)), work.trunk if work.trunk.tip else work.local_trunk or work.trunk)


def _doubts(hive: Hive, work: RepoSnapshot, line: Line) -> Iterator[Unchecked]:
    """What this clone cannot judge, whatever others have done."""
    store, trunk, tip = hive.store, work.trunk, work.base or _target(work, line).tip
    name = trunk.name or "HEAD"
    yield from doubts_about_the_host(hive, work)
    if not tip and line.base:
        yield Unchecked("no default branch was found; name it with `hivemind config set base BRANCH`", name)
    elif tip and line.head and not work.trees.merge_base(line.head, tip):
        fix = "; run `git fetch --unshallow`" if work.trees.is_shallow else ""
        yield Unchecked(f"this checkout shares no history with it, so its commits were not compared{fix}", name)
    if UPSTREAM in work.forks and trunk.remote != UPSTREAM and not (work.base or store.settings.base):
        ahead = (each for each in work.pushed if each.tip and each.tip[:2] == (UPSTREAM, trunk.branch) and each.commits)
        why = f"it has commits that {name} lacks; `hivemind config set base BRANCH` says where work is merged"
        yield from (Unchecked(why, f"{UPSTREAM}/{each.branch}") for each in ahead)
    for beneath in (each.tip for each in built_on(work, line).values() if each.tip):
        yield Unchecked(
            "this branch is built on it, and uses in its lines are for its author to adapt", name_of(work, beneath)
        )
    if not store.settings.detection:
        yield Unchecked("`detection` is off, so only published changes count", line.branch or "HEAD")
    yield from gate.unread_languages(line)


def _forecast(work: RepoSnapshot, line: Line, base: str | None, unchecked: list[Unchecked]) -> Forecast:
    rivalry = Rivalry(work, at_work(work.clone), base or "")
    if not any(each is line for each in rivalry.lines):
        unchecked.append(
            Unchecked("conflicts cannot be told in the middle of a merge or a rebase", line.branch or "HEAD")
        )
        return {**blank_forecast(), "next": [half_done()]}
    contest = rivalry.contest(line, strict=True)
    unchecked += [*rivalry.unchecked(), *contest.unchecked]
    if rivalry.is_merged(line):
        return blank_forecast()
    return Planner(Queue(work, rivalry), line, conflicts_of(contest, line)).forecast()


@contextmanager
def comparing(hive: Hive) -> Iterator[RepoSnapshot]:
    try:
        with closing(RepoSnapshot(hive.store)) as work:
            yield work
    except GitError as error:
        cause = f"git cannot compare this checkout: {clean(str(error))}."
        raise Refusal(cause, "Check that `git status` works.") from None
    except parsing.ParserError as error:
        raise Refusal(f"The code could not be parsed: {error}.", "Please report it.") from None


def _merged_changes(hive: Hive, work: RepoSnapshot, line: Line, unchecked: list[Unchecked]) -> list[Change]:
    start, tip = _where_it_left(work, line), work.base or _target(work, line).tip
    found, doubts = unrecorded.on_the_trunk(work, line, start, tip)
    unchecked += doubts
    if hive.store.writable and os.path.isdir(hive.clone.home):
        detected.note_checked(hive.clone, found)
    return unrecorded.as_changes(hive.store, found)


def _where_it_left(work: RepoSnapshot, line: Line) -> str:
    """The default branch. A host's trial merge has a later base than the pull request that it stands for."""
    parents = line.log[0].parents if line.log and not line.branch else []
    return work.trees.merge_base(*parents) if len(parents) == 2 and parents[0] == line.base else line.base


def _used_meanwhile(work: RepoSnapshot, line: Line, changes: list[InterfaceChange]) -> Iterator[Unchecked]:
    """The files that the default branch has changed since, which use a name that this line takes away."""
    tip, start = work.base or _target(work, line).tip, _where_it_left(work, line)
    for key, use in gate.used_meanwhile(work, line, changes, start, tip):
        yield Unchecked(f"it has changed where this branch is to be merged, and uses `{key}` there", path=use.path)


def _commit(work: RepoSnapshot, name: str) -> str:
    commit, head = work.trees.commit(name), work.trees.commit("HEAD")
    if not commit:
        raise Refusal(f"There is no commit `{clean(name)}` here.", "Give --base a branch that you have fetched.")
    if head and not work.trees.merge_base(commit, head):
        raise Refusal(
            f"`{clean(name)}` shares no history with HEAD.", "In a shallow clone, run `git fetch --unshallow`."
        )
    return commit


def _summary(work: RepoSnapshot, line: Line, base: str) -> str:
    count, against = len(line.names), clean(base) or "its last commit"
    if not count:
        return f"This checkout changes nothing against {against}."
    summary = (
        f"{clean(line.branch) or 'This checkout'} changes {count} file{'' if count == 1 else 's'} against {against}."
    )
    if beneath := [clean(name_of(work, each.tip)) for each in built_on(work, line).values() if each.tip]:
        summary += f" It is built on {listed(beneath, quote='')}."
        summary += f" If work is merged there and not into {against}, say so with `hivemind config set base BRANCH`."
    return summary


def uses_of(hive: Hive, key: str, path: str | None) -> list[Use]:
    """It needs no plan and no remote. A contract's key stands for its symbols too."""
    key, store = inputs.key(key), hive.store
    has_plan = store.repository.exists and path is None
    contracts = store.read(lambda plan: candidates(plan, key, "contract")) if has_plan else []
    known_as = (symbol for entry in contracts for symbol in symbols_of(entry.key, entry.symbols, entry.text))
    symbols = dict.fromkeys([key, *filter(None, known_as)])
    with comparing(hive) as work:
        defined_in = hive.clone.resolve(path, hive.folder) if path else ""
        is_missing = defined_in and not os.path.isfile(f"{hive.clone.root}/{defined_in}")
        if is_missing and not work.trees.maybe("rev-list", "-1", "--all", "--", defined_in):  # It may be deleted.
            raise Refusal(
                f"There is no file {clean(defined_in)}.", "Give --path the file that defines it, or leave it out."
            )
        line = Line(work.trees, "", "", "", hive.clone)
        found = parsing.uses(line, [Query(symbol, defined_in) for symbol in symbols], None, parsing.COMMAND_SECONDS)
    return sorted({use for each in found for use in each})
