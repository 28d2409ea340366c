import subprocess

import pytest

from hivemind_helper.daemon import loop
from hivemind_helper.plan import editing
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import wait_for
from tests.team import git, sync

pytestmark = pytest.mark.slow


LEAK = "zebracrossing"


def traces(member):
    """Files and git objects, reachable or not, that still hold the leak."""
    files = [path.name for path in member.home.rglob("*") if path.is_file() and LEAK.encode() in path.read_bytes()]
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(command, cwd=member.home / "store.git", capture_output=True, check=True).stdout
    return files + ["store.git"] * (LEAK.encode() in objects)


def test_every_clone_forgets_and_each_author_rewrites_its_ref(alice, bob, team):
    carol = team.join("Carol")
    alice.add("task", "keep", "Keep me")
    alice.add("contract", "door", f"the code is {LEAK}", paths=[LEAK])
    sync(alice, bob, carol)
    carol.agent().start()
    bob.add("contract", "door", f"still {LEAK}", breaking=True)
    bob.write(editing.retire, "door", f"{LEAK} leaked")
    sync(bob, alice, carol)
    assert all(map(traces, (alice, bob, carol)))

    said = alice.run("purge", "door", "--yes").stdout
    assert "Out of reach" in said and "rotate" in said
    sync(alice, bob, carol)
    assert [traces(member) for member in (alice, bob, carol)] == [[], [], []]
    assert LEAK not in git(team.origin, "log", "--all", "--patch")

    bob.add("contract", "door", "ask at the desk")
    sync(bob, alice, carol)
    dave = team.join("Dave")
    dave.sync()
    assert dave.entries() == carol.entries() == alice.entries()
    assert [(e.text, e.conflicts) for e in dave.entries().values()] == [("Keep me", []), ("ask at the desk", [])]
    assert len(team.refs()) == 2


def test_a_purge_holds_through_a_rebuild_while_the_author_is_away(alice, bob):
    note = alice.write(editing.add_note, LEAK).entry.key
    sync(alice, bob)
    bob.run("purge", note, "--yes")
    (bob.home / "index.db").unlink()
    assert LEAK not in bob.run("show", note, "--json").stdout + bob.run("notes").stdout + bob.agent().start()
    assert traces(bob) == ["store.git"]
    assert "purged" in bob.run("undo", note, code=1).stderr


@pytest.mark.parametrize("public", [False, True])
def test_the_log_of_an_author_who_is_away_is_blanked_at_once_and_loses_nothing(alice, bob, team, public):
    alice.add("decision", "door", LEAK)
    alice.add("task", "held", "Her work")
    alice.hive().claim("held")
    sync(alice, bob)
    alice.add("decision", "offline", "Written while away")
    with GitHttp(team.origin) as server:
        bob.git("remote", "set-url", "origin", server.url if public else team.origin)
        assert "keeps the texts" not in bob.run("purge", "door", "--yes", HIVEMIND_SYNC="auto").stderr
        assert LEAK not in git(team.origin, "log", "--all", "--patch") and traces(bob) == []
        loop.stop(bob.clone)
    carol = team.join("Carol")
    carol.sync()
    assert carol.entries()["held"].owner == alice.name
    name = alice.name
    alice.run("daemon", "stop", HIVEMIND_SYNC="auto")  # Her first push knows nothing of the purge.
    assert LEAK not in git(team.origin, "log", "--all", "--patch")
    sync(alice, carol)
    assert carol.entries() == alice.entries() and "offline" in carol.entries() and alice.name == name
    assert LEAK not in git(team.origin, "log", "--all", "--patch")


def test_daemons_carry_a_purge_through_unasked(alice, bob, team, live):
    alice.run("add", "decision", "door", LEAK)
    wait_for(lambda: LEAK in bob.run("plan").stdout, "the leak to spread")
    bob.run("purge", "door", "--yes")
    wait_for(lambda: LEAK not in git(team.origin, "log", "--all", "--patch"), "the author's daemon to rewrite")

    def forgotten():
        try:
            return not traces(alice) + traces(bob)
        except (FileNotFoundError, subprocess.CalledProcessError):
            return False  # A daemon is at work on those files.

    wait_for(forgotten, "both to forget")


def test_a_clone_that_cannot_push_forgets_too(alice, bob):
    alice.add("decision", "door", LEAK)
    sync(alice, bob)
    bob.git("config", "remote.origin.receivepack", "false")
    bob.write(editing.add_note, "never sent")
    alice.run("purge", "door", "--yes")
    alice.sync()
    bob.run("sync", code=1)
    assert traces(bob) == []
