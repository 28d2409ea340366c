import os
import random
import shutil
import subprocess

import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from tests.cases import crossed
from tests.rigs.loopback import wait_for
from tests.team import HIVEMIND, git, sync

pytestmark = pytest.mark.slow


DERIVED = ["index.db", "state.json", "pulse.json", "health.json", "peers.json", "presence.json"]
DAMAGE = {
    "deleted": None,
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "garbled": lambda data: random.Random(1).randbytes(len(data)),
    "garbled inside": lambda data: data[: len(data) // 8] + random.Random(1).randbytes(len(data) - len(data) // 8),
    "another shape": lambda data: b'{"sessions": [1], "cards": 3, "fetch": 1, "x": {}}\n',
}
FILES = [*DERIVED, "sessions/s1.json"]
CASES = {*crossed(list(DAMAGE), FILES), *((damage, "index.db") for damage in DAMAGE)}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_derived_file_is_rebuilt_unasked(alice, bob, damage):
    agent = bob.agent()
    alice.add("goal", "g", "G")
    alice.agent("hers").edit("a.py")
    sync(alice, bob)
    agent.start()
    for name in (name for name in FILES if (damage, name) in CASES):
        alice.add("decision", name, f"news about {name}")
        sync(alice, bob)
        path = bob.home / name
        path.write_bytes(DAMAGE[damage](path.read_bytes())) if DAMAGE[damage] else path.unlink()
        (bob.home / "repairing").unlink(missing_ok=True)
        wait_for(lambda name=name: f"news about {name}" in agent.step(), f"news after damage to {name}")
        assert f"news about {name}" in bob.run("plan").stdout
        assert bob.json("status")["unsent"] == 0
        assert f"news about {name}" in bob.agent(f"fresh {name}").start()
    assert bob.entries() == alice.entries()


def test_a_lost_store_is_refilled_and_keeps_its_member_and_unsent_writes(alice, bob, team):
    alice.add("task", "sent", "S"), bob.add("task", "theirs", "T")
    sync(alice, bob)
    alice.add("task", "unsent", "U")
    name = alice.name
    shutil.rmtree(alice.home / "store.git")
    alice.add("task", "after", "A")
    sync(alice, bob)
    (alice.home / "index.db").unlink()
    assert sorted(alice.entries()) == sorted(bob.entries()) == ["after", "sent", "theirs", "unsent"]
    assert alice.name == name and len(team.refs()) == 2


def test_a_store_lost_with_its_index_is_refilled(alice):
    alice.add("task", "sent", "S")
    alice.sync()
    name = alice.name
    shutil.rmtree(alice.home / "store.git")
    (alice.home / "index.db").unlink()
    alice.sync()
    assert (list(alice.entries()), alice.name, alice.json("status")["unsent"]) == (["sent"], name, 0)


@pytest.mark.parametrize("same_inode", [False, True], ids=["a copy", "a disk image"])
def test_a_copied_clone_carries_on_as_a_new_member(alice, bob, team, same_inode):
    alice.add("task", "shared", "S")
    alice.sync()
    copy = team.adopt(shutil.copytree(alice.path, team.folder / "copy"))
    if same_inode:
        identity = (copy.home / "member.json").read_text(encoding="utf-8")
        identity = identity.replace(str(alice.home.stat().st_ino), str(copy.home.stat().st_ino))
        (copy.home / "member.json").write_text(identity, encoding="utf-8")
    alice.add("task", "original", "O"), copy.add("task", "copied", "C")
    sync(alice, copy, bob)
    assert copy.name != alice.name
    assert sorted(bob.entries()) == ["copied", "original", "shared"]
    assert alice.entries() == copy.entries() == bob.entries()


@pytest.mark.parametrize("accident", ["mirror push", "rewind"])
def test_refs_lost_on_the_remote_are_restored_and_readers_keep_what_they_had(alice, bob, team, accident):
    for key in "abc":
        alice.add("task", key, "T")
    sync(alice, bob)
    (ref,) = team.refs()
    tip = git(team.origin, "rev-parse", ref)
    if accident == "rewind":
        git(team.origin, "update-ref", ref, f"{tip}~2")
    else:
        bob.git("push", "--quiet", "--mirror")
    bob.sync()
    (bob.home / "index.db").unlink()
    assert sorted(bob.entries()) == list("abc")
    alice.sync()
    assert git(team.origin, "rev-parse", ref) == tip


def in_own_mounts(script, *arguments):
    """Run a script that mounts things. Only it sees the mounts."""
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("no mount namespace can be made here")
    result = subprocess.run(
        [*unshare, "sh", "-euc", script, "sh", *map(str, arguments)], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


def test_a_full_disk_gives_a_clear_refusal_and_no_damage(alice, tmp_path):
    script = """
        mount -t tmpfs -o size=4m none "$1"; cp -r "$2" "$1/clone"; cd "$1/clone"
        "$3" add task before B 2>/dev/null
        cat /dev/zero > ../filler 2>/dev/null || true
        "$3" add task during D && exit 9
        "$3" plan
        echo '{"hook_event_name": "PostToolUse", "session_id": "s", "cwd": "."}' | "$3" hook claude >/dev/null
        rm ../filler
        "$3" add task after A; "$3" sync; git --git-dir .git/hivemind/store.git fsck --no-dangling; "$3" plan
    """
    result = in_own_mounts(script, tmp_path, alice.path, HIVEMIND)
    assert result.stderr.splitlines()[0].startswith("Error: Cannot write the plan: the disk is full.")
    assert "Traceback" not in result.stderr and "during" not in result.stdout
    assert result.stdout.count("  before  B") == 2 and result.stdout.endswith("  after   A\n")


@pytest.mark.parametrize("index", ["kept", "deleted"])
def test_reads_work_where_git_is_read_only_and_writes_name_the_tools(alice, live, index):
    alice.run("add", "task", "t", "Readable", HIVEMIND_SYNC="manual")
    if index == "deleted":
        (alice.home / "index.db").unlink()
    script = """
        cd "$1"; mount --bind .git .git; mount -o remount,ro,bind .git
        "$2" plan; "$2" show t; "$2" notes; "$2" status
        "$2" add task u U && exit 9
        "$2" claim t && exit 9; true
    """
    result = in_own_mounts(script, alice.path, HIVEMIND)
    assert result.stdout.count("Readable") >= 2
    assert "cached plan" in result.stderr and result.stderr.count("use the hivemind MCP tools") == 2


def test_a_log_of_many_segments_reaches_a_new_clone_and_goes_on(alice, team):
    alice.write(editing.add_all, [Addition("task", f"t{n}", "T") for n in range(600)])
    alice.add("task", "last", "L")
    alice.sync()
    carol = team.join("Carol")
    carol.add("task", "hers", "H")
    carol.sync()
    alice.add("task", "later", "L")
    sync(alice, carol)
    assert len(carol.entries()) == 603 and carol.entries() == alice.entries()
    git(team.origin, "update-ref", "-d", f"refs/hivemind/{carol.name}")
    carol.sync()
    assert len(team.refs()) == 2


def test_a_deleted_clone_is_not_brought_back(alice):
    store = alice.hive().store
    shutil.rmtree(alice.path)
    with pytest.raises(Refusal):
        store.refresh()
    assert not alice.path.exists()
