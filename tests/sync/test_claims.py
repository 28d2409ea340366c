import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Barrier

import pytest

from hivemind_helper.errors import Refusal
from hivemind_helper.plan import editing, tasks
from hivemind_helper.plan.editing import Addition
from hivemind_helper.store.store import Store
from hivemind_helper.sync import claims
from tests import scenes
from tests.cases import THOROUGH
from tests.rigs.loopback import wait_for
from tests.team import offline, sync

RACES = 50 if THOROUGH else 2
CLAIM_REFS = "refs/hivemind-claims/"
team = scenes.team


@pytest.fixture
def planned(team, alice, bob, monkeypatch):
    def plan_two_tasks():
        alice.write(editing.add_all, [Addition("task", "db", "Schema"), Addition("task", "ui", "Pages")])
        sync(alice, bob)

    team.play(plan_two_tasks)
    monkeypatch.setattr(claims, "_RECENT_SECONDS", 3600)  # However long ago the scene was built.


def race(members, claim):
    """Everyone claims at once. What each is told: an outcome, or a refusal."""
    start = Barrier(len(members))

    def run(member):
        hive = member.hive()
        start.wait(60)
        try:
            return claim(hive)
        except Refusal as refusal:
            return refusal

    with ThreadPoolExecutor(len(members)) as pool:
        return list(pool.map(run, members))


def assert_one_winner_in_each_race(members):
    members[0].write(editing.add_all, [Addition("task", f"t{n}", "A task") for n in range(RACES)])
    members[0].sync()
    for number in range(RACES):
        told = race(members, lambda hive, key=f"t{number}": hive.claim(key))
        (won,) = [outcome for outcome in told if not isinstance(outcome, Refusal)]
        assert won.entry.confirmed
        for member, lost in zip(members, told, strict=True):
            assert lost is won or f"is held by {member.hive().seat.calls(won.entry.holder)}" in str(lost)


@pytest.mark.timeout(1200)
@pytest.mark.slow
def test_eight_clones_race_on_a_bare_remote(team):
    assert_one_winner_in_each_race([team.join(f"Racer{n}") for n in range(8)])


@pytest.mark.timeout(1800)
@pytest.mark.slow
def test_eight_clones_race_on_gitea(team, gitea):
    url = gitea.create_repo("race").url_with(gitea.token)
    assert_one_winner_in_each_race([team.join(f"Racer{n}", url=url) for n in range(8)])


@pytest.mark.timeout(1200)
@pytest.mark.slow
def test_eight_worktrees_race(team, alice):
    for number in range(8):
        alice.git("worktree", "add", "--quiet", f"../tree{number}")
    assert_one_winner_in_each_race([team.adopt(team.folder / f"tree{n}") for n in range(8)])


@pytest.mark.slow
def test_racers_with_no_key_each_get_a_task_of_their_own(team):
    members = [team.join("Same Person", folder=f"clone{n}") for n in range(4)]
    members[0].write(editing.add_all, [Addition("task", f"t{n}", "A task") for n in range(4)])
    members[0].sync()
    assert sorted(won.entry.key for won in race(members, lambda hive: hive.claim(None))) == ["t0", "t1", "t2", "t3"]


def test_the_loser_is_told_who_holds_it_and_what_is_ready(planned, alice, bob):
    alice.run("claim", "db")
    assert f"held by {alice.name}. Ready instead: `ui`." in bob.run("claim", "db", code=1).stderr
    assert "Only its holder" in bob.run("release", "db", code=1).stderr


def test_a_confirmed_claim_beats_a_provisional_one_and_the_loser_is_told(planned, alice, bob):
    agent = bob.agent()
    agent.start()
    reconnect = offline(bob)
    assert "provisional" in bob.run("claim", "db").stdout
    alice.run("claim", "db")
    agent.step()
    reconnect()
    sync(bob, alice)
    assert alice.entries()["db"].owner == bob.entries()["db"].owner == alice.name
    assert f"You lost your claim on task `db`: {alice.name} holds it now" in agent.step()


def test_rival_provisional_claims_settle_the_same_way_and_get_confirmed(planned, alice, bob):
    for member in (alice, bob):
        reconnect = offline(member)
        member.run("claim", "db")
        reconnect()
    sync(bob, alice)
    assert alice.entries() == bob.entries()
    assert (alice.entries()["db"].owner, alice.entries()["db"].confirmed) == (bob.name, True)


def test_a_crash_between_winning_and_logging_loses_nothing(planned, alice, bob, team, monkeypatch):
    def crash(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "append", crash)
        alice.hive().claim("db")
    assert f"held by {alice.name}" in bob.run("claim", "db", code=1).stderr
    alice.sync()
    for ref in team.refs(CLAIM_REFS):
        alice.git("--git-dir", team.origin, "update-ref", "-d", ref)
    carol = team.join("Carol")
    carol.sync()
    assert carol.entries()["db"].owner == alice.name


@pytest.mark.parametrize("ending", ["release", "done"])
def test_ending_a_claim_frees_its_ref_once_the_log_is_sent(planned, alice, team, ending):
    alice.run("claim", "db")
    alice.run(ending, "db")
    assert len(team.refs(CLAIM_REFS)) == 1
    alice.sync()
    assert team.refs(CLAIM_REFS) == []


@pytest.mark.parametrize("source", ["person", "inferred"])
@pytest.mark.slow
def test_a_task_finished_between_the_look_and_the_swap_is_not_won(planned, alice, bob, monkeypatch, source):
    swap = claims.swap

    def finish_first(*arguments):
        monkeypatch.setattr(claims, "swap", swap)
        alice.hive().claim("db")
        alice.write(tasks.finish, "db", source=source)
        alice.sync()
        return swap(*arguments)

    monkeypatch.setattr(claims, "swap", finish_first)
    with pytest.raises(Refusal, match="is done"):
        bob.hive().claim("db")
    sync(bob, alice)
    assert alice.entries() == bob.entries() and alice.entries()["db"].status == "done"


def test_taking_over_tells_the_owner(planned, alice, bob):
    agent = alice.agent()
    alice.run("claim", "db")
    agent.start()
    assert f"Taken over from {alice.name}" in bob.run("claim", "db", "--take-over").stdout
    alice.sync()
    assert "You lost your claim" in agent.step()


def test_a_new_session_carries_on_but_a_parallel_one_is_refused(planned, alice):
    first = alice.agent("first")
    first.start(), alice.agent("parallel").start()
    alice.hive(session="first").claim("db")
    with pytest.raises(Refusal, match="another live session"):
        alice.hive(session="parallel").claim("db")
    alice.agent("new").start()
    assert alice.hive(session="new").claim("db").entry.claim_session == "new"
    assert "Another session in this worktree" in first.step()


@pytest.mark.slow
def test_the_same_person_carries_on_once_the_old_clone_is_quiet(planned, alice, bob, team, monkeypatch):
    alice.run("claim", "db")
    rebuilt = team.join("Alice", folder="rebuilt")
    rebuilt.run("claim", "db", code=1)
    later = time.time() + claims.QUIET_SECONDS + 60
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Refusal, match="is held by"):
        bob.hive().claim("db")
    assert rebuilt.hive().claim("db").entry.owner == rebuilt.name


def test_one_clone_wins_each_day(team):
    members = [team.join(f"Racer{n}") for n in range(3)]
    for day in (date(2030, 1, 1), date(2030, 1, 2)):
        assert sum(race(members, lambda hive, day=day: claims.win_the_day(hive.syncer(60), "tidy", day))) == 1


@pytest.mark.slow
def test_subagents_are_rivals_and_undo_is_no_way_round_a_claim(planned, alice, bob):
    alice.hive(session="s/one").claim("db")
    with pytest.raises(Refusal, match="is held by"):
        alice.hive(session="s/two").claim("db")
    assert alice.hive(session="s").claim("db").entry.owner == alice.name
    sync(alice, bob)
    assert "is a claim by" in bob.run("undo", "db", code=1).stderr
    assert "key is empty" in bob.run("claim", "", code=1).stderr


@pytest.fixture
def connections(planned, bob, team):
    """One line for each connection that Bob's clone makes. Each waits while the file `hold` exists."""
    listing = team.folder / "connections"
    listing.touch()
    for service in ("upload", "receive"):
        wait = f'while [ -e "{team.folder}/hold" ]; do sleep 0.05; done'
        bob.git("config", f"remote.origin.{service}pack", f'echo {service} >> "{listing}"; {wait}; git {service}-pack')
    return lambda: listing.read_text(encoding="utf-8").split()


@pytest.mark.parametrize("cache_is_fresh", [True, False])
def test_an_uncontested_claim_takes_two_connections(connections, bob, monkeypatch, cache_is_fresh):
    monkeypatch.setattr(claims, "_RECENT_SECONDS", 3600 if cache_is_fresh else 0)
    assert bob.hive().claim("db").entry.confirmed
    assert sorted(connections()) == ["receive", "upload"]


@pytest.mark.slow
def test_parallel_claims_share_their_connections(connections, bob, team):
    bob.write(editing.add_all, [Addition("task", f"t{number}", "Work") for number in range(6)])
    (team.folder / "hold").touch()
    with ThreadPoolExecutor(6) as pool:
        outcomes = pool.map(lambda number: bob.hive().claim(f"t{number}"), range(6))
        try:
            wait_for(lambda: len(list(bob.home.glob("sessions/*.offer"))) == 6, "every claim to wait")
        finally:
            (team.folder / "hold").unlink()
        assert [outcome.entry.confirmed for outcome in outcomes] == [True] * 6
    assert len(connections()) <= 4


@pytest.mark.parametrize("recent", [0, 3600])
@pytest.mark.slow
def test_a_provisional_claim_that_the_remote_has_is_not_taken(planned, alice, bob, monkeypatch, recent):
    monkeypatch.setattr(claims, "_RECENT_SECONDS", recent)
    alice.hive().import_json(b'[{"kind": "task", "key": "db", "text": "Schema", "status": "doing", "owner": "zed"}]')
    alice.sync()
    assert "held by zed" in bob.run("claim", "db", code=1).stderr
