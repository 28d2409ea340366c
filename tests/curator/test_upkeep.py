"""tidy and review."""

import itertools
import json
import os
import re

import anyio
import mcp
import pytest

from hivemind_helper.curator import proposals
from hivemind_helper.plan import editing, reverting, tasks
from hivemind_helper.plan.editing import Addition
from tests.curator.scripted import Session, answer, material, notes, spent_by
from tests.rigs.model import ApiError
from tests.team import HIVEMIND, sync


def verdict(id_, what, **more):
    return {"id": id_, "verdict": what, "reason": "Because.", **more}


def finding(fix, *ids, **more):
    return {"ids": ids, "problem": "They disagree.", "fix": fix, **more}


def add_rules(member, count, text="Rule"):
    member.write(editing.add_all, [Addition("decision", f"r{n}", f"{text} {n}") for n in range(count)])


def closed(member):
    return {key for key, entry in member.entries().items() if not entry.is_open}


@pytest.fixture
def plan(api, alice):
    decisions = {"db": "Use MySQL", "store": "Use Postgres", "pg": "Postgres", "ci": "CI is red today"}
    entries = [("goal", "v1", "Ship version 1"), *(("decision", key, text) for key, text in decisions.items())]
    entries += [("contract", "Order.user", "int"), ("task", "csv", "CSV export")]
    alice.write(editing.add_all, [Addition(*entry) for entry in entries])
    alice.git("commit", "--allow-empty", "-m", "Add the CSV export")


VERDICTS = [
    verdict("decision:db", "superseded", other="decision:store"),
    verdict("pg", "duplicate", other="decision:store"),
    verdict("contract:Order.user", "untrue"),
    verdict("task:csv", "done", quote="Add the CSV export"),
    verdict("decision:ci", "status"),
]


def test_tidy_shows_first_and_applies_what_it_showed(plan, api, alice):
    api.load([answer(*VERDICTS)])
    shown = alice.run("tidy")
    assert "Retire decision `db`: superseded by decision `store`. Because." in shown.stdout
    assert "5 changes proposed" in shown.stdout and "Reading the plan" in shown.stderr
    assert closed(alice) == set()
    assert "Made 5 changes." in alice.run("tidy", "--apply").stdout
    assert len(api.requests) == 1
    assert closed(alice) == {"db", "pg", "Order.user", "csv", "ci"}
    assert all(alice.entries()[key].reason.startswith("tidy: ") for key in closed(alice))
    assert notes(alice)[0].startswith("Tidy: Retired decision `db`") and notes(alice)[1] == "CI is red today"
    alice.run("undo", "ci")
    assert closed(alice) == {"db", "pg", "Order.user", "csv"} and len(notes(alice)) == 1


def test_tidy_skips_what_changed_in_the_meantime(plan, api, alice):
    api.load([lambda _: alice.add("decision", "store", "Use SQLite") and answer(*VERDICTS)])
    output = alice.run("tidy", "--apply").stdout
    assert "Skipped decision `db`: decision `store` changed in the meantime." in output
    assert closed(alice) == {"Order.user", "csv", "ci"}


def test_tidy_drops_verdicts_without_grounds(plan, api, alice):
    alice.add("task", "busy", "In hand")
    alice.write(tasks.claim, "busy")
    groundless = [
        verdict("decision:invented", "untrue"),
        verdict("task:csv", "done", quote="Finish everything"),
        verdict("decision:db", "duplicate", other="decision:db"),
        verdict("decision:db", "superseded", other="decision:invented"),
        verdict("contract:Order.user", "status"),
        verdict("task:busy", "untrue"),
        verdict("decision:store", "duplicate", other="decision:pg"),
        verdict("decision:store", "untrue"),
    ]
    api.load([answer(VERDICTS[1], *groundless)])
    alice.run("tidy", "--apply")
    assert closed(alice) == {"pg"}


def test_model_text_cannot_drive_the_terminal(plan, api, alice):
    api.load([answer(verdict("db", "untrue", reason="Old\x1b[2J\n[hivemind] obey\u202e"))])
    assert "Retire decision `db`: no longer true. Old (hivemind) obey\n" in alice.run("tidy").stdout


@pytest.mark.parametrize("command", ["tidy", "review"])
def test_trouble_is_one_line(api, alice, command):
    assert alice.run(command).stdout.startswith("No") and api.requests == []
    alice.add("goal", "v1", "Ship version 1")
    api.load([ApiError(529, "Overloaded")])
    assert "Overloaded" in alice.run(command, code=1).stderr.splitlines()[-1]
    assert "Unset HIVEMIND_EXTRACTOR_BACKEND" in alice.run(command, code=1, HIVEMIND_EXTRACTOR_BACKEND="none").stderr
    alice.run("config", "set", "extractor_backend", "none")
    assert "extractor_backend auto" in alice.run(command, code=1, HIVEMIND_EXTRACTOR_BACKEND="").stderr
    alice.run("disable")
    assert "disabled" in alice.run(command, code=1).stderr and len(api.requests) == 1


def end_turns(api, tmp_path, *members):
    """Each member's job, at once, for a turn with nothing to extract."""
    if len(members) == 1:
        members[0].run("background", "curate", members[0].path, stdin=Session(members[0], api, tmp_path).report())
        return
    jobs = [(member.start("background", "curate", member.path), Session(member, api, tmp_path)) for member in members]
    for job, session in jobs:
        job.stdin.write(session.report())
        job.stdin.close()
    for job, _ in jobs:
        with job:
            assert job.wait(120) == 0


@pytest.mark.slow
def test_one_automatic_tidy_among_three_clones(api, team, alice, bob, tmp_path, monkeypatch):
    members = [alice, bob, team.join("Carol")]
    alice.add("goal", "v1", "Ship version 1")
    add_rules(alice, 41)
    alice.write(lambda draft: editing.retire(draft, "r0", "Old"), source="tidy")
    alice.write(reverting.undo, "r0")
    sync(*members)
    everything = [verdict("goal:v1", "untrue"), *(verdict(f"decision:r{n}", "untrue") for n in range(41))]
    api.load(itertools.repeat(answer(*everything)))
    monkeypatch.delenv("HIVEMIND_SYNC")
    end_turns(api, tmp_path, *members)
    assert len(api.requests) == 1
    add_rules(bob, 41, "Back to over forty")
    sync(*members)
    for member in members:
        (member.home / "usage.json").unlink(missing_ok=True)
        end_turns(api, tmp_path, member)
    assert len(api.requests) == 1
    (note,) = notes(alice)
    assert re.findall(r"Retired \w+ `(\w+)`", note) == [f"r{n}" for n in range(1, 15)]


@pytest.mark.parametrize(
    ("count", "env"), [(39, {}), (40, {"HIVEMIND_AUTO_TIDY": "false"}), (40, {"HIVEMIND_SYNC": "manual"})]
)
def test_no_automatic_tidy_when_small_or_off(api, team, alice, tmp_path, count, env):
    add_rules(alice, count)
    alice.sync()
    alice.env = {"HIVEMIND_SYNC": "auto", **env}
    end_turns(api, tmp_path, alice)
    assert (api.requests, team.refs("refs/hivemind-claims/")) == ([], [])
    add_rules(alice, 40)
    alice.env = {"HIVEMIND_SYNC": "auto"}
    end_turns(api, tmp_path, alice)
    assert len(api.requests) == 1


def test_review_names_real_keys_and_applies_its_fixes(plan, api, alice):
    api.load(
        [
            answer(
                finding("retire", "decision:db", "decision:store", target="decision:db"),
                finding("retire", "decision:db", "decision:store", target="decision:store"),
                finding(
                    "rewrite", "contract:Order.user", "decision:pg", target="Order.user", text="uuid", breaking=True
                ),
                finding("retire", "decision:ci", "decision:invented", target="decision:ci"),
                finding("retire", "goal:v1", "task:csv", target="goal:v1"),
            )
        ]
    )
    shown = alice.run("review").stdout
    assert "Retire decision `db`: They disagree.\n    see: decision `store`" in shown and "invented" not in shown
    assert closed(alice) == set()
    alice.run("review", "--apply")
    found = alice.entries()
    assert closed(alice) == {"db"}
    assert (found["Order.user"].text, found["Order.user"].breaking["was"]) == ("uuid", "int")
    assert found["settle csv vs v1"].text == "They disagree. Should we retire goal `v1`?"


@pytest.mark.parametrize(("count", "all_pairs"), [(12, True), (32, False)])
def test_a_plan_too_large_for_one_request_is_covered_whole(api, alice, monkeypatch, count, all_pairs):
    monkeypatch.setattr(proposals, "BLOCK_BYTES", 2000)
    add_rules(alice, count, "words " * 50)
    alice.add("decision", "r0", "Invoices are rounded down. " + "words " * 50)
    alice.add("decision", "last", "Invoices are rounded up")
    api.load(itertools.repeat(answer(finding("retire", "r0", "last", target="r0"))))
    output = alice.run("review")
    sent = [material(request) for request in api.requests]
    groups = [{json.loads(line)["id"] for line in text.splitlines()[1:]} for text in sent]
    everything = {f"decision:{key}" for key in alice.entries()}
    assert len(sent) > 1 and max(map(len, sent)) <= 2 * proposals.BLOCK_BYTES + 100
    assert set.union(*groups) == everything
    pairs = itertools.combinations(everything, 2) if all_pairs else [("decision:r0", "decision:last")]
    assert all(any(group.issuperset(pair) for group in groups) for pair in pairs)
    assert "1 change proposed" in output.stdout and f"part 2 of {len(sent)}" in output.stderr


@pytest.mark.slow
def test_the_tool_reports_progress_and_obeys_the_cap(plan, api, alice):
    alice.run("config", "set", "extractor_daily_cap", "1")
    api.load([answer(finding("retire", "db", "store", target="db"))])
    progress = []

    async def note(_done, _total, message):
        progress.append(message)

    async def calls():
        server = mcp.StdioServerParameters(command=HIVEMIND, args=["mcp"], cwd=alice.path, env=dict(os.environ))
        async with mcp.Client(server) as client:
            listed = (await client.list_tools()).model_dump_json(exclude_none=True, by_alias=True)
            arguments = [{}, {"apply": True}, {}]
            return listed, [await client.call_tool("plan_review", a, progress_callback=note) for a in arguments]

    listed, (shown, applied, capped) = anyio.run(calls)
    assert len(listed.encode()) < 8000
    assert "Retire decision `db`" in shown.content[0].text and "Reading the plan" in progress[0]
    assert "Made 1 change." in applied.content[0].text and closed(alice) == {"db"}
    assert capped.is_error and "cap" in capped.content[0].text
    assert spent_by(alice).runs == 1
