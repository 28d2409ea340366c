"""The part of a tie that stays in its author's clone until the code is pushed."""

import os
from collections.abc import Container
from typing import TypedDict, cast

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.plan.operation import AnyCode, Trace

_FOLDER = "unpushed"  # a file for each tie, so that a command and the daemon never write the same one
_UNWRITTEN_SECONDS = 600  # A file comes just before the write that it belongs to.


class Unpushed(TypedDict):
    base: str
    head: str
    traces: list[Trace]


def _path(clone: Clone, version: str) -> str:
    return clone.path(f"{_FOLDER}/{version}.json")


def completed(clone: Clone, version: str, code: AnyCode) -> AnyCode:
    """That version's code as this clone knows it."""
    kept = files.read_json(_path(clone, version))
    return cast(AnyCode, {**code, **kept}) if kept.keys() == Unpushed.__required_keys__ else code


def keep(clone: Clone, version: str, part: Unpushed | None) -> None:
    path = _path(clone, version)
    if part is None:
        files.remove(path)
    elif part != files.read_json(path):
        files.make_folder(os.path.dirname(path))
        files.write_json(path, part)


def forget_all_but(clone: Clone, versions: Container[str]) -> None:
    folder = clone.path(_FOLDER)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.removesuffix(".json") not in versions and files.age(f"{folder}/{name}") > _UNWRITTEN_SECONDS:
            files.remove(f"{folder}/{name}")


def stamp(clone: Clone) -> float:
    return files.modified(clone.path(_FOLDER))
