"""The settings, their defaults, and the environment's say. config.py reads and writes the files."""

import os
from contextlib import suppress


class Settings:
    """Each is overridden by HIVEMIND_<NAME>. docs/reference/settings.md explains them."""

    enabled: str = "auto"
    remote: str = "origin"
    sync: str = "auto"
    preapprove_tools: bool = True
    claim_stop: bool = True
    task_reminder: bool = True
    stale_edit_stop: bool = True
    turn_end_check: bool = True
    presence: bool = True
    footprint: bool = True
    detection: bool = True
    base: str = ""
    repository: str = ""
    area: str = ""
    wakes_per_hour: int = 20
    wake_for_questions: bool = False
    collision_warnings: bool = True
    conflict_stop: bool = True
    extractor_backend: str = "auto"
    extractor_model: str = ""
    extractor_daily_cap: int = 200
    auto_tidy: bool = True

    def __init__(self, from_files: dict[str, object]) -> None:
        """A bad value in the environment is skipped here, and reported by the commands."""
        vars(self).update(from_files)
        for name in NAMES:
            if raw := os.environ.get(variable(name)):
                with suppress(ValueError):
                    setattr(self, name, parse(name, raw))

    @property
    def disabled(self) -> bool:
        return self.enabled == "false"


NAMES = [name for name, default in vars(Settings).items() if name[0] != "_" and isinstance(default, str | int)]

_CHOICES = {
    "enabled": ("auto", "true", "false"),
    "sync": ("auto", "manual"),
    "extractor_backend": ("auto", "claude", "codex", "anthropic", "none"),
}

_SWITCHES = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)


def variable(name: str) -> str:
    return f"HIVEMIND_{name.upper()}"


def parse(name: str, raw: object) -> str | int:
    """The value as the setting's type. The ValueError says what was expected."""
    default, text = getattr(Settings, name), str(raw).strip()
    word = text.lower()
    if name in _CHOICES:
        word = str(_SWITCHES[word]).lower() if name == "enabled" and word in _SWITCHES else word
        if word not in _CHOICES[name]:
            raise ValueError(f"one of {', '.join(_CHOICES[name])}")
        return word
    if isinstance(default, bool):
        if word not in _SWITCHES:
            raise ValueError("true or false")
        return _SWITCHES[word]
    if isinstance(default, int):
        if not (text.isascii() and text.isdigit() and len(text) < 10):
            raise ValueError("a whole number")
        return int(text)
    if not isinstance(raw, str) or not text.isprintable() or text.startswith("-") or (default and not text):
        raise ValueError("a name")
    return text


def global_file() -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return f"{base}/hivemind/config.toml"
