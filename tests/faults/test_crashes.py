import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter

import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing
from hivemind_helper.store import log
from tests.cases import THOROUGH
from tests.rigs.loopback import wait_for
from tests.team import git, sync

pytestmark = pytest.mark.slow


WRITES = 50 if THOROUGH else 12  # by each writer
# Acknowledges each write on its output, as the command does.
WRITER = """
import sys
from hivemind_helper.hive import Hive, find_clone
from hivemind_helper.errors import Refusal
from hivemind_helper.plan.editing import add_note
for text in sys.argv[1:]:
    Hive(find_clone(".")).write(lambda draft: add_note(draft, text))
    print(text, flush=True)
"""


def notes(member):
    return member.hive().store.read(lambda plan: plan.search("", notes=True))


@pytest.mark.timeout(900)
def test_eight_writers_lose_nothing_while_they_and_the_daemons_are_killed(team, live, tmp_path):
    members = [team.join(f"Writer{n}") for n in range(4)] * 2
    chance, running, lives = random.Random(7), {}, Counter()

    def acknowledged(writer):
        path = tmp_path / str(writer)
        return path.read_text(encoding="utf-8").split() if path.exists() else []

    def restart(writer):
        lives[writer] += 1
        texts = [f"w{writer}-{lives[writer]}-{n}" for n in range(WRITES - len(acknowledged(writer)))]
        with (tmp_path / str(writer)).open("a", encoding="utf-8") as output:
            running[writer] = subprocess.Popen(
                [sys.executable, "-c", WRITER, *texts], cwd=members[writer].path, stdout=output
            )

    def total():
        return sum(len(acknowledged(writer)) for writer in range(8))

    try:
        for writer in range(8):
            restart(writer)
        while (so_far := total()) < 8 * WRITES:
            wait_for(lambda: total() >= min(8 * WRITES, so_far + 10), "more writes", timeout=120)
            victim = chance.randrange(8)
            assert running[victim].poll() in (None, 0)
            running[victim].kill()
            running[victim].wait()
            restart(victim)
            if pid := chance.choice(members).daemon_pid:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        assert [writer.wait(60) for writer in running.values()] == [0] * 8
    finally:
        for writer in running.values():
            writer.kill()

    def settled():
        for member in members[:4]:
            member.hive().connection.keep_awake()
        seen = [notes(member) for member in members[:4]]
        return all(plan == seen[0] for plan in seen) and Counter(note.text for note in seen[0])

    texts = wait_for(settled, "the daemons to converge", timeout=180)
    assert set(texts.values()) == {1}
    assert {text for writer in range(8) for text in acknowledged(writer)} <= texts.keys()
    assert sum(lives.values()) > 8 + WRITES // 3


@pytest.mark.parametrize("skew_days", [365, -365])
def test_a_week_offline_with_a_wrong_clock(alice, bob, team, monkeypatch, skew_days):
    alice.add("contract", "id", "int")
    sync(alice, bob)
    team.origin.rename(away := team.origin.with_name("away"))
    now = time.time()
    with monkeypatch.context() as clock:
        for day in range(7):
            clock.setattr(time, "time", lambda day=day: now + (skew_days + day) * 86400)
            bob.write(editing.add_note, f"day {day}")
            bob.add("contract", "id", f"version {day}")
            with pytest.raises(Refusal, match="Cannot read the remote"):
                bob.sync()
    assert "Sync is offline" in bob.agent().start()
    away.rename(team.origin)
    sync(bob, alice)
    alice.add("contract", "id", "the last word")
    sync(alice, bob)
    assert (bob.entries()["id"].text, bob.entries()["id"].conflicts) == ("the last word", [])
    assert len(notes(alice)) == 7 and alice.entries() == bob.entries()


def test_a_remote_that_refuses_pushes_keeps_nothing_from_us_later(alice, bob, team):
    refuse = team.origin / "hooks/pre-receive"
    refuse.parent.mkdir(exist_ok=True)
    refuse.write_text("#!/bin/sh\nexit 1\n", encoding="utf-8")
    refuse.chmod(0o755)
    alice.add("task", "t", "T")
    assert "Cannot write to the remote" in alice.run("sync", code=1).stderr
    assert alice.json("status")["trouble"] == "read-only"
    refuse.unlink()
    sync(alice, bob)
    assert list(bob.entries()) == ["t"] and alice.json("status")["trouble"] is None


def test_leftover_git_locks_are_cleared(alice, bob):
    alice.add("task", "a", "A"), bob.add("task", "b", "B")
    sync(alice, bob)
    bob.add("task", "c", "C")
    bob.sync()
    store = alice.home / "store.git"
    for ref in (log.OWN, log.PEERS + bob.name, "packed-refs"):
        (store / f"{ref}.lock").touch()
    alice.run("add", "task", "d", "D")
    (store / f"{log.PEERS}{bob.name}.lock").touch()
    sync(alice, bob)
    assert sorted(alice.entries()) == sorted(bob.entries()) == list("abcd")
    assert git(store, "fsck", "--no-dangling") == ""
