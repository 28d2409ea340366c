"""The whole product in the real Claude Code: the plugin from a git URL, an empty home, real daemons."""

import json
import os
import shutil
import sys
from contextlib import ExitStack

import pytest

from tests.handoffs.processes import waiting_in
from tests.rigs.claude import NO_SERVERS, Claude, subagent, tool, tool_results
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import wait_for
from tests.rigs.model import run_program
from tests.rigs.plugin import install, published
from tests.rigs.tools import ROOT, require, wheels_env

pytestmark = pytest.mark.slow


PREFIX = "mcp__plugin_hivemind_hivemind__"
AS_EVENTS = ("--output-format=stream-json", "--verbose")
INSTRUCTIONS = (ROOT / "hivemind_helper" / "instructions.txt").read_text(encoding="utf-8").strip()
ALLOW_BASH = ("--allowedTools", "Bash")


@pytest.fixture(scope="session")
def plugin_url(tmp_path_factory):
    with GitHttp(published(tmp_path_factory)) as host:
        yield host.url


@pytest.fixture
def installed(plugin_url, live, team, home, tmp_path):
    """Gives a member a Claude Code of their own with the plugin just installed, and no `hivemind` on PATH."""
    folders = [path for path in os.environ["PATH"].split(os.pathsep) if not shutil.which("hivemind", path=path)]
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "uv").symlink_to(require("uv"))
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))}
    env |= {"PATH": os.pathsep.join([str(tmp_path / "bin"), *folders]), "HIVEMIND_PYTHON": sys.executable}

    def start(member, packages):
        claude = stack.enter_context(Claude(tmp_path / f"{member.path.name}'s home", member.path, env | packages))
        shutil.copy(home / ".gitconfig", claude.env["HOME"])
        install(claude, plugin_url)
        return claude

    with ExitStack() as stack:
        yield start


@pytest.fixture
def ready(installed, built_environment):
    """The same after the plugin's first use."""

    def start(member):
        claude = installed(member, wheels_env())
        data_folder(claude).mkdir(parents=True, exist_ok=True)
        (data_folder(claude) / built_environment.name).symlink_to(built_environment)
        return claude

    return start


def data_folder(claude):
    return claude.config / "plugins" / "data" / "hivemind-hivemind"


def is_built(claude):
    return any(data_folder(claude).glob("env-*/ready"))


def mark_time(claude, until):
    """Idle steps until a request satisfies `until`: a server that connects late joins a later request."""
    for _ in range(300):
        if until(claude.api.lane(None)[-1]):
            return
        yield tool("Bash", command="sleep 0.2")
    yield lambda _: pytest.fail("the MCP server did not show up")


def once_tools_are_there(claude, *steps):
    yield from mark_time(claude, lambda request: PREFIX + "plan_get" in request.tools)
    yield from steps


def shown_to_user(run):
    """The hooks' messages. The event stream has SessionStart's only inside that hook's reply."""
    events = [event for event in map(json.loads, run.stdout.splitlines()) if event["type"] == "system"]
    at_start = [json.loads(event["output"]) for event in events if event["subtype"] == "hook_response"]
    return "\n".join([*(reply.get("systemMessage", "") for reply in at_start), *(e.get("content", "") for e in events)])


def test_a_breaking_change_reaches_a_teammates_agent_unasked(alice, bob, ready):
    before = alice.fingerprint(), bob.fingerprint()
    alice.run("add", "contract", "User.id", "int")
    alice.run("sync")
    bob.run("sync")
    claude = ready(bob)

    def alice_changes_it_to(text, then):
        def step(_):
            alice.run("add", "contract", "User.id", text, "--breaking")
            wait_for(lambda: bob.has_heard(text), "the daemons to carry the change")
            return then

        return step

    script = [
        alice_changes_it_to("uuid-v4", tool("Bash", command="true")),
        alice_changes_it_to("uuid-v7", tool("Bash", command="exit 3")),
        tool("Bash", command="true"),
        subagent("SIDE-JOB: look around."),
    ]
    side_job = [alice_changes_it_to("ulid-26", tool("Bash", command="true"))]
    run = claude.run("Build the signup form.", script, NO_SERVERS, *ALLOW_BASH, lanes={"SIDE-JOB": side_job})

    first, after_success, after_failure, after_quiet_step, after_subagent = (r.text for r in run.requests)
    assert "`User.id`" in first
    assert "uuid-v4" not in first
    assert f"BREAKING {alice.name} updated contract `User.id`: uuid-v4 (was: int)" in after_success
    assert tool_results(run.requests[2])[-1]["is_error"]
    assert "`User.id`: uuid-v7 (was: uuid-v4)" in after_failure
    assert after_quiet_step.count("uuid-v7") == 1
    subagent_first, subagent_next = (request.text for request in run.lanes["SIDE-JOB"])
    assert "uuid-v7" in subagent_first
    assert "`User.id`: ulid-26 (was: uuid-v7)" in subagent_next
    assert "`User.id`: ulid-26 (was: uuid-v7)" in after_subagent
    assert (alice.fingerprint(), bob.fingerprint()) == before


def test_one_agent_makes_a_plan_and_another_claims_from_it(team, alice, bob, ready):
    before = alice.fingerprint(), bob.fingerprint()
    tasks = [{"key": "api", "text": "Login endpoint"}, {"key": "form", "text": "Signup form", "after": ["api"]}]
    planning = [
        tool(PREFIX + "goal_set", key="launch", text="A recipe site by Sunday"),
        tool(PREFIX + "task_add", tasks=tasks),
        tool(PREFIX + "contract_publish", key="POST /api/login", text="{email} -> {token}"),
        tool("Bash", command="true"),
    ]
    claude = ready(alice)
    last = claude.run("Make a plan.", once_tools_are_there(claude, *planning), *ALLOW_BASH).requests[-1]
    assert not [result for result in tool_results(last) if result["is_error"]]
    assert "The shared plan changed" not in last.text
    wait_for(lambda: alice.json("status")["unsent"] == 0, "Alice's daemon to push")

    claude = ready(bob)
    run = claude.run("Take a task.", once_tools_are_there(claude, tool(PREFIX + "task_claim", key="api")), *ALLOW_BASH)
    for text in ("A recipe site by Sunday", "Login endpoint", "Signup form", "POST /api/login"):
        assert text in run.requests[0].text
    assert not tool_results(run.requests[-1])[-1]["is_error"]
    wait_for(lambda: alice.entries()["api"].owner == bob.name, "the claim to reach Alice")
    assert (alice.fingerprint(), bob.fingerprint()) == before


def test_tools_and_briefing_arrive_in_the_session_of_a_slow_install(alice, bob, installed, index):
    alice.run("add", "goal", "launch", "A recipe site by Sunday")
    alice.run("sync")
    index.open.clear()
    claude = installed(bob, index.env)

    def finish_install(_):
        wait_for(lambda: index.requests, "the build to ask for a package")
        index.open.set()
        wait_for(lambda: is_built(claude), "the plugin's environment", timeout=240)
        return tool("Bash", command="true")

    def script():
        # Only a connected server's instructions reach the model, and this one cannot be the real server yet.
        yield from mark_time(claude, lambda request: INSTRUCTIONS in request.text)
        yield finish_install
        yield from once_tools_are_there(claude, tool(PREFIX + "note_add", text="Staging is busy"))

    run = claude.run("Hello.", script(), *ALLOW_BASH, timeout=280)
    assert PREFIX + "plan_get" not in run.requests[0].tools
    assert not tool_results(run.requests[-1])[-1]["is_error"]
    assert "Staging is busy" in bob.run("notes").stdout
    assert "A recipe site by Sunday" in run.requests[-1].text


def test_without_python_the_session_goes_on_and_the_user_is_told_once(bob, installed):
    claude = installed(bob, {"HIVEMIND_PYTHON": "/no/such/python"})

    def after_the_failure(_):
        wait_for(lambda: list(data_folder(claude).glob("*.problem")), "the build to fail")
        return "Hi."

    runs = [claude.run("Hello.", [after_the_failure], *AS_EVENTS) for _ in range(2)]
    assert [shown_to_user(run).count("needs Python 3.11") for run in runs] == [1, 0]
    later = claude.run("Hello.", mark_time(claude, lambda request: INSTRUCTIONS in request.text), *ALLOW_BASH)
    assert INSTRUCTIONS in later.requests[-1].text, "the server was disabled for later sessions"


def test_slash_commands_show_their_output_and_keep_arguments_as_text(bob, ready):
    claude = ready(bob)

    def command(prompt):
        run = claude.run(prompt, (), NO_SERVERS, *AS_EVENTS)
        return shown_to_user(run), run.requests[0].text

    text = "it's $HOME; $(touch a) `touch b` !`touch c` * 登录"
    command(f'/hivemind:run add decision style "{text}"')
    assert bob.entries()["style"].text == text
    assert bob.git("status", "--porcelain") == ""

    assert all("登录" in seen for seen in command("/hivemind:plan"))
    assert all(bob.name in seen for seen in command("/hivemind:status"))
    assert "Nothing was run" in command("/hivemind:run note it's late")[0]
    refusal = command("/hivemind:run show nothing-like-it")[0]
    assert "/hivemind:run plan" in refusal
    assert "exit status 1" in refusal


def test_an_idle_agent_is_woken_by_the_answer_that_it_waits_for(alice, bob, ready):
    alice.run("add", "question", "host", "Which host?")
    claude = ready(bob)
    script = once_tools_are_there(claude, tool(PREFIX + "plan_wait", key="host", seconds=0), "I am waiting.")
    with claude.interactive("Deploy it.", script, *ALLOW_BASH):
        wait_for(lambda: waiting_in(bob) == ["sleeper", "watcher"], "the agent to wait", timeout=120)
        before = len(claude.api.lane(None))
        alice.run("answer", "host", "Fly, in Paris")
        woken = wait_for(lambda: claude.api.lane(None)[before:], "a turn that nobody prompted")[0]
    assert "Fly, in Paris" in woken.text and "Your wait is over" in woken.text


def test_an_invited_teammate_is_offered_the_plugin_until_it_is_installed(
    team, alice, plugin_url, built_environment, tmp_path
):
    alice.run("add", "goal", "launch", "A recipe site by Sunday")
    alice.run("sync")
    message = alice.run("invite", "--from", plugin_url).stdout
    (line,) = (line.strip() for line in message.splitlines() if line.strip().startswith("/"))
    alice.git("add", ".claude")
    alice.git("commit", "-m", "Offer hivemind")
    alice.git("push")
    bob = team.join("Bob")
    bob.sync()

    with Claude(tmp_path / "home", bob.path, os.environ) as claude:
        data_folder(claude).mkdir(parents=True)
        (data_folder(claude) / built_environment.name).symlink_to(built_environment)
        with claude.interactive("Hello") as screen:
            wait_for(lambda: f"Tojoin,type{line.replace(' ', '')}" in screen.text, "the offer")
            known = claude.config / "plugins/known_marketplaces.json"
            wait_for(lambda: known.exists() and b"hivemind" in known.read_bytes(), "the marketplace to be added")
        assert not (claude.config / "plugins/cache").exists()
        assert claude.cli(*line.removeprefix("/").split()).returncode == 0
        assert bob.git("status", "--porcelain") == ""
        (group,) = json.loads((bob.path / ".claude/settings.json").read_bytes())["hooks"]["SessionStart"]
        assert run_program(["sh", "-c", group["hooks"][0]["command"]], bob.path, claude.env, "", 60).stdout == ""

        # In a checkout without the file, the address can only come from Claude Code's own record.
        bob.git("reset", "--hard", "HEAD~")
        run = claude.run("/hivemind:run invite", (), NO_SERVERS, *AS_EVENTS)
    assert "A recipe site by Sunday" in run.requests[0].text
    assert f"pipx install git+{plugin_url} && hivemind install" in shown_to_user(run)
    assert bob.git("hash-object", ".claude/settings.json") == alice.git("rev-parse", "HEAD:.claude/settings.json")
