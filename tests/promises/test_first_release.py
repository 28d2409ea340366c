"""What the first release stored keeps opening."""

import json
import os
import subprocess

import pytest

from tests.promises.comparing import lost
from tests.team import run_in_process

pytestmark = pytest.mark.slow

READINGS = [("plan", "--all"), ("notes",), ("show", "User.id"), ("show", "db"), ("show", "host")]


def write_one_of_everything(member):
    for command in (
        ("add", "goal", "shop", "Ship the shop"),
        ("add", "contract", "User.id", "int", "--path", "src/models.py", "--symbol", "user_id"),
        ("add", "contract", "User.id", "uuid", "--breaking"),
        ("add", "task", "db", "Schema"),
        ("add", "task", "ui", "登录 page", "--after", "db"),
        ("add", "decision", "orm", "No ORM"),
        ("retire", "orm", "--reason", "Too slow to write"),
        ("add", "question", "host", "Which host?", "--to", "alice"),
        ("claim", "db"),
        ("note", "The build takes a minute"),
    ):
        member.run(*command)


def test_a_clone_that_it_stored_opens_whole_with_every_json_field(old, alice, release):
    alice.add("decision", "tabs", "Spaces")
    alice.sync()
    write_one_of_everything(old)
    old.run("config", "set", "claim_stop", "false")
    old.run("sync")
    agent = old.agent()
    assert "Ship the shop" in agent.start()
    checked = json.loads(old.run("doctor", "--json", code=None).stdout)
    old.run("add", "decision", "unsent", "Not pushed yet")
    readings = [*READINGS, ("status",)]
    before = [old.json(*reading) for reading in readings]
    assert (len(before[0]["entries"]), before[-1]["unsent"]) == (8, 1)

    old.program = None
    assert lost(before, [old.json(*reading) for reading in readings]) == []
    assert old.run("config", "get", "claim_stop").stdout == "false\n"
    assert "Not pushed yet" in agent.step()
    report = json.loads(old.run("doctor", "--json", code=None).stdout)
    assert report.keys() >= checked.keys() and report["checks"][0].keys() >= checked["checks"][0].keys()
    old.run("sync")
    alice.sync()
    assert alice.entries() == old.entries()


def test_an_upgrade_keeps_codexs_approved_hooks_and_mends_the_others(release, home):
    def hooks():
        return [(home / name).read_text(encoding="utf-8") for name in (".codex/hooks.json", ".cursor/hooks.json")]

    subprocess.run([release / "hivemind", "install", "--only=codex,cursor"], cwd=home, check=True, capture_output=True)
    before = hooks()
    said = run_in_process(["install", "--only=codex,cursor"], home, dict(os.environ)).stdout
    assert hooks()[0] == before[0] and "void their approval" in said and str(home) not in hooks()[1]
