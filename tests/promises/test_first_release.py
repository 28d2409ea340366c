"""Programs written against the first release keep working, its data keeps opening, and it can stay on the team."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hivemind_helper
from tests.code import rename_full_name, start_project
from tests.rigs.loopback import wait_for
from tests.team import HIVEMIND, long_ago, run_in_process

pytestmark = pytest.mark.slow

READINGS = [("plan", "--all"), ("notes",), ("show", "User.id"), ("show", "db"), ("show", "host")]


def surface(python):
    command = [python, "-P", Path(__file__).with_name("surface.py")]
    result = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def accepts_every_call(then, now):
    """Both are lists of (name, by position, required)."""
    positions = [[name for name, by_position, _ in side if by_position] for side in (then, now)]
    names, required = ([{n for n, _, needed in side if needed or every} for side in (then, now)] for every in (1, 0))
    return positions[1][: len(positions[0])] == positions[0] and names[0] <= names[1] and required[1] <= required[0]


@pytest.mark.parametrize("which", ["release", "last_release"])
def test_its_documented_names_commands_flags_tools_and_settings_are_all_there(request, which):
    then, now = surface(request.getfixturevalue(which) / "python"), surface(sys.executable)
    assert {
        "Hive.claim",
        "hivemind config action=set",
        "tool task_add",
        "setting sync",
    } <= then.keys()
    assert sorted(then.keys() - now.keys()) == []
    assert {name: (was, now[name]) for name, was in then.items() if not accepts_every_call(was, now[name])} == {}


@pytest.mark.parametrize(
    "now",
    [
        [("a", True, True)],
        [("b", True, False), ("a", True, True)],
        [("a", True, True), ("b", False, False)],
        [("a", True, True), ("b", True, True)],
        [("a", True, True), ("b", True, False), ("c", False, True)],
    ],
    ids=["dropped", "reordered", "by name only", "now required", "new and required"],
)
def test_a_broken_signature_is_noticed(now):
    assert not accepts_every_call([("a", True, True), ("b", True, False)], now)


def lost(then, now, where=""):
    """The places where JSON no longer holds what it did. New fields are no loss."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [p for k, v in then.items() for p in (lost(v, now[k], f"{where}.{k}") if k in now else [f"{where}.{k}"])]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [place for n, pair in enumerate(zip(then, now, strict=True)) for place in lost(*pair, f"{where}[{n}]")]
    return [] if then == now else [f"{where}: {then!r} became {now!r}"]


def write_one_of_everything(member):
    for command in (
        ("add", "goal", "shop", "Ship the shop"),
        ("add", "contract", "User.id", "int", "--path", "src/models.py", "--symbol", "user_id"),
        ("add", "contract", "User.id", "uuid", "--breaking"),
        ("add", "task", "db", "Schema"),
        ("add", "task", "ui", "登录 page", "--after", "db"),
        ("add", "decision", "orm", "No ORM"),
        ("retire", "orm", "--reason", "Too slow to write"),
        ("add", "question", "host", "Which host?", "--to", "alice"),
        ("claim", "db"),
        ("note", "The build takes a minute"),
    ):
        member.run(*command)


def test_a_clone_that_it_stored_opens_whole_with_every_json_field(old, alice, release):
    alice.add("decision", "tabs", "Spaces")
    alice.sync()
    write_one_of_everything(old)
    old.run("config", "set", "claim_stop", "false")
    old.run("sync")
    agent = old.agent()
    assert "Ship the shop" in agent.start()
    checked = json.loads(old.run("doctor", "--json", code=None).stdout)
    old.run("add", "decision", "unsent", "Not pushed yet")
    readings = [*READINGS, ("status",)]
    before = [old.json(*reading) for reading in readings]
    assert (len(before[0]["entries"]), before[-1]["unsent"]) == (8, 1)

    old.program = None
    assert lost(before, [old.json(*reading) for reading in readings]) == []
    assert old.run("config", "get", "claim_stop").stdout == "false\n"
    assert "Not pushed yet" in agent.step()
    report = json.loads(old.run("doctor", "--json", code=None).stdout)
    assert report.keys() >= checked.keys() and report["checks"][0].keys() >= checked["checks"][0].keys()
    old.run("sync")
    alice.sync()
    assert alice.entries() == old.entries()


def test_it_agrees_with_this_release_on_one_teams_plan(old, alice):
    write_one_of_everything(old)
    old.run("sync")
    alice.sync()
    theirs, ours = old.agent(), alice.agent()
    theirs.start(), ours.start()
    assert "is held by olga" in alice.run("claim", "db", code=1).stderr
    alice.run("add", "task", "api", "Endpoints")
    alice.run("claim", "api")
    alice.run("answer", "host", "Fly")
    alice.run("ack", "User.id")
    alice.run("add", "contract", "Order.id", "ulid", "--breaking")
    alice.run("add", "decision", "cache", "Redis")
    old.run("add", "decision", "cache", "Memcached")
    old.run("done", "db")
    for member in (alice, old, alice):
        member.run("sync")

    assert "is held by alice" in old.run("claim", "api", code=1).stderr
    assert "BREAKING" in theirs.step() and "finished task `db`" in ours.step()
    for member in (old, alice):
        member.run("sync")
    for reading in READINGS:
        assert lost(old.json(*reading), alice.json(*reading)) == []
    assert old.json("status")["skipped"] == alice.json("status")["skipped"] == 0
    assert sorted([(cache := alice.entries()["cache"]).text, *cache.conflicts]) == ["Memcached", "Redis"]


def test_both_releases_can_share_one_clone(old, release):
    """As when the plugin is updated and the command is not."""
    old.run("add", "goal", "shop", "Ship the shop")
    old.run("sync")
    agent = old.agent()
    agent.start()
    programs = [HIVEMIND, release / "hivemind"]
    for number, (writer, reader) in enumerate([programs, programs[::-1], programs]):
        old.program = writer
        old.run("add", "decision", f"d{number}", "Decided")
        old.program = reader
        assert f"d{number}" in old.run("plan").stdout
        wait_for(lambda number=number: f"`d{number}`" in agent.step(), "the news")
        assert agent.step() == ""
    assert old.log() == ""


def test_an_upgrade_keeps_codexs_approved_hooks_and_mends_the_others(release, home):
    def hooks():
        return [(home / name).read_text(encoding="utf-8") for name in (".codex/hooks.json", ".cursor/hooks.json")]

    subprocess.run([release / "hivemind", "install", "--only=codex,cursor"], cwd=home, check=True, capture_output=True)
    before = hooks()
    said = run_in_process(["install", "--only=codex,cursor"], home, dict(os.environ)).stdout
    assert hooks()[0] == before[0] and "void their approval" in said and str(home) not in hooks()[1]


def test_an_upgrade_in_place_under_its_daemon_costs_one_briefing(live, old, alice, release, tmp_path):
    (installed,) = release.parent.glob("lib/*/site-packages/hivemind_helper")
    package = shutil.copytree(installed, tmp_path / "site/hivemind_helper")
    old.program = tmp_path / "hivemind"
    old.program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P "{package}/__main__.py" "$@"\n', encoding="utf-8")
    old.program.chmod(0o755)
    old.run("add", "goal", "shop", "Ship the shop")
    agent = old.agent()
    agent.start()
    first = wait_for(lambda: old.json("status")["unsent"] == 0 and old.daemon_pid, "the old daemon")
    shutil.copytree(Path(hivemind_helper.__file__).parent, package, dirs_exist_ok=True)
    said = []
    for number in range(4):
        alice.run("add", "decision", f"d{number}", "Decided")
        wait_for(lambda key=f"`d{number}`": said.append(agent.step()) or key in said[-1], "the news")
    assert "".join(said).count("Your team's shared plan") <= 1 and old.daemon_pid not in (None, first)


def test_it_reads_a_log_that_holds_a_departed_members_writes(old, alice, team):
    with long_ago():
        gone = team.join("Gone")
        gone.add("decision", "d", "Made long ago")
        gone.sync()
    alice.take_part().sync()
    old.run("sync")
    assert team.refs() == [f"refs/hivemind/{alice.name}"]
    assert lost(old.json("plan"), alice.json("plan")) == [] and gone.name in old.run("show", "d").stdout


def test_beside_this_release_it_reads_the_index_without_ingesting_again(alice, release):
    alice.add("goal", "shop", "Ship the shop")
    program = "from hivemind_helper.store.index import Index; print(*Index.copy_in_memory('index.db').tips())"
    tips = subprocess.check_output([release / "python", "-c", program], cwd=alice.home, text=True, timeout=60)
    assert tips.split() == ["refs/own/log"]


def test_it_follows_the_texts_that_landing_gives_back_and_skips_nothing(team, old, alice, release):
    host = start_project(team, alice)
    old.run("sync")
    agent = old.agent()
    agent.start()
    rename_full_name(alice)
    alice.sync()
    old.run("sync")
    assert "display_name" in agent.step()
    host.merge("feat/names")
    host.revert()
    alice.sync()
    old.run("sync")
    assert "id, full_name, email (was: id, display_name, email)" in agent.step()
    assert (old.json("status")["skipped"], old.log()) == (0, "")
    alice.program = release / "hivemind"  # In her own clone too.
    assert alice.json("show", "User")["text"] == old.json("show", "User")["text"] == "id, full_name, email"
