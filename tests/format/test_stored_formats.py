"""Every release must open these folders, whole. Add one for a new format, and never edit an old one."""

import json
import shutil
from pathlib import Path

import pytest

from tests.team import git, plant

FORMATS = sorted(Path(__file__).parent.glob("v*"))


def plant_refs(folder, repository):
    for ref in {path.parent for path in (folder / "refs").rglob("*") if path.is_file()}:
        files = {path.name: path.read_text(encoding="utf-8") for path in ref.iterdir()}
        plant(repository, str(ref.relative_to(folder)), files)


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_remote_and_a_clone_with_an_unsent_write_open_whole(stored, team, alice):
    expected = json.loads((stored / "expected.json").read_text(encoding="utf-8"))
    identity = json.loads((stored / "clone/member.json").read_text(encoding="utf-8"))
    plant_refs(stored / "remote", team.origin)
    git(team.folder, "init", "--quiet", "--bare", alice.home / "store.git")
    plant_refs(stored / "clone", alice.home / "store.git")
    shutil.copy(stored / "clone/config.toml", alice.home)
    (alice.home / "member.json").write_text(json.dumps({**identity, "inode": alice.home.stat().st_ino}), "utf-8")

    syncer = alice.hive().syncer(timeout=60)
    with syncer.locked(patience=0):
        syncer.pull()

    for name, found in (("entries", alice.json("plan", "--all")), ("notes", alice.json("notes"))):
        assert len(found[name]) == len(expected[name]) > 0
        for entry, wanted in zip(found[name], expected[name], strict=True):
            assert entry.items() >= wanted.items()
    status = alice.json("status")
    assert (status["member"], status["unsent"], status["skipped"]) == (identity["member"], 1, 0)
    assert alice.json("show", "User.id")["receipts"] == {"bob": "adapted"}
    assert alice.run("config", "get", "claim_stop").stdout == "false\n"
    alice.run("sync")
    assert alice.json("status")["unsent"] == 0
