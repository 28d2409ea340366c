"""`invite`: the lines in a repository's Claude Code settings that offer the plugin, and what teammates must run."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hivemind_helper.agents import claude, offers
from hivemind_helper.agents.payloads import child
from hivemind_helper.agents.wiring import ConfigFile, Json, Wiring
from hivemind_helper.clone import config, git
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.settings import Settings
from hivemind_helper.errors import Refusal
from hivemind_helper.install import addresses, entries, user_files
from hivemind_helper.install.addresses import MARKETPLACE, GitAddress
from hivemind_helper.install.config_file import OpenFile, open_file
from hivemind_helper.install.user_files import FileRewrite, located

_SETTINGS = ".claude/settings.json"
_PLUGIN = f"hivemind@{MARKETPLACE}"
_ENTRY = ("extraKnownMarketplaces", MARKETPLACE)
_NAME_IT = "Run `hivemind invite --from URL` with the https or ssh address of hivemind's own git repository."
_UNKNOWN_REMOTE = "URL_OF_THE_PLANS_REMOTE"


class PlanRemote(NamedTuple):
    name: str
    url: str


class Invitation(NamedTuple):
    file: str  # to commit, from the repository's root
    change: FileRewrite | None
    message: list[str]  # for teammates
    warnings: list[str]


def invite(clone: Clone, given: str | None, dry_run: bool) -> Invitation:
    wiring = claude.wiring()
    name = _committable_name(clone, wiring)
    file = open_file(ConfigFile(f"{clone.root}/{_SETTINGS}"))
    for keys in ((wiring.plugins_key,), _ENTRY[:1], _ENTRY):
        file.require(keys, dict)
    plugin = _enabled_plugin(file, wiring, name)
    address = _address(given, file, wiring, name)
    if plugin in (None, _PLUGIN):  # From a marketplace of the team's own, ours would be a second copy.
        _put_marketplace(file, address)
    if plugin is None:
        file.put((wiring.plugins_key, _PLUGIN), True)
    remote = _plan_remote(clone)
    ways_in = _ways_in(plugin or _PLUGIN, address, remote)
    _put_hooks(file, ways_in.hooks())
    change = file.rewrite()._replace(mode=0o644)
    if change.changes_something and not dry_run:
        user_files.require_writable(change.path)
        user_files.apply(change)
    warnings = _warnings(file, name, address, remote)
    return Invitation(name, change if change.changes_something else None, ways_in.message(), warnings)


def _committable_name(clone: Clone, wiring: Wiring) -> str:
    """The settings file behind any link, if a commit can carry it to teammates."""
    name = clone.relative(_SETTINGS, clone.root)
    if name is None:
        cause = f"{_SETTINGS} leads out of the work tree through a link, so a commit would not carry it."
        raise Refusal(cause, "Replace the link with a file or folder of this repository, then repeat this.")
    if name == clone.relative(str(located(wiring.hooks_file.path)), clone.root):
        cause = f"In this repository, {name} holds your own Claude Code settings for every project."
        raise Refusal(cause, "Run this in a clone of your team's repository.")
    if complaint := git.distrust(clone):
        raise Refusal("This clone belongs to another user.", f"Run this as its owner. Git says: {complaint}")
    if not git.not_ignored(clone, [name]):
        raise Refusal(
            f"git ignores {name} or cannot track it, so teammates would not get it.",
            f"`git check-ignore -v {shlex.quote(name)}` names the rule. "
            "Change it to ignore only .claude/settings.local.json, then repeat this.",
        )
    if not Path(clone.root, name).exists() and git.ask(clone, "ls-files", "--", f":(literal){name}"):
        cause = f"{name} is tracked but missing from this work tree, and a new one would replace the team's settings."
        raise Refusal(cause, "Restore it, or add it to your sparse checkout, then repeat this.")
    return name


def _enabled_plugin(file: OpenFile, wiring: Wiring, name: str) -> str | None:
    plugins = child(file.value, wiring.plugins_key)
    enabled = entries.enabled_plugin(plugins)
    if not enabled and (off := entries.enabled_plugin(dict.fromkeys(plugins, True))):
        fix = f"It was left as it is. If your team wants the plugin now, remove that from `{wiring.plugins_key}`."
        raise Refusal(f"{name} switches the plugin {off} off.", fix)
    return enabled


def _address(given: str | None, file: OpenFile, wiring: Wiring, name: str) -> GitAddress:
    """The team's choice comes before this copy's origin, which may be one person's fork.

    No refusal repeats an address, as it may hold a token.
    """
    if given is not None:
        found, cause = addresses.typed(given), "`--from` is not a git address that can be shared with teammates."
    elif file.get(*_ENTRY):
        found = addresses.of_marketplace(file.get(*_ENTRY))
        cause = f"{name} has a marketplace `{MARKETPLACE}` without a git address that can be shared with teammates."
    else:
        found = addresses.of_this_copy(wiring.folder)
        cause = "This copy of hivemind was not installed from a git address that teammates can reach."
    if found is None:
        raise Refusal(cause, _NAME_IT)
    return found


def _put_marketplace(file: OpenFile, address: GitAddress) -> None:
    keys = (*_ENTRY, "source")
    if addresses.of_marketplace(file.get(*_ENTRY)) != address:
        file.put(keys, address.source)
    elif not address.github and file.get(*keys, "url") != address.url:  # It has a login in it.
        file.put((*keys, "url"), address.url)


def _put_hooks(file: OpenFile, wanted: dict[str, Json]) -> None:
    """In place of those of an earlier invitation."""
    file.require(("hooks",), dict)
    for event, group in wanted.items():
        file.require(("hooks", event), list)
        ours = [hook for hook in entries.all_hooks(file) if hook.event == event and offers.is_ours(hook.handler)]
        if [hook.handler for hook in ours] != group["hooks"]:
            entries.drop_hooks(file, [hook.keys for hook in ours])
            file.append(("hooks", event), group)


def _plan_remote(clone: Clone) -> PlanRemote | None:
    """None if a new clone finds the plan by itself."""
    name, found = config.load(clone).remote, None
    if name == Settings.remote:
        return None
    with suppress(git.GitError):
        found = addresses.shareable(git.ask(clone, "remote", "get-url", name).strip())
    return PlanRemote(name, found.url if found else _UNKNOWN_REMOTE)


def _ways_in(plugin: str, address: GitAddress, remote: PlanRemote | None) -> offers.WaysIn:
    in_claude, then = [f"/plugin install {plugin}"], list[list[str]]()
    if remote:
        add, use = ["git", "remote", "add", *remote], ["config", "set", "remote", remote.name]
        in_claude += [f"! {shlex.join(add)}", shlex.join(["/hivemind:run", *use])]
        then = [add, ["hivemind", *use]]
    in_shell = [["pipx", "install", address.requirement], ["hivemind", "install"], *then]
    in_the_cloud = [["uv", "tool", "install", address.requirement], *then]
    return offers.WaysIn(in_claude, *(" && ".join(map(shlex.join, each)) for each in (in_shell, in_the_cloud)))


def _warnings(file: OpenFile, name: str, address: GitAddress, remote: PlanRemote | None) -> list[str]:
    warnings = []
    if address.is_loopback:
        warnings.append(f"That address works only on this machine. {_NAME_IT}")
    if remote and remote.url == _UNKNOWN_REMOTE:
        warnings.append(f"The remote `{remote.name}` has no address that can be shared. Fill in {_UNKNOWN_REMOTE}.")
    if file.get("disableAllHooks"):
        warnings.append(f"`disableAllHooks` in {name} also switches off the hooks that tell agents of the plan.")
    return warnings
