"""config, enable and disable."""

import os
from contextlib import suppress

import click

from hivemind_helper.briefing.notices import KEPT_HERE
from hivemind_helper.cli.caller import open_hive
from hivemind_helper.cli.terminal import say, warn
from hivemind_helper.clone import config as config_files
from hivemind_helper.clone import git, helper, settings
from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.ownership import hand_back
from hivemind_helper.clone.pulse import CONFIG
from hivemind_helper.daemon import loop, rounds
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive, current_directory, find_clone
from hivemind_helper.plan.text import clean
from hivemind_helper.store import consent
from hivemind_helper.sync.remote import RemoteError
from hivemind_helper.sync.syncer import Busy

_ASKING_SECONDS = 10
_LEFT_BEHIND = (
    "If this is another repository, every member must make the change. What was already pushed then stays on the old "
    "one, out of `purge`'s reach, until someone deletes its refs/hivemind* refs."
)


@click.command()
@click.argument(
    "action",
    type=click.Choice(["get", "set", "unset"]),
    required=False,
    metavar="[get KEY | set KEY VALUE | unset KEY]",
)
@click.argument("words", nargs=-1, metavar="")
@click.option("--global", "everywhere", is_flag=True, help="Your file for all clones, not this clone's.")
def config(action: str | None, words: tuple[str, ...], everywhere: bool) -> None:
    """List, get or set settings."""
    if len(words) != {None: 0, "get": 1, "set": 2, "unset": 1}[action]:
        raise click.UsageError("Use `config`, `config get KEY`, `config set KEY VALUE` or `config unset KEY`.")
    here = locate(current_directory())
    if action in ("set", "unset"):
        clone, value = None if everywhere else find_clone(current_directory()), words[1] if action == "set" else None
        _set(clone, config_files.check_name(words[0]), value)
        return
    found = config_files.read(None if everywhere else here)
    for warning in found.warnings:
        warn(warning)
    current = found.with_environment()
    if action == "get":
        say([_shown(getattr(current, config_files.check_name(words[0]))) or " "])
    else:
        say(f"{name} = {_shown(getattr(current, name))}{_source(name)}".strip() for name in settings.NAMES)


def _shown(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _source(name: str) -> str:
    variable = settings.variable(name)
    return f"  (from {variable})" if os.environ.get(variable) else ""


def _set(clone: Clone | None, name: str, value: str | None) -> None:
    if clone and value and name == "remote" and f"remote.{value.strip()}.url" not in dict(git.user_config(clone)):
        raise Refusal(f"This repository has no remote named `{value}`.", "Add it first with `git remote add`.")
    if clone and name == "remote" and consent.is_kept_here(clone):
        warn(as_typed(KEPT_HERE))
    elif clone and name == "remote" and os.path.isdir(clone.path("store.git")):
        warn(_LEFT_BEHIND)
        _withdraw(clone)
    config_files.store(clone.path(CONFIG) if clone else settings.global_file(), name, value)
    hand_back(clone)
    if _source(name):
        warn(f"{settings.variable(name)} is set here, and overrides the file.")
    for each in [clone] if clone else helper.registered_clones(locate(current_directory())):
        _apply(each, name, is_its_own_file=bool(clone))


def _apply(clone: Clone, name: str, is_its_own_file: bool) -> None:
    was_running = name in ("enabled", "remote", "sync") and loop.stop(clone)
    if not os.path.isdir(clone.home):
        return
    hive = Hive(clone)
    if name == "enabled" and is_its_own_file:
        _start_consent_afresh(hive)
    hive.store.refresh()
    if name == "enabled" and hive.store.settings.disabled:
        _withdraw(clone)
    elif was_running or name in ("presence", "footprint", "detection"):  # The daemon takes back what is now off.
        hive.connection.keep_awake()


def _start_consent_afresh(hive: Hive) -> None:
    """It holds for the visibility that the remote has now."""
    store, syncer = hive.store, hive.syncer(_ASKING_SECONDS)
    if store.settings.enabled == "true":
        consent.keep_here(hive.clone, wanted=store.is_local and not store.has_remote)
    if store.settings.enabled == "true" and store.settings.sync == "auto" and store.has_remote:
        with suppress(Busy, RemoteError), syncer.locked(patience=_ASKING_SECONDS):
            syncer.pull(asks_visibility=True)
    consent.forget(hive.clone)


def _withdraw(clone: Clone) -> None:
    loop.stop(clone)
    try:
        if rounds.withdraw(Hive(clone).store):
            say([f"Withdrew the footprints and presence of {clean(clone.root)} from the remote."])
    except Refusal as refusal:
        warn(str(refusal))


@click.command()
def enable() -> None:
    """Turn hivemind on here, automatic features included."""
    with open_hive(right_here=True) as hive:
        hive.connection.require_a_place()
    was_local = hive.store.is_local
    _set(hive.clone, "enabled", "true")
    with open_hive(right_here=True) as hive:
        hive.connection.keep_awake()
        say(["hivemind is enabled in this repository."])
        if was_local and hive.store.is_local:
            say([f"It has no remote named `{hive.store.settings.remote}`, so the plan stays in this clone."])
        elif was_local:
            say([f"The plan and its whole history now go to {hive.store.settings.remote}."])
            hive.connection.send_soon(urgent=True)
        hive.introduce()


@click.command()
def disable() -> None:
    """Turn hivemind off here, and withdraw this clone's footprints."""
    _set(find_clone(current_directory()), "enabled", "false")
    say([as_typed("hivemind is disabled in this repository. The plan is kept; `hivemind enable` turns it back on.")])
