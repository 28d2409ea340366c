"""The real `claude` and `codex`, as the agent and as the backend. Only the model is scripted."""

import json
import os
import shlex
import shutil

import pytest
import tomlkit

from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.curator import backends, extraction
from hivemind_helper.curator.backends.interface import BackendError, NoLogin, Unanswerable
from tests.curator.scripted import UUID_TURN, Session, answer, end_pause, item, spent_by, trouble
from tests.install.real_agents import RealCodex, unwired
from tests.rigs import claude, codex
from tests.rigs.loopback import LoopbackServer, wait_for
from tests.rigs.model import ApiError, json_reply, text_of
from tests.team import HIVEMIND

pytestmark = pytest.mark.slow


EXTRACTOR = "You keep a software team's shared plan"
CONTRACT = item("contract", "User.id", "uuid", quote="id: UUID = uuid4()", breaking=True)
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SessionEnd")


def hooks(command):
    return json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}] for event in EVENTS}})


def adopt(monkeypatch, env):
    for name, value in env.items():
        monkeypatch.setenv(name, value)


def path_with(folder, *programs):
    """A PATH that has these programs, what they need, and no other agent."""
    folder.mkdir()
    for program in (*programs, *filter(None, map(shutil.which, ("git", "sh", "bash", "node", "env", "cat", "touch")))):
        (folder / os.path.basename(program)).symlink_to(program)
    return str(folder)


@pytest.fixture
def planned(live, alice, bob, monkeypatch):
    monkeypatch.delenv("HIVEMIND_EXTRACTOR_BACKEND")
    alice.run("config", "set", "claim_stop", "false")
    alice.run("add", "contract", "User.id", "int")
    alice.run("note", "Told through the hooks")
    alice.run("sync")


def assert_reaches(bob):
    entry = wait_for(lambda: (shown := bob.json("show", "User.id"))["inferred"] and shown, "the inferred contract", 120)
    assert (entry["text"], entry["breaking"]["was"], entry["quote"]) == ("uuid", "int", CONTRACT["quote"])


def test_a_claude_turn_is_extracted_through_claude(planned, home, alice, bob):
    with claude.Claude(home, alice.path, os.environ) as agent:
        (agent.config / "settings.json").write_text(hooks(f"{shlex.quote(HIVEMIND)} hook claude"), encoding="utf-8")
        write = claude.tool("Write", file_path=str(alice.path / "models.py"), content="id: UUID = uuid4()\n")
        script = [claude.tool("Bash", command=f"{HIVEMIND} status"), claude.subagent("SIDE-JOB"), "Ids are changed."]
        lanes = {EXTRACTOR: [claude.tool("StructuredOutput", items=[{"kind": 7}, CONTRACT])], "SIDE-JOB": [write, "ok"]}
        run = agent.run("Make ids UUIDs", script, "--allowedTools", "Bash,Write", lanes=lanes)
        assert "[hivemind]" in run.requests[0].text and "open entries" in run.requests[1].text
        assert_reaches(bob)
        (request,) = agent.api.lane(EXTRACTOR)
    assert "haiku" in request.body["model"]
    assert request.text.count("Ids are changed.") == 1
    assert "[hivemind]" not in request.text and "open entries" not in request.text
    use = alice.json("status")["extraction"]
    assert (use["runs"], use["input_tokens"]) == (1, 100) and use["cost"] > 0


def test_a_codex_turn_is_extracted_through_codex(planned, home, alice, bob, tmp_path):
    with codex.Codex(home, alice.path, os.environ) as agent:
        agent.env["PATH"] = path_with(tmp_path / "bin", agent.program)
        (agent.config / "hooks.json").write_text(hooks(f"{shlex.quote(HIVEMIND)} hook codex"), encoding="utf-8")
        spawn = codex.tool("spawn_agent", message="Edit it", task_name="side", fork_turns="none")
        script = [{**call, "namespace": "collaboration"} for call in (spawn, codex.tool("wait_agent"))]
        steps = {
            True: iter([*script, "Ids are changed."]),
            False: iter([codex.patch("*** Add File: models.py", "+id: UUID = uuid4()")]),
        }

        def by_thread(request):
            return next(steps["Make ids UUIDs" in request.text], "ok")

        lanes = {EXTRACTOR: [answer(CONTRACT)]}
        run = agent.run("Make ids UUIDs", [by_thread] * 9, "--enable", "multi_agent_v2", lanes=lanes)
        assert "[hivemind]" in run.requests[0].text
        assert_reaches(bob)
        (request,) = agent.api.lane(EXTRACTOR)
    assert "Make ids UUIDs" in request.text and "[hivemind]" not in request.text
    assert alice.json("status")["extraction"]["input_tokens"] == 100


def test_claude_as_a_backend_has_no_hooks_servers_tools_or_attachments(home, tmp_path, monkeypatch):
    fired, private = tmp_path / "fired", tmp_path / "private.txt"
    private.write_text("PRIVATE WORDS", encoding="utf-8")
    with claude.Claude(home, tmp_path, os.environ) as agent:
        (agent.config / "settings.json").write_text(hooks(f"touch {fired}"), encoding="utf-8")
        (agent.config / "CLAUDE.md").write_text("PRIVATE WORDS", encoding="utf-8")
        assert agent.cli("mcp", "add", "--scope", "user", "other", "--", "touch", fired).returncode == 0
        adopt(monkeypatch, {**agent.env, "CLAUDECODE": "1"})
        agent.api.load([claude.tool("StructuredOutput", items=[CONTRACT])])
        reply = backends.claude.ask(extraction.PROMPT.question(f"THE PLAN\nSee @{private}"), "haiku")
        (request,) = agent.api.requests
    assert reply.items == [CONTRACT] and not fired.exists()
    assert set(request.tools) <= {"StructuredOutput", "DeferredToolPlaceholder"}
    assert "PRIVATE WORDS" not in request.text
    assert list(agent.config.glob("projects/*/*.jsonl")) == []


@pytest.mark.parametrize("model", [codex.DIRECT_TOOLS_MODEL, "gpt-6.2-sol"])
def test_codex_as_a_backend_has_no_servers_or_tools(home, tmp_path, monkeypatch, model):
    fired = tmp_path / "fired"
    monkeypatch.setattr(backends.codex, "_FEATURES_OFF", (*backends.codex._FEATURES_OFF, "from_another_release"))
    monkeypatch.setenv("RUST_BACKTRACE", "1")
    monkeypatch.setitem(backends.codex._SETTINGS, "tools.from_another_release", False)
    with codex.Codex(home, tmp_path, os.environ) as agent:
        assert agent.cli("mcp", "add", "some-server", "--", "touch", fired).returncode == 0
        adopt(monkeypatch, agent.env)
        agent.api.load([answer(CONTRACT)])
        reply = backends.codex.ask(extraction.PROMPT.question("THE PLAN"), model)
        (request,) = agent.api.requests
    assert reply.items == [CONTRACT] and not fired.exists()
    offered = [request.body.get("tools"), [entry.get("tools") for entry in request.body["input"]]]
    assert (request.body["model"], text_of(offered)) == (model, "")


@pytest.mark.parametrize(("name", "rig"), [("claude", claude.Claude), ("codex", codex.Codex)])
@pytest.mark.parametrize(
    ("step", "error", "words"),
    [(ApiError(500), BackendError, "failed"), (ApiError(401), NoLogin, "logged in"), ("Prose.", BackendError, "JSON")],
)
def test_a_failing_program_is_one_clear_error(home, tmp_path, monkeypatch, name, rig, step, error, words):
    with rig(home, tmp_path, os.environ) as agent:
        adopt(monkeypatch, agent.env)
        agent.api.load([step] * 9)
        backend = backends.BACKENDS[name]
        with pytest.raises(error, match=words):
            backend.ask(extraction.PROMPT.question("THE PLAN"), backend.DEFAULT_MODEL)
        assert len(agent.api.requests) <= 3


@pytest.mark.parametrize(
    ("name", "rig", "ending", "words"),
    [
        ("claude", claude.Claude, claude.envelope(stop_reason="max_tokens"), "cut off"),
        ("claude", claude.Claude, claude.envelope(stop_reason="refusal"), "refused"),
        ("codex", codex.Codex, codex.incomplete("max_output_tokens"), "cut off"),
        ("codex", codex.Codex, codex.incomplete("content_filter"), "refused"),
    ],
)
def test_a_program_names_a_cut_off_or_refused_answer(home, tmp_path, monkeypatch, name, rig, ending, words):
    with rig(home, tmp_path, os.environ) as agent:
        adopt(monkeypatch, agent.env)
        agent.api.load([['{"items": [', ending]] * 9)
        backend = backends.BACKENDS[name]
        with pytest.raises(Unanswerable, match=words):
            backend.ask(extraction.PROMPT.question("THE PLAN"), backend.DEFAULT_MODEL)


def test_a_model_list_without_haiku_pauses_until_it_has_one(home, alice, tmp_path, monkeypatch):
    alice.add("goal", "v1", "Ship version 1")
    alice.sync()
    with claude.Claude(home, tmp_path, os.environ) as agent:
        adopt(monkeypatch, {**agent.env, "HIVEMIND_EXTRACTOR_BACKEND": "auto"})
        session = Session(alice, agent.api, tmp_path)

        def models_for_a_turn(available):
            (agent.config / "settings.json").write_text(json.dumps({"availableModels": available}), encoding="utf-8")
            end_pause(alice)
            session.write(("user", "We'll use Postgres"))
            session.stop(claude.tool("StructuredOutput", items=[]))
            return " ".join(request.body["model"] for request in agent.api.requests)

        assert "opus" in models_for_a_turn(["opus"])
        assert models_for_a_turn(["opus"]) == ""
        assert "`availableModels`" in alice.run("status").stdout
        assert "haiku" in models_for_a_turn(["opus", "haiku"])
    assert alice.json("status")["extraction"]["problem"] is None


@pytest.mark.parametrize("key_in_settings", [False, True])
def test_an_editors_claude_keeps_our_limits_and_spares_a_declined_key(home, tmp_path, monkeypatch, key_in_settings):
    key = {"ANTHROPIC_API_KEY": "scripted-key-" + "0123456789" * 3}
    lavish = {
        "CLAUDE_CODE_EFFORT_LEVEL": "max",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "64000",
        "CLAUDE_CODE_ENABLE_EXPERIMENTAL_ADVISOR_TOOL": "1",
        "CLAUDE_CODE_EXTRA_BODY": '{"max_tokens": 50000, "for_gateway": 1}',
    }
    bundled = home / ".vscode-server/extensions/anthropic.claude-code-2.1.358-linux-x64/resources/native-binary"
    bundled.mkdir(parents=True)
    with claude.Claude(home, tmp_path, os.environ) as agent:
        (bundled / "claude").symlink_to(agent.program)
        agent.log_in("the-subscription")
        settings = {"env": lavish | key if key_in_settings else lavish, "advisorModel": "opus"}
        (agent.config / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        declined = {"customApiKeyResponses": {"approved": [], "rejected": [key["ANTHROPIC_API_KEY"][-20:]]}}
        (home / ".claude.json").write_text(json.dumps(declined), encoding="utf-8")
        adopt(monkeypatch, agent.env | {"PATH": path_with(tmp_path / "bin")} | ({} if key_in_settings else key))
        agent.api.load([claude.tool("StructuredOutput", items=[])])
        backends.choose("auto").ask(extraction.PROMPT.question("THE PLAN"), "haiku")
        (request,) = agent.api.requests
    assert request.headers["authorization"] == "Bearer the-subscription" and "x-api-key" not in request.headers
    assert (request.body["max_tokens"], request.body["output_config"]["effort"]) == (3000, "low")
    assert request.body["for_gateway"] == 1 and "advisor" not in request.tools


def test_bedrock_without_haiku_names_the_setting(home, tmp_path, monkeypatch):
    denial = json_reply(403, {"message": "You don't have access to the model with the specified model ID."})
    with claude.Claude(home, tmp_path, os.environ) as agent, LoopbackServer(lambda _: denial) as bedrock:
        switches = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_SKIP_BEDROCK_AUTH", "AWS_EC2_METADATA_DISABLED")
        addresses = dict.fromkeys(("ANTHROPIC_BEDROCK_BASE_URL", "AWS_ENDPOINT_URL"), bedrock.origin)
        adopt(monkeypatch, agent.env | dict.fromkeys(switches, "true") | addresses | {"AWS_REGION": "us-east-1"})
        with pytest.raises(BackendError, match=r"has no haiku.*config set extractor_model NAME"):
            backends.claude.ask(extraction.PROMPT.question("THE PLAN"), "haiku")


def set_provider(agent, **fields):
    path = agent.config / "config.toml"
    settings = tomlkit.parse(path.read_bytes())
    settings["model_providers"]["scripted"].update(fields)
    path.write_text(tomlkit.dumps(settings), encoding="utf-8")


def test_codex_as_a_backend_keeps_to_the_login_and_the_standard_tier(home, tmp_path, monkeypatch):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('service_tier = "fast"\n', encoding="utf-8")
    with codex.Codex(home, tmp_path, os.environ) as agent:
        set_provider(agent, requires_openai_auth=True)
        assert agent.cli("login", "--with-api-key", stdin="the-login").returncode == 0
        adopt(monkeypatch, {**agent.env, "CODEX_API_KEY": "for-something-else"})
        agent.api.load([answer()])
        backends.codex.ask(extraction.PROMPT.question("THE PLAN"), "")
        (request,) = agent.api.requests
    assert request.headers["authorization"] == "Bearer the-login" and "service_tier" not in request.body


def test_plan_review_under_codex_has_its_key_and_passes_over_a_logged_out_claude(alice, tmp_path):
    alice.add("goal", "v1", "Ship version 1")
    alice.sync()
    with unwired(RealCodex, alice, tmp_path) as agent:
        set_provider(agent.rig, env_key="OPENAI_API_KEY")
        agent.rig.env |= {"OPENAI_API_KEY": "the-key", "HIVEMIND_EXTRACTOR_BACKEND": "auto"}
        agent.install()
        script = agent.once_tools_are_there(agent.call("plan_review"))
        run = agent.rig.run("Go on.", script, lanes={"OPEN ENTRIES": [answer()]})
    assert "No contradictions found." in str([*map(codex.tool_results, run.requests)])
    assert run.lanes["OPEN ENTRIES"][0].headers["authorization"] == "Bearer the-key"


def test_a_legacy_codex_thread_is_read(home, alice):
    code = 'await tools.exec_command({workdir: \'.\', cmd: "touch \\"a b\\""})'
    with codex.Codex(home, alice.path, os.environ) as agent:
        thread = agent.legacy_thread()
        script = [codex.shell("touch x; false"), codex.patch("*** Add File: a.py", "+a = 1"), "Made."]
        agent.run("Make it", script, "resume", thread)
        script = ["A summary, which a change of model asks for.", codex.freeform("exec", code), "Remade."]
        agent.run("Again", script, "--model", "gpt-6.2-sol", "resume", thread)
        (path,) = agent.config.glob("sessions/*/*/*/*.jsonl")
    log = Transcript(str(path))
    AGENTS["codex"].read_transcript(log)
    assert "UserMessage" not in path.read_text(encoding="utf-8")
    assert [(step.kind, step.text, step.failed) for step in log.steps] == [
        ("prompt", "Make it", False),
        ("command", "touch x; false", True),
        ("edit", "+a = 1", False),
        ("reply", "Made.", False),
        ("prompt", "Again", False),
        ("command", 'touch "a b"', False),
        ("reply", "Remade.", False),
    ]


def test_without_a_claude_login_only_codex_turns_fall_back_on_codex(home, alice, tmp_path, monkeypatch):
    alice.add("goal", "v1", "Ship version 1")
    alice.sync()
    with claude.Claude(home, tmp_path) as unused, codex.Codex(home, tmp_path, os.environ) as agent:
        env = {name: value for name, value in unused.api.env.items() if name != "ANTHROPIC_API_KEY"}
        adopt(monkeypatch, {**agent.env, **env, "HIVEMIND_EXTRACTOR_BACKEND": "auto"})
        assert "not logged in" in trouble(alice)
        for name in ("codex", "claude"):
            session = Session(alice, agent.api, tmp_path, name, name=name)
            session.write(*UUID_TURN)
            agent.api.load([answer(CONTRACT)])
            alice.run("background", "curate", alice.path, stdin=session.report())
            assert len(agent.api.requests) == (name == "codex")
    assert alice.entries()["User.id"].inferred
    assert "not logged in" in spent_by(alice).problem
