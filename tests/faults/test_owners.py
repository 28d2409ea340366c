"""A clone that more than one user has run hivemind in."""

import errno
import os

import pytest

from hivemind_helper.clone import files
from hivemind_helper.store.failures import storage_refusal

OWNER = 4242


def test_what_root_writes_is_given_to_the_clones_owner(alice, bob, monkeypatch, tmp_path, home):
    """Changing an owner takes root, which the tests may not be, so the calls are recorded."""
    given, stat = set(), os.stat

    def owned(path, **options):
        found = stat(path, **options)
        uid = OWNER if path in (alice.clone.common_dir, str(home)) or found.st_ino in given else 0
        return os.stat_result((*found[:4], uid, *found[5:]), {"st_mtime": found.st_mtime})

    bob.add("goal", "g", "G")
    bob.sync()
    alice.home.mkdir()
    (alice.home / "link").symlink_to(tmp_path)
    (tmp_path / "outside").touch()
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "stat", owned)
    monkeypatch.setattr(os, "lstat", lambda path, **options: owned(path, follow_symlinks=False, **options))
    monkeypatch.setattr(os, "chown", lambda path, uid, gid, **options: given.add(stat(path, **options).st_ino))
    for act in (
        lambda: alice.run("sync"),
        alice.agent().start,
        lambda: alice.run("config", "set", "presence", "false"),
    ):
        act()
        assert {path.lstat().st_ino for path in (alice.home, *alice.home.rglob("*")) if path.name != "link"} <= given
    assert {path.lstat().st_ino for path in home.glob(".cache/*/*/*")} < given and stat(home / ".cache").st_ino in given
    assert given.isdisjoint(stat(path).st_ino for path in (tmp_path, tmp_path / "outside"))


@pytest.fixture
def locked_out(alice, monkeypatch):
    """We are another user than the one who made the files."""
    alice.add("goal", "g", "G")
    monkeypatch.setattr(os, "geteuid", lambda: OWNER)
    monkeypatch.setattr(os, "access", lambda path, _: "hivemind" not in str(path))
    return PermissionError(errno.EACCES, "Permission denied")


def test_the_message_names_the_owner_and_not_a_sandbox(alice, locked_out):
    message = str(storage_refusal(alice.clone, "write", locked_out))
    assert f"not to {OWNER}" in message and "chown -R" in message and "sandbox" not in message


def test_a_session_is_told_at_its_start(alice, locked_out, monkeypatch):
    def read_bytes(path, read=files.read_bytes):
        if path.startswith(alice.clone.home):
            raise locked_out
        return read(path)

    monkeypatch.setattr(files, "read_bytes", read_bytes)
    assert "chown -R" in alice.agent().reply("SessionStart")["systemMessage"]
    assert alice.agent().reply("PostToolUse") == {}
