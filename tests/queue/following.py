"""Doing what hivemind prints, and nothing else."""

import json
import re
import subprocess

from tests.code import commit, pull
from tests.conflicts.shop import HERS, HIS, INSERT, PATH, crud
from tests.team import sync

BOTH = crud(INSERT, "invite(register(email))")
REVIEWED = crud(INSERT, "invite(email, role)")


def checked(member):
    """`check --json`. Its exit code must agree."""
    result = member.run("check", "--json", code=None)
    found = json.loads(result.stdout)
    assert result.returncode == any(each["yours"] for each in found["conflicts"])
    return found


def whose(*members):
    """For each, whether its conflicts are its own to resolve."""
    return [[each["yours"] for each in checked(member)["conflicts"]] for member in members]


def steps(member):
    return [step["run"] for step in checked(member)["next"]]


def commands_in(text):
    return re.findall(r"(?m)^\s*Run: (.+)$", text)


def follow(member, commands, resolution=None):
    """Returns the files in which git stopped. They are given that text."""
    stopped = []
    for command in filter(None, commands):
        result = sh(member, command)
        unmerged = member.git("diff", "--name-only", "--diff-filter=U").split()
        assert bool(result.returncode) == bool(unmerged), (command, result)
        if unmerged:
            assert resolution, f"{command} has conflicts"
            commit(member, dict.fromkeys(unmerged, resolution))
            stopped += unmerged
    return stopped


def finish(member, task, files, push=True):
    commit(member, files, push)
    return member.run("done", task).stdout


def both_change_one_line(alice, bob):
    """She has finished first, and both have pushed."""
    finish(alice, "invites", {PATH: HERS})
    alice.sync()
    commit(bob, {PATH: HIS}, push=True)
    sync(bob, alice)


def bob_builds_on_alice(alice, bob):
    both_change_one_line(alice, bob)
    assert follow(bob, steps(bob), BOTH) == [PATH]
    sync(bob, alice)


def sh(member, command):
    return subprocess.run(command, shell=True, cwd=member.path, capture_output=True, stdin=subprocess.DEVNULL)


def with_carol(team, *others):
    carol = team.join("Carol")
    pull(carol)
    carol.run("config", "set", "detection", "false")
    sync(*others, carol)
    carol.add("task", "audit", "Audit it")
    carol.git("switch", "--quiet", "--create", "feat/audit")
    carol.run("claim", "audit")
    return carol


def three_in_a_chain(team, alice, bob):
    """Returns Carol, who has merged Bob's branch as he has merged Alice's."""
    bob_builds_on_alice(alice, bob)
    bob.run("done", "signup")
    carol = with_carol(team, bob)
    finish(carol, "audit", {PATH: crud(INSERT, "audit(email)")})
    sync(bob, carol)
    follow(carol, steps(carol), crud(INSERT, "audit(invite(register(email)))"))
    return carol
