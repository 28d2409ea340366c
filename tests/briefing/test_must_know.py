"""What a reader must not miss follows from the plan, whatever becomes of the stream of changes."""

import itertools
import time

import pytest

from hivemind_helper.clone import globs as paths
from hivemind_helper.plan import editing, reverting
from hivemind_helper.plan.editing import Addition
from tests.team import sync, told


def many(count, kind="decision", text="Routine", **options):
    return [Addition(kind, f"{kind[0]}{number}", text, **options) for number in range(count)]


@pytest.fixture(params=["rebuild", *(pytest.param(way, marks=pytest.mark.slow) for way in ("purge", "flood"))])
def reset(request, alice, bob):
    """Brings Alice's writes to Bob, and has his changes start afresh."""

    def reset():
        sync(alice, bob)
        before = bob.hive().pulse.latest_news[0]
        if request.param == "purge":
            alice.write(reverting.purge, alice.hive().note("Unrelated").entry.key)
        elif request.param == "flood":
            alice.write(editing.add_all, many(301))
        else:
            (bob.home / "index.db").unlink()
        sync(alice, bob)
        assert bob.hive().pulse.latest_news[0] != before

    return reset


def everything(agent, **fields):
    return "\n".join(iter(lambda: agent.step(**fields), ""))


def test_a_lost_claim_is_told_once(agent, alice, bob, reset):
    bob.hive(session="s1").claim("signup")
    agent.step()
    alice.hive().claim("signup", take_over=True)
    reset()
    assert "You lost your claim on task `signup`" in agent.step()
    assert "You lost" not in everything(agent) + agent.start("compact") + bob.agent("later").start()


def test_an_unseen_text_is_not_written_over(agent, alice, bob, reset):
    alice.add("contract", "User.id", "uuid")
    reset()
    write = ("add", "contract", "User.id", "int, not null")
    assert "wrote contract `User.id`: uuid" in bob.run(*write, code=1, CLAUDE_CODE_SESSION_ID="s1").stderr
    bob.run(*write, CLAUDE_CODE_SESSION_ID="s1")


def test_a_text_that_no_briefing_had_room_for_is_unseen_until_it_is_read(alice, bob):
    alice.write(editing.add_all, many(200, text="A long rule. " * 10))
    sync(alice, bob)
    shown = bob.agent().start()
    bob.env = {"CLAUDE_CODE_SESSION_ID": "s1"}
    seen = next(f"d{number}" for number in range(200) if f"`d{number}`" in shown)
    unseen, read, *_ = (f"d{number}" for number in range(200) if f"`d{number}`" not in shown)
    bob.run("show", read)
    assert [bob.run("add", "decision", key, "Mine", code=None).returncode for key in (seen, read, unseen)] == [0, 0, 1]


def test_what_a_subagent_was_told_does_not_count_for_its_parent(agent, alice, reset):
    alice.add("contract", "User.id", "uuid", breaking=True)
    reset()
    assert "BREAKING" in agent.step(agent_id="sub")
    assert "uses a contract" in agent.try_edit("show.py", "user.id")


def test_a_briefing_that_the_model_has_not_read_yet_still_stops_an_edit(agent, alice, reset):
    agent.reply("PostToolBatch")
    alice.add("contract", "User.id", "uuid", breaking=True)
    reset()
    assert "BREAKING" in agent.step()
    assert "uses a contract" in agent.try_edit("show.py", "user.id")
    agent.reply("PostToolBatch")
    assert "uses a contract" not in agent.try_edit("show.py", "user.id")


def test_questions_and_answers_that_a_briefing_has_no_room_for_follow_it(agent, alice, bob):
    bob.add("question", "host", "Where?", session="s1")
    sync(bob, alice)
    alice.write(editing.answer, "host", "On Fly")
    alice.write(editing.add_all, many(301, text="Long " * 50) + many(15, "question", "Why? " * 55, to="bob"))
    sync(alice, bob)
    text = everything(agent)
    assert [text.count(f"`q{number}`") for number in range(15)] == [1] * 15 and text.count("On Fly") == 1


def test_a_break_is_told_however_long_the_session_was_away(agent, alice, bob, reset, monkeypatch):
    later = itertools.count(time.time() + 60)
    monkeypatch.setattr(time, "time", lambda: next(later))
    alice.add("contract", "User.id", "uuid", breaking=True)
    reset()
    later = itertools.count(time.time() + 5 * 86400)
    assert "BREAKING" in agent.start("resume") and "BREAKING" not in bob.agent("new").start()


@pytest.mark.slow
@pytest.mark.parametrize(("entries", "resumes"), [(250, True), (250, False), (50, True)])
def test_a_session_far_behind_gets_one_briefing(agent, alice, bob, entries, resumes):
    for round_ in range(3):
        alice.write(editing.add_all, many(entries, text=f"Version {round_}. " * 20))
        sync(alice, bob)
    assert "Your team's shared plan" in (agent.start("resume") if resumes else agent.step())
    assert agent.step() == ""


def test_every_outage_and_every_recovery_is_told(agent, bob, team):
    away = team.origin.with_name("away")
    for _ in range(2):
        team.origin.rename(away)
        for _ in range(5):
            bob.run("sync", code=1)
        assert "Sync is offline" in agent.step() and agent.step() == ""
        away.rename(team.origin)
        bob.sync()
        assert "Sync works again" in agent.step() and agent.step() == ""


def test_a_circle_that_two_edits_closed_is_flagged(agent, alice, bob, publish):
    publish("task", "mail", "Emails")
    agent.step()
    bob.add("task", "mail", "Emails", after=["signup"], session="s1")
    publish("task", "signup", "Signup form", after=["mail"])
    for text in (agent.step(), bob.agent("new").start(), bob.run("plan").stdout):
        assert "in a circle" in text


def test_globs_that_cannot_match_are_never_compiled(agent, alice, bob, monkeypatch):
    for number in range(20):
        agent.edit(f"src/part{number}/file.py")
    globs = [[f"pkg{task}/**/mod{n}*.py" for n in range(99)] + [f"src/part{task}/*.py"] for task in range(90)]
    alice.write(editing.add_all, [Addition("task", f"t{n}", "Work", paths=each) for n, each in enumerate(globs)])
    sync(alice, bob)
    tried, match = [], paths.fnmatchcase
    monkeypatch.setattr(paths, "fnmatchcase", lambda *pair: tried.append(pair) or match(*pair))
    assert told(agent.reply("PostToolBatch")).count("overlaps your files") == len(tried) == 20


def test_matching_gives_up_when_its_time_is_spent(monkeypatch):
    monkeypatch.setattr(time, "thread_time", itertools.count(step=0.1).__next__)
    files = paths.Files(["a.py", "z.py"])
    assert files.under(["a*", *["*.c"] * 10, "z*"]) == ["a.py"] and files.under(["a*"]) == []


def test_a_lost_claim_follows_the_session_into_another_worktree(agent, alice, bob):
    bob.hive(session="s1").claim("signup")
    bob.git("worktree", "add", "--quiet", "second")
    alice.hive().claim("signup", take_over=True)
    sync(alice, bob)
    assert "You lost your claim" in agent.step(cwd=str(bob.path / "second"))


@pytest.mark.parametrize("changed_by", ["teammate", "itself"])
def test_a_text_that_was_changed_back_is_unseen_again(agent, alice, bob, publish, changed_by):
    if changed_by == "itself":
        bob.add("contract", "User.id", "uuid", source="agent", session="s1")
        sync(bob, alice)
    else:
        publish("contract", "User.id", "uuid")
    agent.step()
    publish("contract", "User.id", "int")
    bob.run("add", "contract", "User.id", "uuid, v7", code=1, CLAUDE_CODE_SESSION_ID="s1")
