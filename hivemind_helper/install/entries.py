"""Finding, adding and removing hivemind's hooks and server in an agent's files."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from hivemind_helper.agents.wiring import Json, Wiring
from hivemind_helper.errors import Refusal
from hivemind_helper.install import launcher
from hivemind_helper.install.config_file import OpenFile
from hivemind_helper.install.json_text import Keys
from hivemind_helper.install.user_files import shown

SERVER = "hivemind"


class Hook(NamedTuple):
    keys: Keys  # "hooks", the event, a position and, inside a group, two more
    handler: Json

    @property
    def event(self) -> str:
        return str(self.keys[1])

    @property
    def is_sleeper(self) -> bool:
        """Whether it is the one that waits in the background, to wake Claude Code."""
        return str(self.handler.get("command")).endswith(" sleep")


def all_hooks(file: OpenFile) -> Iterator[Hook]:
    events = file.get("hooks")
    for event, items in events.items() if isinstance(events, dict) else ():
        for place, item in _objects(items):
            if "hooks" in item:
                yield from (Hook(("hooks", event, place, "hooks", n), inner) for n, inner in _objects(item["hooks"]))
            else:
                yield Hook(("hooks", event, place), item)


def _objects(items: object) -> list[tuple[int, Json]]:
    return [(n, item) for n, item in enumerate(items) if isinstance(item, dict)] if isinstance(items, list) else []


def our_hooks(file: OpenFile) -> list[Hook]:
    return [hook for hook in all_hooks(file) if launcher.is_started_by(hook.handler)]


def _users_hooks(file: OpenFile) -> list[Hook]:
    return [hook for hook in all_hooks(file) if not launcher.is_started_by(hook.handler)]


def enabled_plugin(plugins: object) -> str | None:
    """The id of hivemind's plugin, from whichever marketplace, if this table turns it on."""
    ids = [name for name, enabled in plugins.items() if enabled] if isinstance(plugins, dict) else []
    return next((name for name in ids if name.startswith("hivemind@")), None)


def add_hooks(file: OpenFile, wiring: Wiring, events: Collection[str], approved: Collection[Keys]) -> None:
    """New hooks go last and old ones are changed in place: an agent may tie its approval to the position.

    It ties it to the command and the timeout too, so `approved` hooks keep theirs.
    """
    file.require(("hooks",), dict)
    for key, value in wiring.required.items():
        if key not in file.value:
            file.original.added_keys.append(key)
            file.original.hook_count = len(_users_hooks(file))
            file.put((key,), value)
    for event in events:
        found = [hook.keys for hook in our_hooks(file) if hook.event == event and not hook.is_sleeper]
        _put_hook(file, event, wiring.hooks[event], found, approved)
    if wiring.sleeper and (sleepers := [hook.keys for hook in our_hooks(file) if hook.is_sleeper]):
        _put_hook(file, "Stop", wiring.sleeper, sleepers, ())
    elif wiring.sleeper:
        group = next(hook.keys for hook in our_hooks(file) if hook.event == "Stop")[:-1]
        file.append(group, wiring.sleeper)
    drop_hooks(file, [hook.keys for hook in our_hooks(file) if hook.event not in events])
    if file.has_bom and not file.spec.allows_bom:
        file.has_bom, file.original.dropped_bom = False, True


def _put_hook(file: OpenFile, event: str, item: Json, found: list[Keys], approved: Collection[Keys]) -> None:
    file.require(("hooks", event), list)
    if not found:
        file.append(("hooks", event), item)
        return
    handler, kept = item["hooks"][0] if "hooks" in item else item, ("command", "timeout")
    _update(file, found[0], {k: v for k, v in handler.items() if k not in kept or found[0] not in approved})
    if "hooks" in item and _is_alone_in_group(file, found[0]):
        _update(file, found[0][:3], {key: value for key, value in item.items() if key != "hooks"})
    drop_hooks(file, found[1:])


def remove_hooks(file: OpenFile) -> bool:
    """Whether that moved any of the user's hooks to another position."""
    theirs = _users_hooks(file)
    drop_hooks(file, [hook.keys for hook in our_hooks(file)])
    # Hooks that the user has added since rely on what we did to make the file load.
    if len(theirs) <= file.original.hook_count:
        for key in file.value.keys() & file.original.added_keys:
            file.drop((key,))
    file.has_bom |= file.original.dropped_bom
    return [hook.keys for hook in theirs] != [hook.keys for hook in _users_hooks(file)]


def drop_hooks(file: OpenFile, hooks: list[Keys]) -> None:
    for keys in reversed(hooks):
        file.drop(keys[:3] if _is_alone_in_group(file, keys) else keys)


def _is_alone_in_group(file: OpenFile, keys: Keys) -> bool:
    return len(keys) > 3 and len(file.get(*keys[:-1])) == 1


def add_server(file: OpenFile, wiring: Wiring) -> None:
    keys = (wiring.servers_key, SERVER)
    file.require(keys[:1], dict)
    present = file.get(*keys)
    if present is None:
        file.put(keys, {**wiring.server, **wiring.server_defaults})
    elif launcher.is_started_by(present):
        unset = {key: value for key, value in wiring.server_defaults.items() if key not in present}
        _update(file, keys, {**wiring.server, **unset})
    elif not is_our_server(present):
        cause = f"{shown(file.path)} already has another MCP server named `{SERVER}`."
        raise Refusal(cause, "It was left as it is. Rename or remove that server, then repeat this.")


def is_our_server(server: object) -> bool:
    """Also true of one that the user wired by hand, which `install` and `uninstall` leave alone."""
    if launcher.is_started_by(server):
        return True
    if not isinstance(server, dict) or not isinstance(server.get("args"), list):
        return False
    return str(server.get("command")).rpartition("/")[2] == "hivemind" and server["args"][:1] == ["mcp"]


def remove_server(file: OpenFile, wiring: Wiring) -> None:
    if launcher.is_started_by(file.get(wiring.servers_key, SERVER)):
        file.drop((wiring.servers_key, SERVER))


def _update(file: OpenFile, keys: Keys, fields: Json) -> None:
    """Keys that the user has added to our entry stay, and so do names added to one of its lists."""
    for key, value in fields.items():
        present = file.get(*keys, key)
        extends = key != "args" and isinstance(value, list) and isinstance(present, list)
        wanted = [*present, *(name for name in value if name not in present)] if extends else value
        if present != wanted:
            file.put((*keys, key), wanted)
