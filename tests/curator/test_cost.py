"""Back-off, the cap, one run at a time, and what `status` and `doctor` say about them."""

import itertools
import json
import threading

import pytest

from hivemind_helper.curator import backends
from hivemind_helper.curator.backends.interface import BackendError, dearer
from hivemind_helper.install.doctor.repository import extraction_check
from tests.cases import THOROUGH
from tests.curator.scripted import UUID_TURN, Session, answer, end_pause, item, material, notes, spent_by, trouble
from tests.rigs.claude import envelope
from tests.rigs.loopback import wait_for
from tests.rigs.model import ApiError


def failing_turns(session, count, between=lambda: None):
    calls = 0
    for number in range(count):
        session.write(("user", f"Rule {number} applies"))
        calls += len(session.stop(*[ApiError(500)] * 5))
        between()
    return calls


@pytest.mark.slow
def test_many_turns_with_a_failing_backend_stay_under_the_cap(session, alice):
    alice.run("config", "set", "extractor_daily_cap", "5")
    assert failing_turns(session, 500 if THOROUGH else 30, between=lambda: end_pause(alice)) == 5
    assert len(list((alice.home / "sessions").glob("*.piece"))) == 20


def test_a_failure_backs_off_and_keeps_its_place(session, alice):
    assert failing_turns(session, 5) == 1
    assert "scripted failure" in trouble(alice)
    assert "scripted failure" in alice.run("status").stdout
    end_pause(alice)
    (sent,) = session.stop(answer(item("decision", "zero", "Rule 0", quote="Rule 0 applies")))
    assert all(f"Rule {number} applies" in sent for number in range(5))
    assert "zero" in alice.entries() and not trouble(alice)


@pytest.mark.parametrize(
    "failures", [[ApiError(400), ApiError(401), "Here is some prose."], ['{"items": 3}', '{"items": [', ApiError(400)]]
)
def test_a_turn_is_given_up_after_three_tries(session, alice, failures):
    session.write(*UUID_TURN)
    for failure in failures:
        assert len(session.stop(failure)) == 1
        end_pause(alice)
    assert session.stop() == []
    assert "gave up on a turn: it failed 3 times" in alice.log()
    assert "uuid4" not in session.turn([("user", "We'll use Postgres")])[0]


def test_choosing_another_model_ends_the_pause(session, alice, api):
    failing_turns(session, 1)
    alice.run("config", "set", "extractor_model", "claude-haiku-4-5")
    assert len(session.stop()) == 1
    assert api.requests[0].body["model"] == "claude-haiku-4-5" and api.requests[0].tools == []


OPUS = envelope(model="claude-opus-5-6")


@pytest.mark.parametrize("reply", [answer(), "Here is some prose."])
def test_a_dearer_model_pauses_every_call_until_the_user_accepts_it(session, alice, api, reply):
    session.write(*UUID_TURN)
    assert len(session.stop([reply, OPUS])) == 1
    spent = spent_by(alice)
    spent.day, spent.failed_at = "2020-01-01", 0.0
    spent.save(alice.clone)
    alice.run("config", "set", "claim_stop", "false")
    assert session.turn([("user", "We'll use Postgres")]) == []
    refusal = alice.run("review", code=1)
    assert refusal.returncode and api.requests == []
    line = trouble(alice)
    for said in (line, alice.run("status").stdout, refusal.stderr):
        assert "paused: claude-opus-5-6 answered in place of claude-haiku-5-5" in said
        assert "`hivemind config set extractor_model claude-opus-5-6`" in said
    alice.run("config", "set", "extractor_model", "claude-opus-5-6")
    assert "Postgres" in session.stop([answer(), OPUS])[0]
    assert not trouble(alice) and alice.json("status")["extraction"]["problem"] is None


@pytest.mark.parametrize(
    ("asked", "answered", "pauses"),
    [
        ("haiku", "us.anthropic.claude-haiku-4-5-20251001-v1:0", False),
        ("haiku", "claude-sonnet-5", True),
        ("haiku", "a-family-of-tomorrow", True),
        ("sonnet[1m]", "claude-sonnet-5", False),
        ("sonnet", "claude-opus-5-6", True),
        ("opusplan", "claude-sonnet-5", False),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/x", "claude-opus-5-6", False),
    ],
)
def test_which_models_may_answer(asked, answered, pauses):
    assert dearer(asked, [answered]) == (answered if pauses else "")


@pytest.mark.parametrize(
    ("blocks", "reason", "words"),
    [
        ([answer(item("note", text="Half"))], "max_tokens", "cut off"),
        (['{"items": ['], "model_context_window_exceeded", "cut off"),
        ([], "refusal", "refused"),
    ],
)
def test_a_cut_off_or_refused_answer_is_named_and_not_bought_again(session, alice, blocks, reason, words):
    session.write(*UUID_TURN)
    session.stop([*blocks, envelope(stop_reason=reason)])
    use = alice.json("status")["extraction"]
    assert words in use["problem"] and use["input_tokens"] == 100 and notes(alice) == []
    end_pause(alice)
    assert session.stop() == []


@pytest.mark.parametrize("folder", ["", "moved"])
def test_auto_passes_over_a_key_that_was_declined_in_claude_code(api, home, monkeypatch, folder):
    key = "scripted-key-" + "0123456789" * 3
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    monkeypatch.setenv("PATH", str(home))
    if folder:
        (home / folder).mkdir()
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / folder))
    state = home / folder / ".claude.json"
    state.write_text(json.dumps({"customApiKeyResponses": {"rejected": ["another key"]}}), encoding="utf-8")
    assert backends.choose("auto") is backends.api
    state.write_text(json.dumps({"customApiKeyResponses": {"rejected": [key[-20:]]}}), encoding="utf-8")
    with pytest.raises(BackendError, match="you declined ANTHROPIC_API_KEY"):
        backends.choose("auto")
    assert backends.choose("anthropic") is backends.api


def test_status_says_when_hooks_find_no_backend(session, alice, monkeypatch):
    with monkeypatch.context() as in_hooks:
        in_hooks.delenv("ANTHROPIC_API_KEY")
        session.turn(UUID_TURN)
    assert "ANTHROPIC_API_KEY is not set" in alice.run("status").stdout
    assert trouble(alice)
    assert len(session.stop()) == 1
    assert alice.json("status")["extraction"]["problem"] is None


def test_the_cap_holds_across_processes_and_lifts_the_next_day(session, alice, api):
    alice.run("config", "set", "extractor_daily_cap", "2")
    api.load(itertools.repeat(answer()))
    for _ in range(3):
        session.write(*UUID_TURN)
        alice.run("background", "curate", alice.path, stdin=session.report())
    assert len(api.requests) == 2
    assert "2 of 2 runs today, 200 tokens in and 20 out\n" in alice.run("status").stdout
    assert alice.json("status")["extraction"]["cost"] is None
    assert "extractor_daily_cap" in trouble(alice)
    spent = spent_by(alice)
    spent.day = "2020-01-01"
    spent.save(alice.clone)
    assert len(session.stop()) == 1


@pytest.mark.slow
def test_turns_that_end_during_a_run_wait_and_are_not_lost(session, alice, api, tmp_path):
    release = threading.Event()
    api.load(itertools.chain([lambda _: release.wait(120) and answer()], itertools.repeat(answer())))
    jobs = []
    try:
        for name in ("one", "two", "three", "four"):
            other = Session(alice, api, tmp_path, name=name)
            other.write(("user", f"Rule {name} applies"))
            jobs.append(alice.start("background", "curate", alice.path))
            jobs[-1].stdin.write(other.report())
            jobs[-1].stdin.close()
            wait_for(lambda: api.requests, "the first run")
        wait_for(lambda: sum(job.poll() is not None for job in jobs) == 2, "all but one waiting job to leave")
        assert len(api.requests) == 1
    finally:
        release.set()
        for job in jobs:
            with job:
                job.wait(120)
    sent = sorted(material(request).rpartition("|")[2] for request in api.requests)
    assert sent == [f"Rule {name} applies" for name in ("four", "one", "three", "two")]


def test_damaged_files_of_ours_are_replaced(session, alice):
    session.turn(UUID_TURN)
    for name in ("usage.json", "sessions/s1.place", "sessions/1-s1.piece"):
        (alice.home / name).write_text('{"runs": "many", "offset": [', encoding="utf-8")
    assert len(session.turn(UUID_TURN)) == 1


def test_being_off_is_no_fault_and_having_no_backend_is(session, alice, monkeypatch):
    assert extraction_check(alice.hive())[1:3] == (
        "ok",
        "Extraction uses the Anthropic API with claude-haiku-5-5: 0 of 200 runs today.",
    )
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert session.turn(UUID_TURN) == []
    assert "ANTHROPIC_API_KEY is not set" in trouble(alice)
    monkeypatch.setenv("HIVEMIND_EXTRACTOR_BACKEND", "none")
    assert not trouble(alice) and "off" in extraction_check(alice.hive()).detail


@pytest.mark.parametrize(
    ("model", "thinking", "limit"),
    [("", {"type": "disabled"}, 3000), ("haiku", {"type": "disabled"}, 3000), ("claude-opus-5-6", None, 11000)],
)
def test_thinking_cannot_use_up_the_tokens_of_an_answer(session, api, alice, model, thinking, limit):
    alice.run("config", "set", "extractor_model", model)
    session.write(*UUID_TURN)
    session.stop(answer())
    (request,) = api.requests
    assert (request.body.get("thinking"), request.body["max_tokens"]) == (thinking, limit)
