import sqlite3
import subprocess
from hashlib import sha1
from itertools import count, islice
from pathlib import Path

import pytest

from hivemind_helper.clone import files, process
from hivemind_helper.clone.git import not_ignored, user_config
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


def test_a_claim_uses_sh_only_for_the_network(alice, git_calls):
    alice.add("task", "db", "Schema")
    alice.sync()
    git_calls.clear()
    alice.hive().claim("db")
    assert sorted(argv[1] for argv, through_sh in git_calls if through_sh) == ["fetch", "push"]


def test_a_command_starts_few_git_processes_for_the_store(alice, bob, monkeypatch):
    def started_by(*command):
        started.clear()
        alice.run(*command)
        return sorted(started)

    def popen(argv, *, env=None, start=subprocess.Popen, **options):
        if env and env.get("GIT_DIR", "").endswith("store.git"):
            started.append(argv[1])
        return start(argv, env=env, **options)

    started = []
    alice.add("task", "db", "Schema"), bob.add("task", "ui", "Pages")
    sync(alice, bob)
    monkeypatch.setattr(subprocess, "Popen", popen)
    assert started_by("sync") == ["cat-file", "fetch"]
    assert started_by("note", "Hello") == ["cat-file", "fast-import"]
    assert started_by("sync") == ["cat-file", "fetch", "merge-base", "push", "update-ref"]
    assert started_by("plan") == []


def test_refs_are_listed_as_git_lists_them(alice, bob):
    bob.add("task", "db", "Schema")
    sync(bob, alice)
    repository = alice.hive().store.repository
    alice.add("task", "ui", "Pages")
    repository.run("pack-refs", "--all")
    alice.add("task", "api", "Routes")
    Path(repository.path, "refs/own/log.lock").write_text("1" * 40, encoding="utf-8")
    Path(repository.path, "refs/own/emptied").touch()
    listing = repository.run("for-each-ref", "--format=%(refname) %(objectname)").decode()
    assert [*repository.refs().items()] == [tuple(line.split()) for line in listing.splitlines()]


@pytest.mark.parametrize("where", ["the clone", "the home", "an included file", "the environment"])
def test_gits_settings_are_remembered_only_until_they_change(alice, home, git_calls, monkeypatch, where):
    file = {"the clone": alice.path / ".git/config", "the home": home / ".gitconfig"}.get(where, home / "included")
    if where == "an included file":
        alice.git("config", "include.path", file)
    for _ in range(3):
        assert "some.key" not in dict(user_config(alice.clone))
    assert len(git_calls) <= 2 or where == "an included file"
    if where == "the environment":
        monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'some.key'='new'")
    else:
        alice.git("config", "--file", file, "some.key", "new")
    assert dict(user_config(alice.clone))["some.key"] == "new"


def test_the_store_is_packed_when_it_has_many_loose_objects(alice):
    alice.add("task", "db", "Schema")
    repository = alice.hive().store.repository
    texts = (b"%d" % number for number in count())
    sampled = (text for text in texts if sha1(b"blob %d\0%s" % (len(text), text)).hexdigest().startswith("17"))
    for text in islice(sampled, 8):
        repository.run("hash-object", "-w", "--stdin", stdin=text)
    alice.sync()
    assert [*Path(repository.path).glob("objects/pack/*.pack")]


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


@pytest.mark.slow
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


def test_a_rule_may_read_though_a_fetch_has_just_put_the_derived_files_behind(alice):
    alice.add("task", "one", "One")
    hive = alice.hive()

    def rule(_):
        (alice.home / "pulse.json").unlink()
        return hive.store.read(lambda plan: plan.get("task", "one"))

    assert hive.store.write(hive.author, rule)[1].text == "One"
