"""This user's clones that have had a daemon or have shared anything, so that `uninstall` finds them."""

import os
import zlib
from contextlib import suppress

from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone, locate


def _folder() -> str:
    return os.path.expanduser("~/.cache/hivemind/clones")


def add(clone: Clone) -> None:
    path = f"{_folder()}/{zlib.crc32(os.fsencode(clone.common_dir)):08x}"
    record = {"folders": [clone.root, os.path.dirname(clone.common_dir)]}  # A worktree may be removed.
    with suppress(OSError):  # A home that cannot be written must not stop sync.
        if files.read_json(path) != record:
            os.makedirs(_folder(), mode=0o700, exist_ok=True)
            clones()
            files.write_json(path, record)


def clones(here: Clone | None = None) -> list[Clone]:
    """With `here`, which may have no record. The records of those that are gone are removed."""
    found = []
    for name in sorted(os.listdir(_folder())) if os.path.isdir(_folder()) else ():
        places = map(locate, files.read_json(f"{_folder()}/{name}").get("folders", ()))
        if clone := next((each for each in places if each and os.path.isdir(each.home)), None):
            found.append(clone)
        elif not name.endswith(".tmp"):
            files.remove(f"{_folder()}/{name}")
    found += [here] if here and os.path.isdir(here.home) else []
    return list({clone.home: clone for clone in found}.values())
