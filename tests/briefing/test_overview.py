import re
import time

import pytest

from hivemind_helper.briefing.overview import INSTRUCTIONS
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.editing import Addition
from hivemind_helper.plan.text import FRAMING
from tests.team import sync, told

SECTIONS = [
    "Warnings",
    "Goals",
    "Tasks in progress",
    "Open tasks",
    "Contracts",
    "Decisions",
    "Open questions",
    "Notes of the last 24 hours",
]


def test_the_briefing_word_for_word(alice, bob):
    alice.add("goal", "web", "A web shop")
    alice.add("goal", "app", "A phone app", competes="web")
    alice.add("task", "db", "Schema")
    alice.add("task", "api", "API", after=["db"])
    alice.add("task", "ui", "Pages")
    alice.add("contract", "User.id", "int")
    alice.add("contract", "User.id", "uuid", breaking=True)
    alice.add("decision", "auth", "JWT", source="inferred")
    alice.add("question", "host", "Where?", to="Bob")
    alice.write(editing.add_note, "Staging is busy")
    alice.hive().claim("db")
    sync(alice, bob)
    assert bob.agent().start().replace(alice.name, "ALICE").replace(bob.name, "BOB").splitlines() == [
        "[hivemind] Your team's shared plan. You are BOB.",
        "Warnings:",
        "Goals compete: `web`, `app`. The team has not chosen; ask your user which to follow.",
        "⚠️ BREAKING ALICE updated contract `User.id`: uuid (was: int) [on branch main]",
        "Goals:",
        "- `web`: A web shop",
        "- `app`: A phone app",
        "Tasks in progress:",
        "- `db`: Schema (ALICE)",
        "Open tasks:",
        "- `ui`: Pages",
        "- `api`: API (blocked by `db`)",
        "Contracts:",
        "- `User.id`: uuid",
        "Decisions:",
        "- `auth`: JWT [inferred]",
        "Open questions:",
        "- `host`: Where? (from ALICE, for you)",
        "Notes of the last 24 hours:",
        "- ALICE: Staging is busy (under a minute ago)",
        INSTRUCTIONS,
        FRAMING,
    ]
    assert len(INSTRUCTIONS.encode()) < 900


@pytest.mark.parametrize("words", ['a "quoted" \\ sentence ', "一个很长的句子"])
@pytest.mark.slow
def test_a_thousand_entries_fit_with_every_section(alice, words):
    def fill(draft):
        kinds = ("task", "contract", "decision", "question")
        entries = [Addition(kinds[n % 4], f"{words[:3]}{n}", words * 40, breaking=n % 40 == 1) for n in range(1000)]
        editing.add_all(draft, [Addition("goal", "g", words * 99), *entries])
        for n in range(60):
            tasks.claim(draft, f"{words[:3]}{n * 4}")
            editing.add_note(draft, words * 40)

    alice.write(fill)
    agent = alice.agent()
    text = agent.start()
    assert re.findall(r"^([A-Z][\w ]+):$", text, re.M) == SECTIONS
    parts = dict(zip(SECTIONS, re.split(r"^[A-Z][\w ]+:$", text, flags=re.M)[1:], strict=True))
    totals = dict(zip(SECTIONS, [25, 1, 60, 190, 250, 250, 250, 60], strict=True))
    for title, part in parts.items():
        shown, more = len(re.findall("^[-⚠]", part, re.M)), re.search(r"\((\d+) more: \w+_get\)", part)
        assert shown > 0 and shown + (int(more[1]) if more else 0) == totals[title]
    assert "[shortened]" in text
    while more := agent.step():
        text += more
    assert len(set(re.findall("BREAKING .* `(.*?)`", text))) == text.count("⚠️ BREAKING") == 25
    assert len(told(agent.reply("SubagentStart", agent_id="sub")).encode()) <= 2000


def test_old_things_show_their_age_or_drop_out(alice, monkeypatch):
    three_days_ago = time.time() - 3 * 86400 - 60
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: three_days_ago)
        alice.add("task", "t", "Slow")
        alice.write(tasks.claim, "t")
        alice.add("contract", "c", "C", breaking=True)
        alice.write(editing.add_note, "Old news")
    text = alice.agent().start()
    assert "Slow (yours; no update for 3 days)" in text
    assert "BREAKING" not in text and "Old news" not in text
    assert "no update for 3 days" in alice.run("plan").stdout


def test_a_subagent_gets_the_task_in_hand_and_its_own_cursor(agent, bob, publish):
    bob.hive(session="s1").claim("signup")
    publish("contract", "User.id", "uuid", breaking=True)
    text = told(agent.reply("SubagentStart", agent_id="sub"))
    assert "`signup`: Signup form (yours)" in text and "BREAKING" in text and "Ship the shop" not in text
    publish("decision", "db", "Postgres")
    assert "Postgres" in agent.step(agent_id="sub")
    assert "Postgres" in agent.step()


def test_compaction_briefs_again_once_and_resuming_does_not(agent):
    assert agent.start("resume") == ""
    assert "Ship the shop" in agent.start("compact")
    assert agent.start("compact") == ""  # a second install reports the same one
    agent.reply("PreCompact")
    assert "Ship the shop" in agent.start("compact")


def test_a_session_that_never_started_is_briefed_by_any_hook(agent, bob):
    assert "Ship the shop" in bob.agent("installed mid-way").step()


def test_the_user_is_told_once_what_runs_in_the_background(alice):
    alice.add("goal", "g", "G")
    assert "`hivemind disable`" in alice.agent("one").reply("SessionStart")["systemMessage"]
    assert "systemMessage" not in alice.agent("two").reply("SessionStart")


def test_a_lost_claim_outlives_a_compaction_and_an_answer_outlives_the_session(agent, alice, bob):
    bob.hive(session="s1").claim("signup")
    bob.add("question", "host", "Where?", session="s1")
    sync(bob, alice)
    agent.step()
    agent.reply("PreCompact")
    alice.hive().claim("signup", take_over=True)
    alice.write(editing.answer, "host", "On Fly")
    sync(alice, bob)
    assert "You lost your claim" in agent.start("compact")
    assert agent.step() == ""
    assert "Answers to your questions:\n- `host` (Where?): On Fly" in bob.agent("next").start()
    assert "On Fly" not in alice.agent().start()
