"""`install` and `uninstall`. Each agent's files are all edited in memory before any is written."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from hivemind_helper.agents import AGENTS, releases
from hivemind_helper.agents.wiring import Release, Wiring
from hivemind_helper.clone import helper
from hivemind_helper.clone.location import locate
from hivemind_helper.daemon import loop, rounds
from hivemind_helper.errors import Refusal
from hivemind_helper.install import entries, launcher, user_files
from hivemind_helper.install.config_file import OpenFile, Original, open_file
from hivemind_helper.install.user_files import ChangedMeanwhile, FileRewrite, located, shown
from hivemind_helper.store.store import Store
from hivemind_helper.sync.syncer import unsent

_ATTEMPTS = 5


class WiredFiles(BaseModel):
    """Where an agent was wired. CODEX_HOME and the like may differ by the time of `uninstall`."""

    agent: str
    hooks_file: str
    server_file: str


class InstallRecord(BaseModel):
    """installed.json: what `install` found, so that `uninstall` can leave things exactly so."""

    places: list[WiredFiles] = []
    originals: dict[str, Original] = {}
    folders: list[str] = []  # that we created
    home: str = ""  # that these paths were recorded under

    def note_folders_for(self, file: Path) -> None:
        self.folders = sorted({*self.folders, *user_files.missing_folders(file)}, reverse=True)

    def remove_empty_folders(self) -> None:
        for folder in list(self.folders):
            with suppress(OSError):
                Path(folder).rmdir()
                self.folders.remove(folder)

    def save(self) -> None:
        self.note_folders_for(_record_path())
        self.home = str(Path.home())
        text = json.dumps(self.model_dump(), indent=2)
        rewrite = FileRewrite(_record_path(), user_files.read(_record_path()), text.encode())
        if rewrite.changes_something:
            user_files.apply(rewrite)


def _record_path() -> Path:
    return launcher.path().with_name("installed.json")


def _load_record() -> InstallRecord:
    """Without a readable record, our entries are still known by the launcher's path."""
    try:
        text = (user_files.read(_record_path()) or b"{}").decode()
        # In a copied or renamed home, the record is about this home's files, and must not lead to the other's.
        if home := InstallRecord.model_validate(json.loads(text)).home:
            then, now = (json.dumps(os.path.join(folder, "")).removesuffix('"') for folder in (home, Path.home()))
            text = text.replace(then, now)
        return InstallRecord.model_validate(json.loads(text))
    except ValueError:
        return InstallRecord()


@dataclass
class InstallReport:
    done: list[str] = field(default_factory=list)
    to_do: list[str] = field(default_factory=list)
    changes: list[FileRewrite] = field(default_factory=list)
    failures: list[Refusal] = field(default_factory=list)

    @contextmanager
    def carrying_on(self, title: str) -> Iterator[None]:
        """One agent's trouble does not hold up the others."""
        try:
            yield
        except Refusal as refusal:
            self.failures.append(Refusal(f"{title}: {refusal.cause}", refusal.fix))


def how_to_make_portable(agent: str) -> str:
    install = f"`hivemind install --only={agent}`"
    if not AGENTS[agent].wiring().asks_approval:
        return f"Run {install}."
    return f"To use them under any home, run `hivemind uninstall --only={agent}`, then {install}, and approve them."


def safe_events(wiring: Wiring, release: Release, hooks_file: OpenFile) -> list[str]:
    """If the release is not known, what an earlier install put there is known to be safe."""
    vouched = [] if release else [hook.event for hook in entries.our_hooks(hooks_file)]
    return [event for event in wiring.hooks if event in vouched or wiring.newer_events.get(event, ()) <= release]


def install(only: Sequence[str], dry_run: bool) -> InstallReport:
    wirings, report, record = {name: agent.wiring() for name, agent in AGENTS.items()}, InstallReport(), _load_record()
    chosen = only or [agent for agent in AGENTS if releases.is_present(wirings[agent])]
    unsupported = releases.passed_over(wirings, [*chosen, *(place.agent for place in record.places)])
    if not chosen:
        cause = [f"Found none of {', '.join(agent.TITLE for agent in AGENTS.values())} on this machine.", *unsupported]
        raise Refusal(" ".join(cause), f"Install one, or name it: `hivemind install --only={','.join(AGENTS)}`.")
    for agent in chosen:
        with report.carrying_on(AGENTS[agent].TITLE):
            _retrying(_wire, agent, releases.installed(wirings[agent]), record, report, dry_run)
    report.done += [f"{AGENTS[agent].TITLE}: not found." for agent in AGENTS if not only and agent not in chosen]
    report.done += unsupported
    if record.places:
        with report.carrying_on("The hivemind command"):
            _provide_command(record, report, dry_run)
    return report


def _retrying(edit: Callable[..., None], *arguments: object) -> None:
    """From the reading on, if a running agent has written one of the files meanwhile."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(ChangedMeanwhile):
            return edit(*arguments)
    return edit(*arguments)


def _open_files(wiring: Wiring, record: InstallRecord) -> list[OpenFile]:
    """That of the hooks, then that of the server if it is another."""
    specs = dict.fromkeys((wiring.hooks_file, wiring.server_file))
    return [open_file(spec, record.originals.get(str(located(spec.path)))) for spec in specs]


def _needed(rewrites: Iterable[FileRewrite]) -> list[FileRewrite]:
    return [rewrite for rewrite in rewrites if rewrite.changes_something]


def _wire(agent: str, release: Release, record: InstallRecord, report: InstallReport, dry_run: bool) -> None:
    wiring, title = AGENTS[agent].wiring(), AGENTS[agent].TITLE
    if too_old := releases.why_too_old(wiring, release):
        raise Refusal(f"{too_old}.", "Its files were left as they are. Update it, then repeat this.")
    files = _open_files(wiring, record)
    hooks_file, server_file = files[0], files[-1]
    if plugin := entries.enabled_plugin(hooks_file.get(wiring.plugins_key)):
        report.done.append(f"{title}: skipped, because the plugin {plugin} is enabled and does the same.")
        if entries.our_hooks(hooks_file):
            report.to_do.append(f"{title} is wired twice: run `hivemind uninstall --only={agent}`.")
        return
    events, had_bom = safe_events(wiring, release, hooks_file), hooks_file.has_bom
    # Such an agent silently skips a hook that has changed, so those that work are left as they were approved.
    installed = entries.our_hooks(hooks_file) if wiring.asks_approval else []
    approved = [hook.keys for hook in installed if launcher.works_here(hook.handler.get("command"), agent)]
    entries.add_hooks(hooks_file, wiring, events, approved)
    entries.add_server(server_file, wiring)
    edits = _needed(file.rewrite() for file in files)
    changes = [change for change in _needed([launcher.rewrite(), *edits]) if change not in report.changes]
    for change in () if dry_run else changes:
        user_files.require_writable(change.path)
        record.note_folders_for(change.path)
    place = WiredFiles(agent=agent, hooks_file=str(hooks_file.path), server_file=str(server_file.path))
    is_new_here = place not in record.places  # Also when the files came ready-made, with the user's dotfiles.
    record.places += [place] if is_new_here else []
    record.originals |= {str(file.path): file.original for file in files}
    if not dry_run:
        record.save()  # First, so that an interrupted install can still be undone.
        for change in changes:
            user_files.apply(change)

    verb = "already wired" if not edits else "would be wired" if dry_run else "wired"
    if doubt := releases.doubt(wiring, release):
        verb = f"{verb.replace('wired', 'set up')}, but {doubt}"
    report.changes += changes
    where = " and tools" if server_file is hooks_file else f" in {shown(hooks_file.path)}, tools"
    report.done.append(f"{title}: {verb}. Hooks{where} in {shown(server_file.path)}.")
    if wiring.oldest and not (release or doubt):
        report.done[-1] += f" `{wiring.program} --version` gave no answer, so its release was not checked."
    if had_bom and not hooks_file.has_bom:
        report.done.append(f"{title} ignores a hooks file with a byte-order mark, so that is gone until `uninstall`.")
    if any(launcher.names_a_home(hook.handler) for hook in entries.our_hooks(hooks_file)):
        kept = f"{title}: the hooks still hold this home's path, because a change would void their approval."
        report.done.append(f"{kept} {how_to_make_portable(agent)}")
    if is_new_here or (hooks_file.rewrite() in edits if wiring.asks_approval else edits):
        report.to_do.append(wiring.next_step)
    if len(approved) < len(installed):
        report.to_do.append(f"If other machines share {shown(hooks_file.path)}, approve the new hooks there too.")
    if left_out := [event for event in wiring.hooks if event not in events]:
        report.to_do.append(
            f"Left out {', '.join(left_out)}, because this {title} may be too old for it. Fewer stale edits are "
            f"caught until you run `hivemind install` again with a current `{wiring.program}` on PATH."
        )


def _provide_command(record: InstallRecord, report: InstallReport, dry_run: bool) -> None:
    link = launcher.link()
    if launcher.needs_link():
        if not dry_run:
            record.note_folders_for(link)
            record.save()
            try:
                launcher.make_link()
            except OSError as error:
                report.to_do.append(f"Link {shown(launcher.path())} into PATH as hivemind ({link}: {error.strerror}).")
                return
        report.done.append(f"The command {'would be' if dry_run else 'is'} linked as {shown(link)}.")
    if not dry_run:
        launcher.compile_package()
    report.to_do += launcher.advice()


def uninstall(only: Sequence[str]) -> InstallReport:
    report, record = InstallReport(), _load_record()
    for agent in only or AGENTS:
        with report.carrying_on(AGENTS[agent].TITLE):
            _unwire_everywhere(agent, record, report)
    is_in_use = bool(record.places) or any(map(_is_wired, AGENTS))
    if is_in_use:
        record.remove_empty_folders()
        record.save()
    else:
        for path in (*([launcher.link()] if launcher.is_linked() else []), launcher.path(), _record_path()):
            path.unlink(missing_ok=True)
        record.remove_empty_folders()
    if not (only and is_in_use):
        _leave_clones(report)
    report.done.append("Plans are untouched.")
    return report


def _is_wired(agent: str) -> bool:
    with suppress(Refusal):
        return bool(entries.our_hooks(open_file(AGENTS[agent].wiring().hooks_file)))
    return False


def _unwire_everywhere(agent: str, record: InstallRecord, report: InstallReport) -> None:
    wiring, earlier = AGENTS[agent].wiring(), len(report.changes)
    paths = [str(located(spec.path)) for spec in (wiring.hooks_file, wiring.server_file)]
    here = WiredFiles(agent=agent, hooks_file=paths[0], server_file=paths[1])
    places = [place for place in record.places if place.agent == agent]
    # With no record of it, a file that does not even mention us is none of our business, broken or not.
    if here not in places and any(b"hivemind" in (user_files.read(located(path)) or b"") for path in paths):
        places.append(here)
    for place in places:
        hooks_file = wiring.hooks_file._replace(path=place.hooks_file)
        server_file = wiring.server_file._replace(path=place.server_file)
        _retrying(_unwire, wiring._replace(hooks_file=hooks_file, server_file=server_file), record, report)
        record.places = [other for other in record.places if other != place]
    changed = " and ".join(shown(change.path) for change in report.changes[earlier:])
    report.done.append(f"{AGENTS[agent].TITLE}: {f'removed from {changed}' if changed else 'was not wired'}.")


def _unwire(wiring: Wiring, record: InstallRecord, report: InstallReport) -> None:
    files = _open_files(wiring, record)
    hooks_file, server_file = files[0], files[-1]
    moved_others = entries.remove_hooks(hooks_file)
    entries.remove_server(server_file, wiring)
    changes = _needed(file.rewrite() for file in files)
    for change in changes:
        user_files.require_writable(change.path)
    for change in changes:
        user_files.apply(change)
        report.changes.append(change)
    for file in files:
        record.originals.pop(str(file.path), None)
    if moved_others and wiring.after_reordering:
        report.to_do.append(wiring.after_reordering)
    if plugin := entries.enabled_plugin(hooks_file.get(wiring.plugins_key)):
        report.done.append(f"The plugin {plugin} stays enabled. `{wiring.program} plugin uninstall` removes it.")


def _leave_clones(report: InstallReport) -> None:
    here = locate(".") if os.path.exists(".") else None
    for clone in helper.registered_clones(here):
        with report.carrying_on(clone.root):
            if loop.stop(clone):
                report.done.append(f"Stopped the daemon of {shown(located(clone.root))}.")
            store = Store(clone, unattended=True)
            if unsent(store):
                report.to_do.append(f"{clone.root} has unsent writes. {store.health().how_to_send}")
            if rounds.withdraw(store):
                report.done.append(f"Withdrew the footprints and presence of {shown(located(clone.root))}.")
