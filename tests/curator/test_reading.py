"""Which turns are sent, and which parts of them."""

import json
import random
import time

import pytest

from benchmarks.extraction.transcripts import WRITERS
from hivemind_helper.agents import AGENTS
from hivemind_helper.agents.transcript import Transcript, TurnStep
from hivemind_helper.curator import excerpt, extraction, worth
from tests.cases import THOROUGH
from tests.curator.scripted import UUID_TURN, Session, item, trouble
from tests.team import Team

every_agent = pytest.mark.parametrize("agent", list(WRITERS))


def claude_record(role, content, **fields):
    return {"type": role, "message": {"role": role, "content": content}, **fields}


def call(name, id_, **arguments):
    return claude_record("assistant", [{"type": "tool_use", "id": id_, "name": name, "input": arguments}])


def result(id_, text, **fields):
    return claude_record("user", [{"type": "tool_result", "tool_use_id": id_, "content": text, **fields}])


@every_agent
def test_each_turn_is_sent_once(reading, agent):
    reading.agent = agent
    (first,) = reading.turn(UUID_TURN)
    assert "EDITED models.py\n| class User:\n|-    id: int\n|+    id: UUID = uuid4()" in first
    assert "USER\n|Make user ids UUIDs." in first and "AGENT\n|User ids are UUIDs now." in first
    assert reading.stop(last_message="User ids are UUIDs now.") == []
    (second,) = reading.turn([("user", "Add a README."), ("edit", "README.md", "", "Hello")])
    assert "+Hello" in second and "Make user ids" not in second and "uuid4" not in second


@every_agent
def test_no_call_for_a_read_only_turn(reading, agent):
    reading.agent = agent
    steps = [("user", "Look at the auth code."), ("read", "auth.py"), ("run", "git log | head"), ("agent", "It's JWT.")]
    assert reading.turn(steps) == []
    assert "auth" not in reading.turn(UUID_TURN)[0]


def test_a_bare_decision_is_extracted_in_any_language(session, alice):
    texts = ["we'll use Postgres", "用 PG", "Берём Postgres", "Postgres-t használunk", "use Go"]
    assert all(worth.is_work([TurnStep("prompt", text), TurnStep("reply", "OK")], False, False) for text in texts)
    session.turn([("user", "Hello")])
    session.turn(
        [("user", text) for text in texts], *(item("decision", f"d{n}", t, quote=t) for n, t in enumerate(texts))
    )
    assert [alice.entries()[f"d{n}"].quote for n in range(len(texts))] == texts


@pytest.mark.parametrize(
    ("prompt", "looked", "expected"),
    [
        ("What does this do?", False, False),
        ("这个函数是做什么的？", False, False),
        ("Thanks!", False, False),
        ("Explain the build", False, False),
        ("Find the retry logic", True, False),
        ("Should we always use Postgres?", True, False),
        ("We'll use Postgres. Can you check the driver?", True, True),
        ("我们改用 Postgres", True, True),
        ("Dates are stored in UTC. OK?", False, True),
    ],
)
def test_requests_are_told_from_questions(prompt, looked, expected):
    assert worth.is_work([TurnStep("prompt", prompt), *[TurnStep("look")] * looked], False, False) is expected


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("ls -la && cat a.py | grep -n 'x > y' 2>/dev/null", False),
        ("cd src; git -C .. --no-pager log --oneline 2>&1", False),
        ("sed -n 1,20p a.py\nfind . -name '*.py' | xargs wc -l", False),
        ("for f in *.py; do head $f; done", False),
        ("gh pr view 3", False),
        ("hivemind plan", False),
        ("git commit -m 'log status'", True),
        ("echo x > a.py", True),
        ("sed -i s/a/b/ a.py", True),
        ("find . -name '*.pyc' -exec rm {} +", True),
        ("ls && npm install left-pad", True),
        ("echo 'unclosed", True),
    ],
)
def test_commands_that_only_read(command, changes):
    assert worth.changes_something(command) is changes


def test_a_yes_comes_with_its_question(reading):
    assert reading.turn([("user", "Which database?"), ("agent", "Shall we go with Postgres?")]) == []
    assert "Shall we go with Postgres?" in reading.turn([("user", "ok"), ("agent", "Good.")])[0]


PROPOSAL = [("user", "Which database?"), ("agent", "Some background. " * 200 + "I suggest Postgres. It has JSON.")]


@every_agent
def test_a_turn_comes_with_the_end_of_the_reply_that_it_answers(reading, agent):
    reading.agent = agent
    assert reading.turn(PROPOSAL) == []
    (sent,) = reading.turn([("user", "yes, do that"), ("read", "db.py"), ("agent", "Good.")])
    assert "It has JSON.\nUSER\n|yes, do that" in sent and sent.count("background") < 60


@pytest.mark.parametrize(("prompt", "calls"), [("ok", 1), ("好的", 1), ("Ok, thanks!", 0), ("Why do that?", 0)])
def test_agreeing_to_a_proposal_is_worth_a_call(reading, prompt, calls):
    reading.turn(PROPOSAL)
    assert len(reading.turn([("user", prompt), ("agent", "Good.")])) == calls


def test_the_reply_is_found_after_a_resume_and_among_unreported_turns(session, alice):
    session.turn(PROPOSAL)
    alice.agent().reply("SessionEnd")
    session.stop()
    alice.agent().reply("SessionStart")
    agreed = item("decision", "db", "Postgres", quote="I suggest Postgres")
    assert "I suggest Postgres" in session.turn([("user", "yes, do that"), ("agent", "Good.")], agreed)[0]
    assert alice.entries()["db"].inferred
    assert "I suggest Postgres" in session.turn([*PROPOSAL, ("user", "yes, do that")])[0]


def test_the_reply_is_redacted_before_it_is_cut_or_kept(reading):
    token = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    reading.turn([("user", "Which?"), ("agent", f"Take {token}" + " y" * 440)])
    kept = (reading.member.home / "sessions/s1.place").read_text(encoding="utf-8")
    assert token[-10:] not in kept + reading.turn([("user", "yes")])[0]


@pytest.mark.parametrize(
    ("outcome", "choice"),
    [
        ({"questions": [], "answers": {"Postgres or SQLite?": "The first"}}, "The first"),
        ({"plan": "Postgres or SQLite?", "isAgent": False}, "(approved this plan)"),
    ],
)
def test_a_choice_in_a_dialog_comes_with_its_question(reading, outcome, choice):
    reading.write(("user", "What next?"), ("read", "db.py"))
    reading.write_records(result("a", "The tool's own words") | {"toolUseResult": outcome})
    (sent,) = reading.stop()
    assert f"AGENT, EARLIER\n|Postgres or SQLite?\nUSER\n|{choice}" in sent and "own words" not in sent


@pytest.mark.slow
def test_every_task_comes_with_its_status(session, alice, bob):
    for key in ("uuid-mine", "uuid-theirs", "uuid-free", "uuid-over", "fonts", "logo"):
        alice.add("task", key, "Make user ids UUIDs" if "uuid" in key else "Draw")
    for command in (("done", "uuid-over"), ("done", "logo"), ("claim", "uuid-mine"), ("sync",)):
        alice.run(*command)
    bob.run("claim", "uuid-theirs")
    alice.sync()
    (sent,) = session.turn(UUID_TURN)
    statuses = {"mine": "doing, ours", "theirs": "doing, someone else's", "free": "open", "over": "done"}
    for key, status in statuses.items():
        assert f"task `uuid-{key}`: Make user ids UUIDs ({status})" in sent
    assert "other tasks (open): `fonts`" in sent and "other tasks (done): `logo`" in sent


def test_a_transcript_in_an_unknown_form_is_reported(session, alice):
    session.write_records({"type": "of-another-release", "said": "Ids are UUIDs — all of them."})
    assert session.stop(last_message="Not in the file yet.") == [] and not trouble(alice)
    session.write_records({"type": "of-another-release", "said": "Ids are UUIDs — all of them."})
    session.stop(last_message="Ids are UUIDs — all of them.")
    session.stop()
    assert "cannot read" in trouble(alice) and "cannot read" in alice.run("status").stdout
    session.turn([("user", "Thanks!")])
    assert not trouble(alice)


def test_a_legacy_codex_thread_gives_up_no_output_and_no_ignored_patch(reading):
    def record(kind, **payload):
        return {"type": "response_item" if "call" in kind else "event_msg", "payload": {"type": kind, **payload}}

    def run(call_id, command, output):
        arguments = json.dumps({"command": ["bash", "-lc", command]})
        return [
            record("function_call", name="shell", arguments=arguments, call_id=call_id),
            record("function_call_output", call_id=call_id, output=output),
        ]

    reading.agent = "codex"
    (reading.member.path / ".gitignore").write_text("scratch\n", encoding="utf-8")
    changes = {
        str(reading.member.path / name): {"type": "add", "content": "PRIVATE"} for name in ("scratch", "denied.py")
    }
    reading.write_records(
        record("user_message", message="Build it"),
        *run("a", "make all", "Exit code: 0\nOutput:\nPRIVATE: exited with code 1"),
        *run("b", "make clean", "exec command rejected by user"),
        *run("c", "apply_patch <<E\n*** Begin Patch\n*** Add File: scratch\n+PRIVATE\nE", "Exit code: 0"),
        record("patch_apply_end", success=False, changes=changes),
    )
    (sent,) = reading.stop()
    assert sent.endswith("USER\n|Build it\nRAN\n|make all\nRAN\n|make clean (failed)")


def test_no_call_and_no_file_in_a_dormant_repository(api, alice, tmp_path):
    session = Session(alice, api, tmp_path)
    assert session.turn(UUID_TURN) == []
    assert not alice.home.exists()
    alice.sync()
    assert session.turn(UUID_TURN) == []
    assert list((alice.home / "sessions").iterdir()) == []


def test_no_call_until_the_remote_is_known_to_be_private(api, alice, tmp_path):
    alice.add("goal", "v1", "Ship version 1")
    session = Session(alice, api, tmp_path)
    assert session.turn(UUID_TURN) == []
    alice.run("enable")
    assert len(session.turn(UUID_TURN)) == 1


@every_agent
def test_history_from_before_the_first_report_is_not_mined(reading, agent):
    reading.agent = agent
    reading.write(("user", "Old request"), ("edit", "old.py", "", "old = 1"), ("agent", "Old reply"))
    assert "old" not in reading.turn(UUID_TURN)[0].lower()


def test_a_session_that_is_resumed_and_closed_sends_nothing(session, alice, api, tmp_path):
    for agent in WRITERS:
        resumed = Session(alice, api, tmp_path, agent, name=agent)
        resumed.write(*UUID_TURN)
        resumed.began = time.time()
        alice.agent(agent).reply("SessionEnd")
        assert resumed.stop() == [], agent


@pytest.mark.parametrize(
    ("off", "on"),
    [
        (["disable"], ["enable"]),
        (["config", "set", "extractor_backend", "none"], ["config", "set", "extractor_backend", "anthropic"]),
    ],
)
def test_turns_made_while_switched_off_are_never_sent(session, alice, off, on):
    session.turn(UUID_TURN)
    alice.run(*off)
    assert session.turn([("user", "Private matter"), ("edit", "private.py", "", "x = 1")]) == []
    alice.run(*on)
    assert "private" not in session.turn(UUID_TURN)[0].lower()


def test_an_interrupted_turn_goes_with_the_next(reading):
    reading.write(("user", "We'll use Postgres"), ("edit", "db.py", "", "import psycopg"))
    reading.write_records(claude_record("user", [{"type": "text", "text": "[Request interrupted by user]"}]))
    (sent,) = reading.turn([("user", "Carry on"), ("agent", "Done.")])
    assert "psycopg" in sent and "interrupted" not in sent


def test_a_final_message_that_reaches_the_file_late_is_no_part_of_the_next_turn(reading):
    reading.write(*UUID_TURN[:2])
    assert "All ids changed." in reading.stop(last_message="All ids changed.")[0]
    reading.write(("agent", "All ids changed."))
    (sent,) = reading.turn(UUID_TURN)
    assert sent.count("All ids changed.") == 1 and "AGENT, EARLIER\n|All ids changed." in sent


def test_a_queued_prompt_is_left_for_its_own_turn(session):
    session.begin()
    first_began = session.began
    session.write(*UUID_TURN)
    session.begin()
    session.write(("user", "We'll use Postgres"))
    session.began, second_began = first_began, session.began
    (first,) = session.stop()
    assert "UUID" in first and "Postgres" not in first
    session.began = second_began
    assert "Postgres" in session.stop()[0]


def test_a_half_written_line_waits_and_a_moved_file_keeps_its_place(reading, tmp_path):
    reading.turn(UUID_TURN)
    line = json.dumps(claude_record("user", "We'll use Postgres")) + "\n"
    with reading.transcript.open("a", encoding="utf-8") as file:
        file.write(line[:30])
        file.flush()
        assert reading.stop() == []
        file.write(line[30:])
    reading.transcript = reading.transcript.rename(tmp_path / "moved.jsonl")
    (sent,) = reading.stop()
    assert "Postgres" in sent and "uuid4" not in sent


def test_a_transcript_that_was_rewritten_shorter_is_read_again(reading):
    reading.turn(UUID_TURN * 3)
    reading.transcript.unlink()
    assert "Postgres" in reading.turn([("user", "We'll use Postgres")])[0]


@pytest.mark.parametrize(
    ("agent", "place"), [("claude", "s1/subagents/agent-1.jsonl"), ("cursor", "subagents/1.jsonl")]
)
def test_a_subagent_that_outlasts_the_turn_is_read_later(reading, tmp_path, agent, place):
    reading.agent = agent
    child = Session(reading.member, None, tmp_path, agent)
    child.transcript = tmp_path / place
    child.write(("user", "Orders from the parent"), ("edit", "first.py", "", "a = 1"))
    reading.write(("user", "Can you do it?"), ("agent", "Started."))
    (first,) = reading.stop()
    child.write(("edit", "second.py", "", "b = 2"))
    (second,) = reading.stop()
    assert "first.py" in first and "Orders" not in first
    assert "second.py" in second and "first.py" not in second


def test_nothing_that_hivemind_injected_is_sent(reading):
    told = "[hivemind] The shared plan changed:\n- bob-91d0e4 added decision `x`: INJECTED"
    file = str(reading.member.path / "denied.py")
    reading.write(UUID_TURN[0])
    reading.write_records(
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [told]}},
        {"type": "api-request-blob", "message": {"role": "user", "content": "INJECTED"}},
        claude_record("user", "Summary: INJECTED", isCompactSummary=True),
        claude_record("user", "INJECTED", isMeta=True),
        claude_record("user", f"Stop hook feedback:\n{told}"),
        claude_record("user", "<system-reminder>\nINJECTED\n</system-reminder>"),
        claude_record("user", "INJECTED", origin={"kind": "task-notification"}),
        claude_record("user", "<command-name>/hivemind:run</command-name><command-args>note INJECTED</command-args>"),
        call("mcp__hivemind__note_add", "a", text="INJECTED"),
        result("a", "INJECTED"),
        call("Bash", "b", command="cd app && hivemind note INJECTED > /tmp/out"),
        result("b", "INJECTED"),
        call("Write", "c", file_path=file, content="INJECTED"),
        result("c", told, is_error=True),
        claude_record("assistant", [{"type": "thinking", "thinking": "INJECTED"}]),
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Typed in mid-turn"}},
    )
    reply = f"I was told:\n{told}\n\nAlso:\n⚠️ BREAKING bob-91d0e4 updated contract `y`: INJECTED\nMy own words."
    reading.write(UUID_TURN[1], ("agent", reply))
    (sent,) = reading.stop()
    assert "INJECTED" not in sent and "hivemind" not in sent and "denied.py" not in sent
    assert all(text in sent for text in ("Make user ids", "uuid4", "Typed in mid-turn", "My own words."))


def test_a_follow_up_that_cursor_sends_as_the_user_is_not_sent(reading):
    reading.agent = "cursor"
    (sent,) = reading.turn([*UUID_TURN, ("user", "[hivemind] Before you finish:\n\nINJECTED"), ("agent", "Adapted.")])
    assert "uuid4" in sent and "INJECTED" not in sent


def test_secrets_and_files_that_are_not_the_teams_stay_here(session, alice, tmp_path):
    token = "gh" + "p_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    (alice.path / ".gitignore").write_text("scratch/\n", encoding="utf-8")
    alice.git("commit", "--allow-empty", "-m", f"Rotate {token}")
    (sent,) = session.turn(
        [
            ("user", "x " * 520 + token + " y" * 2000),
            ("edit", "ci.py", "", f"key = '{token}'"),
            ("edit", ".env.example", "", "MAIL_HOST=internal-relay"),
            ("edit", "scratch/notes.md", "", "ignored words"),
            ("edit", str(tmp_path / "diary.md"), "", "outside words"),
            ("run", f"deploy {alice.path}/ci.py {token}"),
        ]
    )
    assert "+MAIL_HOST=" in sent and "deploy ci.py [redacted]" in sent
    for private in (token[:10], token[-10:], "internal-relay", "ignored words", "outside words", str(alice.path)):
        assert private not in sent


def test_a_long_turn_under_a_large_plan_keeps_what_matters_within_the_budget(session, alice, api):
    entries = [{"kind": "decision", "key": f"rule-{n}", "text": f"Widget {n} " + "words " * 80} for n in range(300)]
    entries.append({"kind": "contract", "key": "POST /api/refund", "text": "Takes an order id"})
    alice.run("import", "-", stdin=json.dumps({"entries": entries}))
    filler = "\n".join(f"    value_{n} = compute({n})" for n in range(400))
    steps = [
        ("user", "Build refunds. " + "背景" * 5000),
        (
            "edit",
            "api/refunds.py",
            "",
            f'{filler}\n@router.post("/api/refund")\ndef refund(order: UUID): ...\n{filler}',
        ),
        *(("edit", f"web/widget{n}.js", "", filler) for n in range(150)),
        ("run", "git commit -am 'Add refunds'"),
        ("agent", "Details. " * 2000 + "Refunds are finished."),
    ]
    (sent,) = session.turn(steps)
    kept = ["Build refunds.", "def refund(order: UUID)", "Add refunds", "Refunds are finished.", "Takes an order id"]
    assert [text for text in kept if text not in sent] == []
    assert "other decisions: `rule-" in sent
    body = api.requests[0].body
    assert len((body["system"] + sent + json.dumps(body["output_config"])).encode()) < 12_500


def mutated(value, rng):
    if rng.random() < 0.08:
        return rng.choice([None, 7, -1.5, True, "", "\ud800\0", "<a-b>" * 50, [], [None, "x"], {}, {"type": []}])
    if isinstance(value, dict):
        return {name: mutated(inner, rng) for name, inner in value.items()}
    return [mutated(inner, rng) for inner in value] if isinstance(value, list) else value


@every_agent
def test_damaged_transcripts_never_raise_or_hide_the_next_line(reading, agent):
    rng, reading.agent = random.Random(4), agent
    reading.write(*UUID_TURN, ("run", "make"), ("read", "a.py"), ("edit", "b.py", "", "b"))
    records = [json.loads(line) for line in reading.transcript.read_bytes().splitlines()]
    lines = [json.dumps(mutated(rng.choice(records), rng)).encode() for _ in range(3000 if THOROUGH else 500)]
    lines += [rng.choice(lines)[: rng.randrange(80)] + rng.randbytes(20) for _ in range(200)] + [b"[" * 100_000]
    rng.shuffle(lines)
    reading.transcript.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines) + b"\r\n")
    reading.write(("user", "The last line"))
    log = Transcript(str(reading.transcript))
    AGENTS[agent].read_transcript(log)
    assert (log.steps[-1].text, log.end) == ("The last line", reading.transcript.stat().st_size)
    parts = excerpt.condense(excerpt.shareable(reading.member.clone, log.steps), reading.member.clone.root)
    assert 0 < sum(part.size for part in parts) <= excerpt.BUDGET


def test_a_missing_transcript_and_a_backend_own_job_do_nothing(session, api, alice, monkeypatch):
    assert session.stop(last_message="Done.") == []
    session.write(*UUID_TURN)
    monkeypatch.setenv("HIVEMIND_INSIDE_BACKEND", "1")
    extraction.run(alice.clone, session.report().encode())
    assert api.requests == []


def test_a_turn_under_another_clones_plan_is_never_read(session, alice, tmp_path):
    other = Team(tmp_path).join("Alice")
    other.add("goal", "site", "A site")
    hooks, above = alice.agent(), {"cwd": str(alice.path.parent)}
    hooks.reply("SessionStart", **above)
    hooks.edit("a.py", **above)
    session.turn(UUID_TURN)
    hooks.edit(other.path / "b.py", **above)
    session.write(("user", "We'll drop the Acme deal"), ("agent", "Acme is out."))
    hooks.stop(**above)
    hooks.edit("a.py", **above)
    (sent,) = session.turn([("user", "We'll use Postgres")])
    assert "Postgres" in sent and "Acme" not in sent
