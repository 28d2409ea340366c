"""What only Claude Code has: the plugin, and switches that silence hooks or a server."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hivemind_helper.agents.payloads import child, children, string
from hivemind_helper.agents.wiring import ConfigFile, Json, Wiring
from hivemind_helper.clone.files import read_json
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.errors import Refusal
from hivemind_helper.install import entries
from hivemind_helper.install.config_file import OpenFile, open_file
from hivemind_helper.install.doctor import Check
from hivemind_helper.install.doctor.agents import Installation
from hivemind_helper.install.doctor.rehearsal import with_plugin_root
from hivemind_helper.install.user_files import located, shown

_SERVER_PAUSE_SECONDS = 15 * 60


def _settings(wiring: Wiring, clone: Clone | None) -> list[OpenFile]:
    """The user's file and the project's, each overriding the one before."""
    files = [open_file(wiring.hooks_file)]
    for path in [f"{clone.root}/.claude/settings{scope}.json" for scope in ("", ".local")] if clone else ():
        with suppress(Refusal):  # Claude Code skips a broken one too.
            files.append(open_file(ConfigFile(path)))
    return files


def _enabled(wiring: Wiring, files: list[OpenFile]) -> str | None:
    return entries.enabled_plugin({k: v for file in files for k, v in child(file.value, wiring.plugins_key).items()})


def _copies(wiring: Wiring, plugin: str) -> list[Json]:
    return children(child(read_json(str(located(wiring.folder) / "plugins/installed_plugins.json")), "plugins"), plugin)


def _only_offered(wiring: Wiring, clone: Clone | None) -> str | None:
    """The plugin, if the repository's committed settings enable it and the user has not taken it up.

    Claude Code loads it then only if it was installed for the user, or for one of this clone's worktrees.
    """
    files = _settings(wiring, clone)
    plugin = _enabled(wiring, files)
    if plugin is None or clone is None:
        return None
    committed = located(f"{clone.root}/.claude/settings.json")
    if _enabled(wiring, [files[0], *(file for file in files[1:] if file.path != committed)]):
        return None
    for copy in _copies(wiring, plugin):
        project = string(copy, "projectPath")
        if not project or ((other := locate(project)) and other.common_dir == clone.common_dir):
            return None
    return plugin


def by_plugin(wiring: Wiring, clone: Clone | None) -> Installation | None:
    plugin = _enabled(wiring, _settings(wiring, clone))
    if plugin is None:
        return None
    reinstall = f"`/plugin install {plugin}`"
    if _only_offered(wiring, clone):
        # /reload-plugins loads an offered plugin, and the next session is without it.
        if Path(__file__).resolve().is_relative_to((located(wiring.folder) / "plugins").resolve()):
            raise Refusal(f"The plugin {plugin} is not installed here, so new sessions lack it.", f"Run {reinstall}.")
        return None
    roots = [Path(path) for copy in _copies(wiring, plugin) if (path := string(copy, "installPath"))]
    root = next((root for root in roots if (root / "hooks/hooks.json").is_file()), None)
    if root is None:
        raise Refusal(f"The plugin {plugin} is enabled, but its files are missing.", f"Run {reinstall}.")
    manifests = [open_file(ConfigFile(str(root / "hooks" / name))) for name in ("hooks.json", "batch.json")]
    hooks = [hook for file in manifests for hook in entries.all_hooks(file)]
    server = child(child(read_json(str(root / "mcp/servers.json")), "mcpServers"), entries.SERVER)
    data = located(wiring.folder) / "plugins/data" / plugin.replace("@", "-")
    fix = f"Let the plugin finish installing its packages (see env-*.log in {shown(data)}), or run {reinstall} again."
    env = {"CLAUDE_PLUGIN_ROOT": str(root), "CLAUDE_PLUGIN_DATA": str(data)}
    server["args"] = [with_plugin_root(word, env) for word in server.get("args", [])]
    update = f"Run `claude plugin update {plugin}`."
    return Installation("claude", "Claude Code plugin", hooks, server, fix, env=env, update=update)


def checks(wiring: Wiring, clone: Clone | None) -> Iterator[Check]:
    if plugin := _only_offered(wiring, clone):
        detail = f"this repository offers {plugin}. It is not installed, and your own hooks and tools do the same."
        yield Check("Claude Code plugin", "ok", detail)
    deciding = [file for file in _settings(wiring, clone) if "disableAllHooks" in file.value][-1:]
    if deciding and deciding[0].get("disableAllHooks"):
        fix = f"Remove `disableAllHooks` from {shown(deciding[0].path)}."
        yield Check("Claude Code settings", "failed", "all hooks are switched off.", fix)
    record = located(wiring.folder) / "mcp-needs-auth-cache.json"
    for server, failure in read_json(str(record)).items():
        milliseconds = failure.get("timestamp") if isinstance(failure, dict) else None
        left = milliseconds / 1000 + _SERVER_PAUSE_SECONDS - time.time() if isinstance(milliseconds, int | float) else 0
        if server.rpartition(":")[2] == entries.SERVER and left > 0:
            detail = (
                f"after one failed start, Claude Code skips the MCP server for {math.ceil(left / 60)} more minutes."
            )
            fix = f"Reconnect it with /mcp, or delete {shown(record)} and start a new session."
            yield Check("Claude Code server", "failed", detail, fix)
