"""The settings files: this clone's, and the user's for all clones. A committed file is never read."""

import os
import tomllib

from hivemind_helper.errors import Refusal
from hivemind_helper.local import files, settings
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.pulse import CONFIG
from hivemind_helper.plan.inputs import decoded


def from_files(clone: Clone | None) -> dict[str, object]:
    """The clone's values over the user's. Unknown names are left for the releases that know them."""
    values: dict[str, object] = {}
    for path in _paths(clone):
        stored = read_file(path)
        values |= {name: _checked(name, stored[name], path) for name in settings.NAMES if name in stored}
    return values


def unknown_names(clone: Clone | None) -> list[str]:
    """A warning for each: a misspelt switch would otherwise seem to be off."""
    found = [(path, name) for path in _paths(clone) for name in read_file(path) if name not in settings.NAMES]
    return [f"{path} has an unknown setting {name!r}, which does nothing." for path, name in found]


def _paths(clone: Clone | None) -> list[str]:
    return [settings.global_file(), *([clone.path(CONFIG)] if clone else [])]


def load(clone: Clone | None) -> settings.Settings:
    for name in settings.NAMES:
        if raw := os.environ.get(settings.variable(name)):
            _checked(name, raw, settings.variable(name))
    return settings.Settings(from_files(clone))


def read_file(path: str) -> dict[str, object]:
    try:
        return tomllib.loads(_decoded(path))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{path} is not valid TOML: {error}.", "Correct that line, or delete the file.") from None


def _decoded(path: str) -> str:
    return decoded(files.read_bytes(path), path)


def check_name(name: str) -> str:
    known = name.strip().lower().replace("-", "_")
    if known not in settings.NAMES:
        raise Refusal(f"There is no setting `{name}`.", f"The settings are {', '.join(settings.NAMES)}.")
    return known


def _checked(name: str, raw: object, where: str) -> str | int:
    try:
        return settings.parse(name, raw)
    except ValueError as error:
        raise Refusal(f"`{name}` must be {error}, not {str(raw)[:40]!r}.", f"Correct it in {where}.") from None


def store(path: str, name: str, raw: str | None) -> None:
    """Set one value, or with None remove it, keeping the file's comments."""
    import tomlkit

    read_file(path)
    document = tomlkit.parse(_decoded(path))
    if raw is None:
        document.pop(name, None)
    else:
        value = _checked(name, raw, "your command")
        document[name] = {"true": True, "false": False}.get(str(value), value) if name == "enabled" else value
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    files.replace(os.path.realpath(path), tomlkit.dumps(document).encode())
