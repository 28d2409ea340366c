"""Back-off, the cap, one run at a time, and what `status` and `doctor` say about them."""

import itertools
import threading

import pytest

from hivemind_helper.curator import ledger
from hivemind_helper.curator.diagnosis import diagnose
from tests.curator.scripted import UUID_TURN, Session, answer, end_pause, item, material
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
def test_500_turns_with_a_failing_backend_stay_under_the_cap(session, alice):
    alice.run("config", "set", "extractor_daily_cap", "25")
    assert failing_turns(session, 500, between=lambda: end_pause(alice)) == 25
    assert len(list((alice.home / "sessions").glob("*.piece"))) <= 20


def test_a_failure_backs_off_and_keeps_its_place(session, alice):
    assert failing_turns(session, 5) == 1
    ok, line = diagnose(alice.hive())
    assert not ok and "scripted failure" in line
    assert "scripted failure" in alice.run("status").stdout
    end_pause(alice)
    (sent,) = session.stop(answer(item("decision", "zero", "Rule 0", quote="Rule 0 applies")))
    assert all(f"Rule {number} applies" in sent for number in range(5))
    assert "zero" in alice.entries() and diagnose(alice.hive())[0]


@pytest.mark.parametrize(
    "failure", [ApiError(400), ApiError(401), "Here is some prose.", '{"items": 3}', '{"items": [']
)
def test_a_piece_is_given_up_after_three_tries(session, alice, failure):
    session.write(*UUID_TURN)
    for _ in range(3):
        assert len(session.stop(failure)) == 1
        end_pause(alice)
    assert session.stop() == []
    assert "gave up on a turn: it failed 3 times" in alice.log()
    assert "UUID" not in session.turn([("user", "We'll use Postgres")])[0]


def test_choosing_another_model_ends_the_pause(session, alice, api):
    failing_turns(session, 1)
    alice.run("config", "set", "extractor_model", "claude-haiku-4-5")
    assert len(session.stop()) == 1
    assert api.requests[0].body["model"] == "claude-haiku-4-5" and api.requests[0].tools == []


def test_the_cap_holds_across_processes_and_lifts_the_next_day(session, alice, api):
    alice.run("config", "set", "extractor_daily_cap", "2")
    api.load(itertools.repeat(answer()))
    for _ in range(3):
        session.write(*UUID_TURN)
        alice.run("background", "curate", alice.path, stdin=session.report())
    assert len(api.requests) == 2
    assert "2 of 2 runs today, 200 tokens in and 20 out\n" in alice.run("status").stdout
    assert alice.json("status")["extraction"]["cost"] is None
    ok, line = diagnose(alice.hive())
    assert not ok and "extractor_daily_cap" in line
    spent = ledger.load(alice.clone)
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
    assert diagnose(alice.hive()) == (
        True,
        "Extraction uses the Anthropic API with claude-haiku-5-5: 0 of 200 runs today.",
    )
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert session.turn(UUID_TURN) == []
    ok, line = diagnose(alice.hive())
    assert not ok and "ANTHROPIC_API_KEY is not set" in line
    monkeypatch.setenv("HIVEMIND_EXTRACTOR_BACKEND", "none")
    ok, line = diagnose(alice.hive())
    assert ok and "off" in line
