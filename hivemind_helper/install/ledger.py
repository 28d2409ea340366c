"""What `install` found, so that `uninstall` can leave things exactly so."""

import json
import os
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hivemind_helper.install import launcher, user_files


class Original(BaseModel):
    """A file before hivemind touched it. The defaults serve for a file that has no record."""

    missing: bool = False
    blank: str | None = None  # its text, if that held no JSON
    dropped_bom: bool = False
    empty: dict[str, str] = {}  # the objects and lists that were empty, by their keys, with the text inside them
    added_keys: list[str] = []
    hook_count: int = 0


class Place(BaseModel):
    """Where an agent was wired. CODEX_HOME and the like may differ by the time of `uninstall`."""

    agent: str
    hooks_file: str
    server_file: str


class Ledger(BaseModel):
    places: list[Place] = []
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
        self.note_folders_for(path())
        self.home = str(Path.home())
        before, after = user_files.read(path()), json.dumps(self.model_dump(), indent=2).encode()
        if before != after:
            user_files.apply(user_files.Change(path(), before, after))


def path() -> Path:
    return launcher.path().with_name("installed.json")


def load() -> Ledger:
    """Without a readable ledger, our entries are still known by the launcher's path."""
    try:
        text = (user_files.read(path()) or b"{}").decode()
        # In a copied or renamed home, the record is about this home's files, and must not lead to the other's.
        if home := Ledger.model_validate(json.loads(text)).home:
            then, now = (json.dumps(os.path.join(folder, "")).removesuffix('"') for folder in (home, Path.home()))
            text = text.replace(then, now)
        return Ledger.model_validate(json.loads(text))
    except (ValidationError, ValueError):
        return Ledger()
