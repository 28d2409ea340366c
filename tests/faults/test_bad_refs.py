"""Whatever a teammate's ref holds, it costs only that ref's bad operations."""

import json
import subprocess
import sys

import pytest

from tests.team import git, plant, sync

pytestmark = pytest.mark.slow


HEADER = '{"format": 1, "generation": 0, "count": 1}'


def line(key, number=1, **changes):
    ids = {"id": f"{number:08x}", "batch": f"{number:08x}", "parents": []}
    fields = {
        "v": 1,
        "at": 1.0,
        "by": "eve-000000",
        "source": "agent",
        "kind": "task",
        "key": key,
        "set": {"text": key},
    }
    return json.dumps({**ids, **fields, **changes})


def skipped(member):
    return {row.reason: row.operations for row in member.hive().store.read(lambda plan: plan.skipped())}


def test_bad_lines_are_skipped_and_counted_and_good_ones_kept(alice, team):
    cycle = [line("loop", 2, parents=["00000003"]), line("loop", 3, parents=["00000002"])]
    lines = ["garbage", "[" * 50_000, line("new", v=2), line("big", quote="x" * 200_000), *cycle, line("good", extra=1)]
    plant(team.origin, "refs/hivemind/eve-000000", {"log.json": HEADER, "000000.jsonl": "\n".join(lines)})
    alice.run("sync")
    assert list(alice.entries()) == ["good"]
    assert skipped(alice) == {"unreadable": 2, "newer format": 1, "oversized": 1, "cycle of parents": 2}
    assert "6 operations skipped" in alice.run("status").stdout


@pytest.mark.parametrize("namespace", ["hivemind", "hivemind-claims", "hivemind-live"])
def test_refs_that_are_no_logs_stop_nothing(alice, bob, team, namespace):
    git(team.origin, "update-ref", f"refs/{namespace}/blob", git(team.origin, "hash-object", "-w", "HEAD"))
    git(team.origin, "update-ref", f"refs/{namespace}/nested/code-000000", "main")
    git(team.origin, "update-ref", f"refs/{namespace}/code-000000", "main")
    plant(team.origin, f"refs/{namespace}/future-000000", {"log.json": '{"format": 2}', "presence.json": "[" * 9999})
    alice.add("task", "t", "T")
    sync(alice, bob)
    bob.run("claim", "t")
    sync(bob, alice)
    assert alice.entries()["t"].owner == bob.name
    assert "`t`" in alice.agent().start() and alice.run("status").stdout
    assert namespace == "hivemind-live" or skipped(alice)["newer format"] == 1


def test_a_huge_file_is_never_loaded(alice, team):
    files = {"log.json": HEADER, "000000.jsonl": "x" * 90_000_000, "000001.jsonl": "\n" * 900_000}
    plant(team.origin, "refs/hivemind/eve-000000", {**files, "000002.jsonl": line("good")})
    script = (
        "from resource import RUSAGE_SELF, getrusage; from hivemind_helper.hive import Hive, find_clone;"
        "Hive(find_clone('.')).sync(); print(getrusage(RUSAGE_SELF).ru_maxrss)"
    )
    wrapper = ["sh", "-c", '"$@"; true', "sh", sys.executable, "-c", script]  # or it inherits this process's peak
    peak = int(subprocess.run(wrapper, cwd=alice.path, capture_output=True, check=True).stdout.split()[-1])
    assert peak * (1 if sys.platform == "darwin" else 1024) < 90_000_000
    assert (list(alice.entries()), skipped(alice)) == (["good"], {"oversized segment": 2})


def test_rubbish_put_on_a_members_ref_is_replaced_by_its_owner(alice, bob, team):
    alice.add("task", "t", "T")
    sync(alice, bob)
    name = alice.name
    git(team.origin, "update-ref", f"refs/hivemind/{name}", "main")
    bob.sync()
    (bob.home / "index.db").unlink()
    assert list(bob.entries()) == ["t"]
    alice.add("task", "u", "U")
    sync(alice, bob)
    assert (list(bob.entries()), alice.name, skipped(bob)) == (["t", "u"], name, {})
