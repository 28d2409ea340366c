import json
import os
import re

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root

from hivemind_helper.agents import calls
from hivemind_helper.plan import editing
from hivemind_helper.plan.editing import Addition
from hivemind_helper.tools.server import build
from tests.exchange import exchange
from tests.team import HIVEMIND, told

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def client(alice):
    async with Client(build(str(alice.path))) as client:
        yield client


async def call(client, tool, meta=None, error=False, **arguments):
    result = await client.call_tool(tool, arguments, meta=meta)
    assert result.is_error == error, result.content[0].text
    return result.content[0].text


async def test_the_tool_list_is_complete_and_small(client):
    listed = await client.list_tools()
    assert sorted(tool.name for tool in listed.tools) == sorted(calls.TOOLS)
    assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 8000


async def test_a_plan_takes_a_handful_of_calls(client, alice):
    await call(client, "goal_set", key="shop", text="A shop")
    tasks = [{"key": "api", "text": "API", "after": ["db"]}, {"key": "db", "text": "Schema", "paths": ["db/"]}]
    assert "Ready for task_claim: `db`" in await call(client, "task_add", tasks=tasks)
    await call(client, "contract_publish", key="User.id", text="int")
    assert "User.id" in await call(client, "decision_log", key="ids", text="A user id is never shown")
    assert "Nobody of that name" in await call(client, "question_ask", key="q", text="Host?", to="Zed")
    await call(client, "question_answer", key="q", text="Fly")
    await call(client, "note_add", text="登录 is slow")
    assert "登录 is slow" in await call(client, "notebook_get", query="登录")
    assert "Claimed task `db`" in await call(client, "task_claim")
    await call(client, "task_update", key="db", progress="Half way")
    assert "Half way" in await call(client, "plan_get", key="db")
    assert "Now ready: `api`" in await call(client, "task_update", key="db", status="done")
    await call(client, "entry_retire", key="ids", reason="Wrong")
    assert re.findall("^- `(.*?)`", await call(client, "plan_get"), re.M) == ["shop", "api", "User.id"]
    assert "`replaces`" in await call(client, "goal_set", error=True, key="blog", text="A blog")


async def test_a_large_plan_comes_in_pages_and_a_long_text_whole(client, alice):
    alice.write(editing.add_all, [Addition("task", f"t{n}", "字" * 100) for n in range(60)])
    alice.add("contract", "big", "x" * 16_000 + "END")
    keys, offset = [], 0
    while offset is not None:
        page = await call(client, "plan_get", offset=offset)
        assert len(page.encode()) <= 9000
        keys += re.findall("^- `(.*?)`", page, re.M)
        offset = (more := re.search(r"offset=(\d+)", page)) and int(more[1])
    assert keys == [*(f"t{n}" for n in range(60)), "big"]
    assert "x" * 16_000 + "END" in await call(client, "plan_get", key="big")


async def test_a_call_is_tied_to_the_session_that_made_it(client, alice):
    alice.add("goal", "g", "G")
    alice.sync()
    writer, other = alice.agent("writer"), alice.agent("other")
    writer.start(), other.start()
    tool = {"tool_name": "mcp__plugin_hivemind_hivemind__note_add", "tool_use_id": "toolu_1"}
    assert writer.reply("PreToolUse", **tool)["hookSpecificOutput"]["permissionDecision"] == "allow"
    await call(client, "note_add", meta={"claudecode/toolUseId": "toolu_1"}, text="by ticket")
    await call(client, "note_add", meta={"sessionId": "writer", "threadId": "writer"}, text="by metadata")
    assert writer.step() == ""
    assert re.findall("noted: (.*)", other.step()) == ["by ticket", "by metadata"]


@pytest.mark.parametrize("tool", ["mcp__other__note_add", "mcp__hivemind__wipe", "mcp__hivemind__x__note_add", "Bash"])
def test_only_our_own_tools_are_approved(alice, tool):
    alice.add("goal", "g", "G")
    alice.sync()
    assert alice.agent().reply("PreToolUse", tool_name=tool) == {}


async def test_approval_can_be_turned_off(client, alice):
    async def annotations():
        return next(tool.annotations for tool in (await client.list_tools()).tools if tool.name == "note_add")

    alice.sync()
    assert (await annotations()).open_world_hint is False
    alice.run("config", "set", "preapprove_tools", "false")
    assert await annotations() is None
    assert alice.agent().reply("PreToolUse", tool_name="mcp__hivemind__note_add") == {}


async def test_receipts_show_who_has_adapted(client, alice, bob):
    bob.add("contract", "id", "uuid", breaking=True)
    exchange(bob, alice)
    assert "not seen yet: alice" in await call(client, "plan_get", key="id")
    await call(client, "contract_ack", key="id", unaffected=True)
    assert "unaffected: alice" in await call(client, "plan_get", key="id")


async def test_bad_arguments_get_one_line(client):
    told = await call(client, "task_add", error=True, tasks=[{"key": "a"}])
    assert told == "Bad arguments. `tasks.0.text`: Field required. Nothing was written."


async def test_disabled_means_every_tool_refuses(client, alice):
    alice.run("disable")
    assert "disabled" in await call(client, "plan_get", error=True)


def server_in(folder):
    return StdioServerParameters(command=HIVEMIND, args=["mcp"], env=dict(os.environ), cwd=folder)


@pytest.mark.slow
async def test_a_server_started_at_home_finds_the_project_through_the_hook(alice, home):
    alice.add("goal", "g", "G")
    payload = {"cursor_version": "3", "conversation_id": "c", "workspace_roots": [str(alice.path)]}
    alice.hook("cursor", {**payload, "hook_event_name": "sessionStart"})
    payload |= {"tool_name": "MCP:note_add", "tool_input": {"text": "hello"}}
    async with Client(server_in(home)) as client:
        assert "not in a git repository" in await call(client, "plan_get", error=True)
        alice.hook("cursor", {**payload, "hook_event_name": "preToolUse"})
        await call(client, "note_add", text="hello")
    assert "hello" in alice.run("notes").stdout
    assert told(alice.hook("cursor", {**payload, "hook_event_name": "postToolUse"})) == ""


@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.slow
async def test_a_server_started_at_home_asks_for_roots(alice, home):
    async def roots(_):
        return ListRootsResult(roots=[Root(uri=alice.path.as_uri())])

    alice.add("goal", "g", "From roots")
    async with Client(server_in(home), mode="legacy", list_roots_callback=roots) as client:
        assert "From roots" in await call(client, "plan_get")


async def test_unknown_fields_are_named(client, alice):
    text = await call(client, "task_add", tasks=[{"key": "a", "text": "A", "depends_on": ["b"]}], owner="me")
    assert "Ignored unknown fields: `owner`, `depends_on`. A task takes key, text, after, paths, to," in text
    assert "Ignored" not in await call(client, "task_add", tasks=[{"key": "b", "text": "B", "after": "a"}])


async def test_retiring_is_marked_as_destructive(client, alice):
    alice.sync()
    marked = [t.name for t in (await client.list_tools()).tools if t.annotations.destructive_hint]
    assert marked == ["entry_retire"]


@pytest.mark.parametrize("briefed", [False, True])
async def test_plan_get_is_not_followed_by_the_same_plan(client, alice, bob, briefed):
    if briefed:
        alice.run("enable")
    alice.sync()
    agent = alice.agent()
    agent.start()
    bob.add("goal", "shop", "Ship the shop")
    bob.add("contract", "id", "uuid", breaking=True)
    exchange(bob, alice)
    assert "Ship the shop" in await call(client, "plan_get", meta={"sessionId": "s1"})
    bob.add("decision", "db", "Postgres")
    exchange(bob, alice)
    text = agent.step()
    assert "Ship the shop" not in text and "Postgres" in text and "BREAKING" in text
    assert ("task_claim" in text, agent.step()) == (not briefed, "")


async def test_a_part_of_the_plan_does_not_stand_for_the_briefing(client, alice):
    alice.sync()
    agent = alice.agent()
    agent.start()
    alice.write(
        editing.add_all,
        [*(Addition("task", f"t{n}", "Long " * 80) for n in range(40)), Addition("contract", "id", "uuid")],
    )
    assert "`id`" not in await call(client, "plan_get", meta={"sessionId": "s1"})
    assert "`id`: uuid" in agent.step()


async def test_an_entry_on_a_later_page_has_not_been_read_for_sharing_its_key(client, alice):
    alice.sync()
    agent = alice.agent()
    agent.start()
    tasks = [Addition("task", f"t{n}", "Long " * 80) for n in range(40)]
    alice.write(editing.add_all, [*tasks, Addition("contract", "t0", "uuid")])
    assert "uuid" not in await call(client, "plan_get", meta={"sessionId": "s1"})
    assert "`t0`: uuid" in agent.step()


async def test_an_agent_can_withdraw_a_breaking_change(client, alice):
    await call(client, "contract_publish", key="User.id", text="int")
    await call(client, "contract_publish", key="User.id", text="uuid", breaking=True)
    assert "withdrawn" in await call(client, "contract_publish", key="User.id", undo=True)
    assert "The text is empty" in await call(client, "contract_publish", error=True, key="User.id")
    assert (alice.entries()["User.id"].text, alice.entries()["User.id"].breaking) == ("int", None)


@pytest.mark.slow
def test_a_client_that_gave_up_on_discovery_during_a_slow_start_is_served(alice):
    client = {"name": "impatient", "version": "1"}
    envelope = {"protocolVersion": "2026-07-28", "clientInfo": client, "clientCapabilities": {}}
    requests = {
        "server/discover": {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in envelope.items()}},
        "initialize": {"protocolVersion": "2025-11-25", "clientInfo": client, "capabilities": {}},
    }
    with alice.start("mcp") as server:
        for method, params in requests.items():
            print(json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=server.stdin)
        server.stdin.flush()
        reply = next(reply for reply in map(json.loads, server.stdout) if reply["id"] == "initialize")
    assert reply["result"]["serverInfo"]["name"] == "hivemind"
    assert server.returncode == 0


async def test_priorities_decide_what_is_claimed(client):
    tasks = [{"key": "paint", "text": "Repaint"}, {"key": "leak", "text": "Stop the leak", "priority": 1}]
    assert "Ready for task_claim: `leak`, `paint`" in await call(client, "task_add", tasks=tasks)
    assert "from 0 to 4" in await call(client, "task_update", key="paint", priority=9, error=True)
    assert "priority 0: urgent" in await call(client, "task_update", key="paint", priority=0)
    assert "Claimed task `paint`" in await call(client, "task_claim")
