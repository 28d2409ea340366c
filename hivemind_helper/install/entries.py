"""Finding, adding and removing hivemind's hooks and server in an agent's files."""

from collections.abc import Collection, Iterable, Iterator

from hivemind_helper.agents.wiring import Json, Wiring
from hivemind_helper.errors import Refusal
from hivemind_helper.install import launcher
from hivemind_helper.install.config_file import OpenFile
from hivemind_helper.install.json_text import Keys
from hivemind_helper.install.user_files import shown

SERVER = "hivemind"


def handlers(file: OpenFile) -> Iterator[tuple[Keys, Json]]:
    """Every hook in the file. Its keys are "hooks", the event, a position and, inside a group, two more."""
    events = file.get("hooks")
    for event, items in events.items() if isinstance(events, dict) else ():
        for place, item in _objects(items):
            if "hooks" in item:
                yield from ((("hooks", event, place, "hooks", n), inner) for n, inner in _objects(item["hooks"]))
            else:
                yield ("hooks", event, place), item


def _objects(items: object) -> list[tuple[int, Json]]:
    return [(n, item) for n, item in enumerate(items) if isinstance(item, dict)] if isinstance(items, list) else []


def our_hooks(file: OpenFile) -> list[Keys]:
    return [keys for keys, handler in handlers(file) if launcher.is_started_by(handler)]


def sleepers(file: OpenFile) -> list[Keys]:
    return [keys for keys in our_hooks(file) if str(file.get(*keys, "command")).endswith(" sleep")]


def maybe_approved(file: OpenFile, agent: str, wiring: Wiring) -> list[Keys]:
    """Our hooks that work as they are, in an agent that would skip them silently after a change."""
    ours = our_hooks(file) if wiring.asks_approval else []
    return [keys for keys in ours if launcher.works_here(file.get(*keys, "command"), agent)]


def enabled_plugin(plugins: object) -> str | None:
    """The id of hivemind's plugin, from whichever marketplace, if this table turns it on."""
    ids = [name for name, enabled in plugins.items() if enabled] if isinstance(plugins, dict) else []
    return next((name for name in ids if name.startswith("hivemind@")), None)


def add_hooks(file: OpenFile, wiring: Wiring, events: Iterable[str], approved: Collection[Keys] = ()) -> None:
    """New hooks go last and old ones are changed in place: an agent may tie its approval to the position.

    It ties it to the command and the timeout too, so `approved` hooks keep theirs.
    """
    wanted = {event: wiring.hooks[event] for event in events}
    file.require(("hooks",), dict)
    for key, value in wiring.required.items():
        if key not in file.value:
            file.original.added_keys.append(key)
            file.original.hook_count = len(list(handlers(file))) - len(our_hooks(file))
            file.put((key,), value)
    for event, item in wanted.items():
        found = [keys for keys in our_hooks(file) if keys[1] == event and keys not in sleepers(file)]
        _put_hook(file, event, item, found, approved)
    if wiring.sleeper and sleepers(file):
        _put_hook(file, "Stop", wiring.sleeper, sleepers(file), ())
    elif wiring.sleeper:
        group = next(keys for keys in our_hooks(file) if keys[1] == "Stop")[:-1]
        file.put((*group, len(file.get(*group))), wiring.sleeper)
    _drop_hooks(file, [keys for keys in our_hooks(file) if keys[1] not in wanted])
    if file.has_bom and not file.spec.allows_bom:
        file.has_bom, file.original.dropped_bom = False, True


def _put_hook(file: OpenFile, event: str, item: Json, found: list[Keys], approved: Collection[Keys]) -> None:
    file.require(("hooks", event), list)
    if not found:
        file.put(("hooks", event, len(file.get("hooks", event) or ())), item)
        return
    handler, kept = item["hooks"][0] if "hooks" in item else item, ("command", "timeout")
    _update(file, found[0], {k: v for k, v in handler.items() if k not in kept or found[0] not in approved})
    if "hooks" in item and _is_alone_in_group(file, found[0]):
        _update(file, found[0][:3], {key: value for key, value in item.items() if key != "hooks"})
    _drop_hooks(file, found[1:])


def remove_hooks(file: OpenFile) -> bool:
    """Whether that moved any of the user's hooks to another position."""
    ours = our_hooks(file)
    theirs = [keys for keys, _ in handlers(file) if keys not in ours]
    _drop_hooks(file, ours)
    # Hooks that the user has added since rely on what we did to make the file load.
    if len(theirs) <= file.original.hook_count:
        for key in file.value.keys() & file.original.added_keys:
            file.drop((key,))
    file.has_bom |= file.original.dropped_bom
    return theirs != [keys for keys, _ in handlers(file)]


def _drop_hooks(file: OpenFile, hooks: list[Keys]) -> None:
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
