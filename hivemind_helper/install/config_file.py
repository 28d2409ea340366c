"""One of an agent's configuration files, edited in memory."""

import json
import re
import tomllib
from abc import ABC, abstractmethod
from typing import Any

from pydantic import BaseModel

from hivemind_helper.agents.wiring import ConfigFile, Json
from hivemind_helper.clone import toml_text
from hivemind_helper.errors import Refusal
from hivemind_helper.install import user_files
from hivemind_helper.install.json_text import JsonText, Keys, is_blank
from hivemind_helper.install.user_files import FileRewrite, shown

_BOM = "\ufeff"
_SCRIPT_OPENING = "/* Written by `hivemind install`, and removed by `hivemind uninstall`. */ const wiring = "


class Original(BaseModel):
    """A file before hivemind touched it. The defaults serve for a file that has no record."""

    missing: bool = False
    blank: str | None = None  # its text, if that held no JSON
    dropped_bom: bool = False
    empty: dict[str, str] = {}  # the objects and lists that were empty, by their keys, with the text inside them
    added_keys: list[str] = []  # of `Wiring.required`
    hook_count: int = 0  # of the user's own hooks, when those keys were added


class OpenFile(ABC):
    """`original` is what the file was like before the first install. Edits add to it."""

    def __init__(self, spec: ConfigFile, original: Original | None) -> None:
        self.spec, self.path = spec, user_files.located(spec.path)
        self._before = user_files.read(self.path)
        self.original = original.model_copy(deep=True) if original else Original()
        self.original.missing |= self._before is None
        try:
            text = (self._before or b"").decode()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self._refusal(f", line {line}, is not UTF-8", "Save it as UTF-8") from None
        self.has_bom = text.startswith(_BOM)
        self._parse(text.removeprefix(_BOM))

    @abstractmethod
    def _parse(self, text: str) -> None: ...

    @property
    @abstractmethod
    def value(self) -> Json: ...

    @abstractmethod
    def _text(self) -> str: ...

    @abstractmethod
    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, creating what leads to it."""

    def append(self, keys: Keys, item: Any) -> None:
        self.put((*keys, len(self.get(*keys) or ())), item)

    @abstractmethod
    def drop(self, keys: Keys) -> None:
        """Remove a value, and whatever was there only to hold it."""

    def _line(self, keys: Keys) -> str:
        """Where the value stands, for an error."""
        return ""

    def _refusal(self, problem: str, fix: str) -> Refusal:
        return Refusal(f"{shown(self.path)}{problem}.", f"It was left as it is. {fix}, then repeat this.")

    def get(self, *keys: str | int) -> Any:
        """None where there is nothing."""
        value: Any = self.value
        for key in keys:
            if isinstance(value, list) and isinstance(key, int):
                value = value[key] if key < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def require(self, keys: Keys, kind: type) -> None:
        """That what is at `keys`, if anything, can take our entry."""
        if keys[-1] in (self.get(*keys[:-1]) or ()) and not isinstance(self.get(*keys), kind):
            what = f"`{_dotted(keys)}` is not {'a list' if kind is list else 'an object'}"
            raise self._refusal(f"{self._line(keys)}: {what}", "Correct it")

    def rewrite(self) -> FileRewrite:
        text = self._text()
        gone = self.original.missing and not text.strip()
        return FileRewrite(self.path, self._before, None if gone else (_BOM + text if self.has_bom else text).encode())


class JsonFile(OpenFile):
    def _parse(self, text: str) -> None:
        if is_blank(text) if self.spec.allows_comments else not text.strip():
            self.original.blank = text
            text = _empty_object_after(text)
        try:
            self._json = JsonText(text, self.spec.allows_comments)
        except json.JSONDecodeError as error:
            problem = f", line {error.lineno}, is not valid JSON: {error.msg.removesuffix(' at').lower()}"
            strict = "" if self.spec.allows_comments else " (the agent takes no comments or trailing commas there)"
            raise self._refusal(problem, f"Correct that line{strict}") from None
        except (RecursionError, ValueError):
            raise self._refusal(" holds a value that is too deep or too long to read", "Remove it") from None
        if not isinstance(self._json.value, dict):
            raise self._refusal(f"{self._line(())}: the file is not a JSON object", "Correct it")

    @property
    def value(self) -> Json:
        value: Json = self._json.value
        return value

    def _line(self, keys: Keys) -> str:
        return f", line {self._json.line_of(keys)}"

    def _text(self) -> str:
        blank = self.original.blank
        if blank is not None and self._json.text.split() == _empty_object_after(blank).split():
            return blank
        return self._json.text

    def put(self, keys: Keys, value: Any) -> None:
        parent, last = keys[:-1], keys[-1]
        container = self.get(*parent)
        if container is None:
            self.put(parent, [value] if isinstance(last, int) else {last: value})
        elif last in (range(len(container)) if isinstance(container, list) else container):
            self._json.replace(keys, value)
        else:
            if not container:
                self.original.empty.setdefault(json.dumps(parent), self._json.interior(parent))
            self._json.add(parent, last if isinstance(last, str) else None, value)

    def drop(self, keys: Keys) -> None:
        self._json.remove(keys)
        parent = keys[:-1]
        if self.get(*parent):
            return
        inside, before = self._json.interior(parent), self.original.empty.get(json.dumps(parent))
        if before is None and parent and not inside.strip():
            self.drop(parent)
        elif inside.split() == (before or "").split():
            self._json.set_interior(parent, before or "")


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _empty_object_after(blank: str) -> str:
    """`blank` has only white space and comments."""
    newline = "\r\n" if "\r\n" in blank else "\n"
    return f"{blank.rstrip()}{newline}{{}}{newline}".lstrip()


class ScriptFile(JsonFile):
    """A file of our own, for an agent that loads code: our entries as JSON, then the script that acts on them."""

    def _parse(self, text: str) -> None:
        if text.strip() and not text.startswith(_SCRIPT_OPENING):
            raise self._refusal(" was not written by `hivemind install`", "Rename or remove it")
        self.original.missing = True
        entries = re.match(r".*?^\}", text.removeprefix(_SCRIPT_OPENING).replace("\r", ""), re.DOTALL | re.MULTILINE)
        super()._parse(entries[0] if entries else "")

    def _text(self) -> str:
        return f"{_SCRIPT_OPENING}{json.dumps(self.value, indent=2)}\n\n{self.spec.script}" if self.value else ""


class TomlFile(OpenFile):
    def _parse(self, text: str) -> None:
        try:
            self._toml, self._value = text, tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            problem = str(error).replace("end of document", f"line {len(text.splitlines())}")
            raise self._refusal(f" is not valid TOML: {problem}", "Correct that line") from None

    @property
    def value(self) -> Json:
        return self._value

    def _text(self) -> str:
        return self._toml

    def put(self, keys: Keys, value: Any) -> None:
        try:
            self._parse(toml_text.with_value(self._toml, [*map(str, keys)], value))
        except toml_text.CannotEdit:
            raise self._refusal(
                f": `{keys[0]}` cannot be edited safely", f"Write it as [{keys[0]}.NAME] tables"
            ) from None

    def drop(self, keys: Keys) -> None:
        try:
            self._parse(toml_text.without(self._toml, [*map(str, keys)]))
        except toml_text.CannotEdit:
            raise self._refusal(f": `{keys[0]}` cannot be edited safely", f"Delete {_dotted(keys)} by hand") from None


def open_file(spec: ConfigFile, original: Original | None = None) -> OpenFile:
    kind = ScriptFile if spec.script else TomlFile if spec.path.endswith(".toml") else JsonFile
    return kind(spec, original)
