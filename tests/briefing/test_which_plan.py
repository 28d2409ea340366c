"""A session keeps its plan wherever its shell goes, and an edit counts for the clone that holds the file."""

import asyncio
import json

import pytest
from mcp import Client

from hivemind_helper.tools.server import build
from tests.rigs.loopback import wait_for
from tests.team import Team, git, sync, told

pytestmark = pytest.mark.slow

STALE = "print(user.id)\n"


@pytest.fixture
def others(tmp_path):
    """Another project's team."""
    team = Team(tmp_path)
    yield team
    team.close()


@pytest.fixture
def lib(bob, others):
    bob.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", others.origin, "lib")
    return others.adopt(bob.path / "lib")


def log_a_decision(agent, started_in, **fields):
    """As an agent does it: a hook, then the call."""

    async def call():
        async with Client(build(str(started_in))) as client:
            await client.call_tool("decision_log", {"key": "db", "text": "Postgres"}, meta={"callId": "call-1"})

    agent.reply("PreToolUse", tool_name="mcp__hivemind__decision_log", tool_use_id="call-1", **fields)
    asyncio.run(call())


@pytest.mark.parametrize("place", ["submodule", "submodule with a plan", "another project", "no repository"])
def test_the_plan_stays_wherever_the_shell_goes(agent, bob, lib, others, publish, home, place):
    elsewhere = others.join("Bob") if place == "another project" else lib
    if place == "submodule with a plan":
        lib.add("goal", "theirs", "A library")
    away = {"cwd": str(home if place == "no repository" else elsewhere.path)}
    assert agent.step(**away) == agent.step(**away) == ""
    log_a_decision(agent, bob.path, **away)
    assert "db" in bob.entries() and not (elsewhere.home.exists() and "db" in elsewhere.entries())
    publish("contract", "User.id", "uuid", breaking=True)
    assert "uses a contract" in agent.try_edit("show.py", STALE, **away)
    publish("decision", "cache", "Redis")
    assert "Redis" in agent.step(**away)
    agent.reply("SessionStart", source="compact", **away)
    publish("decision", "queue", "SQS")
    assert "SQS" in agent.step(**away)


def test_a_command_in_a_submodule_goes_to_the_sessions_plan_and_says_so(agent, bob, lib):
    assert "the session's plan" in lib.run("add", "decision", "db", "Postgres", CLAUDE_CODE_SESSION_ID="s1").stderr
    assert "db" in bob.entries() and not lib.home.exists()
    lib.run("add", "goal", "theirs", "Typed by a person, who means this repository")
    lib.run("add", "decision", "abi", "Stable", CLAUDE_CODE_SESSION_ID="s1")
    assert lib.entries().keys() == {"theirs", "abi"}


def test_a_session_that_starts_in_a_submodule_has_the_projects_plan(agent, bob, lib):
    inside = lib.agent("inside")
    assert "Ship the shop" in inside.start()
    log_a_decision(inside, lib.path)
    assert "db" in bob.entries() and lib.entries() == {}


def test_a_session_in_a_parent_folder_takes_the_plan_of_what_it_edits(agent, bob, team, publish):
    outside, above = bob.agent("outside"), {"cwd": str(team.folder)}
    assert outside.reply("SessionStart", **above) == {}
    assert "Ship the shop" in outside.edit("a.py", **above)
    publish("contract", "User.id", "uuid", breaking=True)
    assert "uses a contract" in outside.try_edit("show.py", STALE, **above)
    log_a_decision(outside, team.folder, **above)
    assert "db" in bob.entries()


def test_an_edit_in_another_project_is_held_to_that_projects_plan(agent, bob, others):
    other = others.join("Bob")
    other.add("contract", "User.id", "int")
    assert "another repository, `bob`" in agent.edit(other.path / "a.py")
    other.add("contract", "User.id", "ulid", breaking=True)
    assert "uses a contract" not in agent.try_edit("ours.py", STALE)
    assert "ulid (was: int)" in agent.try_edit(other.path / "theirs.py", STALE)
    log_a_decision(agent, bob.path)
    assert "db" in bob.entries() and "db" not in other.entries()


def test_an_edit_in_another_worktree_counts_there(agent, bob, publish):
    bob.git("worktree", "add", "--quiet", ".worktrees/second")
    publish("contract", "Orders", "Pages of 50", breaking=True, paths=["api/"])
    assert "uses a contract" in agent.try_edit(".worktrees/second/api/orders.py")


def test_cursor_hears_of_every_root_and_writes_to_the_one_it_edits(agent, bob, others, publish, home):
    first = others.join("Bob")
    first.add("goal", "site", "A site")

    def hook(event, **fields):
        roots = [str(home), str(first.path), str(bob.path)]
        payload = {"cursor_version": "3", "conversation_id": "c", "workspace_roots": roots, "hook_event_name": event}
        return told(bob.hook("cursor", payload | fields))

    assert "A site" in hook("sessionStart") and "Ship the shop" in hook("postToolUse")
    assert hook("postToolUse") == hook("postToolUse") == ""
    publish("decision", "cache", "Redis")
    assert "Redis" in hook("postToolUse")
    hook("postToolUse", tool_name="Write", tool_input={"file_path": str(bob.path / "a.py")})
    hook("preToolUse", tool_name="MCP:note_add", tool_input={"text": "About the shop"})

    async def call():
        async with Client(build(str(first.path))) as client:
            await client.call_tool("note_add", {"text": "About the shop"})

    asyncio.run(call())
    assert [len(member.json("notes")["notes"]) for member in (first, bob)] == [0, 1]


def test_an_edit_in_a_submodule_does_not_publish_the_names_of_ignored_files(agent, alice, bob, lib, team):
    (bob.path / ".gitignore").write_text("layoffs.md\n", encoding="utf-8")
    for path in ("lib/inner.py", "layoffs.md", "plain.py"):
        agent.edit(path)
    sync(bob, alice)
    shared = json.loads(git(team.origin, "show", f"refs/hivemind-live/{bob.name}:presence.json"))
    assert shared["sessions"][0]["paths"] == [".gitmodules", "plain.py"]


@pytest.mark.parametrize("damage", ["", "[]", '{"roots": 1}', '{"roots": [null, "/gone"], "settled": true}'])
def test_a_damaged_record_falls_back_on_the_shells_folder(agent, publish, home, damage):
    (home / ".cache/hivemind/sessions/s1.json").write_text(damage, encoding="utf-8")
    publish("decision", "db", "Postgres")
    assert "Postgres" in agent.step()


def test_a_subagents_retry_in_another_project_passes(agent, bob, others):
    other, sub = others.join("Bob"), {"agent_id": "sub"}
    other.add("contract", "User.id", "int")
    agent.reply("PostToolBatch", **sub)
    agent.edit(other.path / "a.py", **sub)
    agent.reply("PostToolBatch", **sub)
    other.add("contract", "User.id", "ulid", breaking=True)
    assert "uses a contract" in agent.try_edit(other.path / "b.py", STALE, **sub)
    agent.reply("PostToolBatch", **sub)
    assert agent.try_edit(other.path / "b.py", STALE, **sub) == ""


def test_a_project_without_a_plan_does_not_take_its_submodules(bob, lib):
    lib.add("goal", "theirs", "A library")
    agent = bob.agent()
    agent.start()
    agent.step(cwd=str(lib.path))
    log_a_decision(agent, bob.path, cwd=str(lib.path))
    assert "db" in bob.entries() and "db" not in lib.entries()


def test_a_start_in_a_submodule_looks_for_the_superprojects_plan(live, alice, bob, lib):
    alice.run("add", "goal", "shop", "Ship the shop")
    inside = lib.agent()
    inside.start()
    wait_for(lambda: (bob.home / "pulse.json").exists() and bob.hive().pulse.awake, "the look")
    log_a_decision(inside, lib.path)
    assert "db" in bob.entries()


def test_two_projects_from_one_template_are_not_one_team(agent, bob, team, others):
    other = team.join("Bob", "--origin=template", folder="other")
    other.git("remote", "add", "origin", others.origin)
    log_a_decision(agent, bob.path, cwd=str(other.path))
    assert "db" in bob.entries() and not other.home.exists()


def test_a_repository_around_the_projects_is_only_a_parent_folder(agent, bob, team):
    git(team.folder, "init", "--quiet")
    outside, above = bob.agent("outside"), {"cwd": str(team.folder)}
    outside.reply("SessionStart", **above)
    outside.edit("a.py", **above)
    log_a_decision(outside, team.folder, **above)
    assert "db" in bob.entries()


def test_a_clone_that_the_shell_only_passed_through_gets_no_plan(bob, team):
    agent = bob.agent()
    agent.reply("SessionStart", cwd=str(team.folder))
    agent.step()
    wait_for((bob.home / "pulse.json").exists, "the look for a plan, which leaves an empty store")
    log_a_decision(agent, team.folder, cwd=str(team.folder))
    assert bob.entries() == {}


def test_a_command_in_another_project_finds_that_projects_plan(agent, bob, others):
    founder = others.join("Carol")
    founder.add("goal", "site", "A site")
    founder.sync()
    other = others.join("Bob")
    other.run("add", "decision", "db", "Postgres", CLAUDE_CODE_SESSION_ID="s1", HIVEMIND_SYNC="auto")
    assert "db" in other.entries() and "db" not in bob.entries()
