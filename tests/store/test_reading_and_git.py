import sqlite3
from pathlib import Path

import pytest

from hivemind_helper.clone import files, process
from hivemind_helper.clone.git import not_ignored
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.plan import editing
from hivemind_helper.plan.operation import encode
from hivemind_helper.store import log
from tests.team import sync


@pytest.fixture
def git_calls(monkeypatch):
    """Each call as (its words, whether it went through `sh`)."""
    calls, run = [], process.run

    def watched(argv, **options):
        calls.append((argv, options["may_hang"]))
        return run(argv, **options)

    monkeypatch.setattr(process, "run", watched)
    return calls


def keys(store):
    return store.read(lambda plan: [entry.key for entry in plan.open_entries()])


def test_a_read_runs_no_git_waits_for_no_lock_and_changes_no_file(alice, bob, git_calls):
    bob.add("task", "db", "Schema")
    sync(bob, alice)
    store = alice.hive().store

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in [alice.home, *alice.home.rglob("*")]}

    with files.locked(alice.clone.path("write.lock"), patience=0):
        before = snapshot()
        git_calls.clear()
        assert keys(store) == ["db"]
        assert (git_calls, snapshot()) == ([], before)


def test_a_read_sees_a_write_whose_writer_died_before_it_could_index_it(alice):
    alice.add("task", "db", "Schema")
    hive = alice.hive()
    draft, _ = hive.store.draft(hive.author, lambda draft: editing.add(draft, editing.Addition("task", "ui", "Pages")))
    log.append(hive.store.repository, [encode(draft.written[0]).encode()], hive.store.committer)
    assert keys(alice.hive().store) == ["db", "ui"]


def test_a_claim_lists_the_refs_only_when_they_moved_and_uses_sh_only_for_the_network(alice, git_calls):
    alice.add("task", "db", "Schema")
    alice.sync()
    git_calls.clear()
    alice.hive().claim("db")
    assert sum("for-each-ref" in argv for argv, _ in git_calls) <= 3
    assert sorted(argv[1] for argv, through_sh in git_calls if through_sh) == ["fetch", "push"]


def test_ignored_files_are_held_back_and_a_submodule_does_not_fail_the_rest(alice):
    (alice.path / ".gitignore").write_text("*.env\n!example.env\n", encoding="utf-8")
    alice.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "../origin.git", "vendor")
    asked = ["vendor/a.py", "a.py", "prod.env", "example.env", ":odd name*.py"]
    assert not_ignored(alice.clone, asked) == ["a.py", "example.env", ":odd name*.py"]
    assert not_ignored(alice.clone, ["a.py"]) == ["a.py"]


def test_when_git_fails_every_file_counts_as_ignored(alice):
    Path(alice.clone.git_dir, "index").write_bytes(b"damaged")
    assert not_ignored(alice.clone, ["a.py"]) == []


def test_git_is_told_to_flush_the_store_whatever_the_user_prefers(alice):
    alice.add("task", "db", "Schema")
    preferred = [("core.fsync", "none"), ("core.fsyncMethod", "writeout-only")]
    repository = alice.hive().store.repository
    in_force = [repository.run("config", "--get", key, config=preferred) for key, _ in preferred]
    assert in_force == [b"committed,reference\n", b"fsync\n"]


def test_a_sync_round_does_no_more_work_for_more_finished_tasks(alice, bob, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(1), 10)
        return db

    def steps_after_finishing(numbers):
        done = {"text": "Finished", "status": "done"}
        bob.hive().write(lambda draft: [draft.put(("task", f"t{number}"), done) for number in numbers])
        sync(bob, alice)
        bob.add("decision", f"d{numbers.stop}", "News")
        sync(bob)
        steps.clear()
        sync(alice)
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    few = steps_after_finishing(range(200))
    assert 0 < steps_after_finishing(range(200, 2000)) < 1.2 * few


def test_a_process_that_was_busy_while_a_setting_changed_does_not_put_the_old_value_back(alice):
    alice.add("task", "db", "Schema")
    busy = alice.hive().store
    alice.run("config", "set", "claim_stop", "false")
    busy.refresh()
    assert not read_pulse(alice.clone).settings.claim_stop
