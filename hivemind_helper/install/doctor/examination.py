"""The checks of `doctor` in their order."""

from collections.abc import Iterable, Iterator

from hivemind_helper.agents import AGENTS, releases
from hivemind_helper.clone.git import GitError
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import current_directory
from hivemind_helper.install.doctor import Check, agents, claude, codex, repository
from hivemind_helper.install.doctor.rehearsal import Rehearsal, rehearsal

# Optional: an agent that is in neither table still has its hooks and its server tried.
_PLUGINS = {"claude": claude.by_plugin}
_OWN_CHECKS = {"claude": claude.checks, "codex": codex.checks}


def examine() -> Iterator[Check]:
    clone = locate(current_directory())
    unwired: dict[str, str] = {}
    with rehearsal() as trial:
        for agent in AGENTS:
            yield from _guarded(AGENTS[agent].TITLE, _agent(agent, clone, trial, unwired))
    if len(unwired) == len(AGENTS):
        yield Check("Agents", "failed", "none is wired to hivemind.", "Run `hivemind install`.")
    for agent, too_old in unwired.items():
        if not releases.is_present(AGENTS[agent].wiring()):
            continue
        fix = f"If you use it, {'update it and ' if too_old else ''}run `hivemind install --only={agent}`."
        if too_old or len(unwired) < len(AGENTS):
            yield Check(AGENTS[agent].TITLE, "warning", f"{too_old or 'present, but not wired'}.", fix)
    if clone is None:
        fix = "Run `hivemind doctor` in your clone too."
        yield Check("Repository", "warning", "this is not a git repository, so no remote was tried.", fix)
        return
    yield from _guarded("Repository", repository.checks(clone))
    logs = f"hivemind.log, daemon.log and extract.log in {clone.home}, once there is something to say."
    yield Check("Logs", "ok", logs)


def _agent(agent: str, clone: Clone | None, trial: Rehearsal, unwired: dict[str, str]) -> Iterator[Check]:
    """An agent that has no installation is added to `unwired`, with why it is too old if it is."""
    wiring, title = AGENTS[agent].wiring(), AGENTS[agent].TITLE
    release = releases.installed(wiring)
    too_old = releases.why_too_old(wiring, release)
    plugin = _PLUGINS[agent](wiring, clone) if agent in _PLUGINS else None
    installations = [found for found in (plugin, agents.by_install(agent, wiring, release)) if found]
    if not installations:
        unwired[agent] = too_old
        return
    if too_old:
        raise Refusal(f"{too_old}.", "Update it.")
    if doubt := releases.doubt(wiring, release):
        yield Check(f"{title} release", "warning", f"it is set up, but {doubt}.", "See whether a session is briefed.")
    if len(installations) > 1:
        detail = "the plugin and `hivemind install` are both in place, so hooks run twice and tools come twice."
        yield Check(f"{title} double install", "failed", detail, f"Run `hivemind uninstall --only={agent}`.")
    try:
        for installation in installations:
            yield from agents.try_out(installation, trial)
    except GitError as error:
        raise Refusal(f"git cannot make a trial repository: {error}.", "See that `git init` works.") from None
    yield from agents.switches(agent, wiring, clone)
    if agent in _OWN_CHECKS:
        yield from _OWN_CHECKS[agent](wiring, clone)


def _guarded(name: str, checks: Iterable[Check]) -> Iterator[Check]:
    """A refusal ends this group of checks as a failure, and the next group still runs."""
    try:
        yield from checks
    except Refusal as refusal:
        yield Check(name, "failed", refusal.cause, refusal.fix)
