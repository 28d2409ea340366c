"""The settings files: this clone's, and the user's for all clones. A committed file is never read."""

import os
import tomllib
from typing import NamedTuple

from hivemind_helper.clone import files, settings, toml_text
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.ownership import barred_from
from hivemind_helper.clone.pulse import CONFIG
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.inputs import decoded


class SettingsFiles(NamedTuple):
    values: dict[str, object]  # the clone's over the user's
    warnings: list[str]  # of unknown names: a misspelt switch would otherwise seem to be off

    def with_environment(self) -> settings.Settings:
        for name in settings.NAMES:
            if raw := os.environ.get(settings.variable(name)):
                _checked(name, raw, settings.variable(name))
        return settings.Settings(self.values)


def read(clone: Clone | None) -> SettingsFiles:
    """The only reading of these files. Hooks take its values from the pulse."""
    found = SettingsFiles({}, [])
    for path in (settings.global_file(), *([clone.path(CONFIG)] if clone else [])):
        for name, raw in read_file(path).items():
            if name in settings.NAMES:
                found.values[name] = _checked(name, raw, path)
            else:
                found.warnings.append(f"{path} has an unknown setting {name!r}, which does nothing.")
    return found


def load(clone: Clone | None) -> settings.Settings:
    return read(clone).with_environment()


def read_file(path: str) -> dict[str, object]:
    try:
        return tomllib.loads(_decoded(path))
    except tomllib.TOMLDecodeError as error:
        raise Refusal(f"{path} is not valid TOML: {error}.", "Correct that line, or delete the file.") from None


def _decoded(path: str) -> str:
    try:
        return decoded(files.read_bytes(path), path)
    except PermissionError as error:
        cause, fix = barred_from(os.path.dirname(path)) or (f"{path}: {error.strerror}", "Make it readable.")
        raise Refusal(f"Cannot read the settings: {cause}.", fix) from None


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
    """Set one value, or with None remove it. The rest of the file stays as it is."""
    if isinstance(read_file(path).get(name), dict):
        raise Refusal(f"`{name}` is a table in {path}.", "Remove it there; each setting is one line.")
    value = None if raw is None else _checked(name, raw, "your command")
    if name == "enabled":
        value = {"true": True, "false": False}.get(str(value), value)
    text = f"{_decoded(path).rstrip()}\n".lstrip()
    try:
        text = toml_text.without(text, [name]) if value is None else toml_text.with_value(text, [name], value)
    except toml_text.CannotEdit:
        raise Refusal(f"`{name}` cannot be edited safely in {path}.", "Change it there by hand.") from None
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    files.replace(os.path.realpath(path), text.encode())
