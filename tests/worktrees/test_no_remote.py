"""A plan in a repository with no remote, and what happens when it gets one."""

import json
import re

import pytest

from tests.code import INVITE, commit, landing
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import wait_for
from tests.team import git, sync
from tests.worktrees import desk
from tests.worktrees.desk import do_task, merge, worktree

ABOUT_SYNC = re.compile(r"(?i)push|provisional|offline|unsent|not sent|not asked|pull\b")


def test_it_is_silent_and_leaves_no_trace_until_there_is_a_plan(team):
    main = desk.with_no_remote(team)
    agent = main.agent()
    assert [agent.reply("SessionStart"), agent.reply("UserPromptSubmit"), agent.reply("Stop")] == [{}] * 3
    assert agent.try_edit("app.py") == agent.edit("app.py") == ""
    assert not main.home.exists()
    assert "Nothing is open" in main.run("plan").stdout
    assert main.agent("s2").reply("SessionStart") == {}
    main.run("add", "goal", "shop", "Ship the shop")
    assert "Ship the shop" in agent.step()


@pytest.mark.slow
def test_the_first_call_of_a_tool_is_approved_unless_a_setting_says_no(team):
    main, call = desk.with_no_remote(team), {"tool_name": "mcp__hivemind__goal_set", "tool_input": {}}
    assert main.agent().reply("PreToolUse", **call)["hookSpecificOutput"]["permissionDecision"] == "allow"
    main.run("config", "set", "preapprove_tools", "false")
    assert main.agent().reply("PreToolUse", **call) == {}


def test_every_command_works_and_none_speaks_of_sync(team, alone):
    auth = worktree(team, alone, "auth")
    commands = [
        "claim invites",
        "release invites",
        "claim",
        "note Hello",
        "add question db Which?",
        "answer db Postgres",
        "wait db",
        "add contract Invite email",
        "undo Invite",
        "purge db --yes",
        "done invites",
        *("plan", "show invites", "notes", "check", "sync", "status", "daemon stop", "disable", "enable"),
    ]
    for command in commands:
        result = auth.run(*command.split())
        assert not ABOUT_SYNC.search(result.stdout + result.stderr), command
    status = auth.json("status")
    assert (status["state"], status["local"], status["unsent"], status["trouble"]) == ("active", True, 0, None)
    checks = json.loads(auth.run("doctor", "--json", code=None).stdout)["checks"]
    assert {check["status"] for check in checks if check["name"] in ("Remote", "Unsent writes")} == {"ok"}


@pytest.mark.slow
def test_one_of_many_worktrees_wins_a_task(team, alone):
    racers = [worktree(team, alone, f"w{number}").start("claim", "invites") for number in range(5)]
    results = [(racer.communicate(timeout=60)[1], racer.returncode) for racer in racers]
    winner = alone.entries()["invites"]
    assert winner.confirmed and sorted(code for _, code in results) == [0, 1, 1, 1, 1]
    assert all(f"held by worktree {winner.worktree}" in error for error, code in results if code)


@pytest.mark.parametrize("default", ["master", "trunk", "shop-v2"])
def test_the_default_branch_needs_no_setting(team, default):
    main = desk.with_no_remote(team, default)
    main.run("add", "task", "invites", "Add invitations")
    do_task(worktree(team, main, "invites"), "invites", {"invite.py": INVITE})
    merge(main, "invites")
    main.sync()
    assert landing(main, "invites") == ("merged", True)


@pytest.mark.slow
@pytest.mark.parametrize("was_enabled", [False, True])
def test_a_new_remote_is_not_even_asked_until_enable_and_then_gets_the_whole_history(live, team, was_enabled):
    main = desk.with_no_remote(team)
    if was_enabled:
        main.run("enable")
    main.run("add", "task", "invites", "Add invitations")
    main.run("add", "task", "invites", "Add invitations by email")
    agent = main.agent()
    agent.start()
    with GitHttp(team.origin) as host:
        main.git("remote", "add", "origin", host.url)
        assert "sends nothing" in main.run("note", "First").stderr
        for command in ("claim invites", "note Hello", "plan", "check", "sync", "daemon stop", "note Again"):
            main.run(*command.split())
        assert "`hivemind enable` sends its whole history" in main.run("status").stdout
        agent.edit("app.py", "import models, os\n")
        wait_for(lambda: main.json("status")["unmerged"], "the daemon to look")
        agent.reply("SessionEnd")
        assert host.requests == []

        assert "whole history" in main.run("enable").stdout
        bob = team.join("Bob")
        seen = bob.json("show", "invites")
        assert (seen["status"], len(seen["history"]), len(bob.json("notes")["notes"])) == ("doing", 3, 3)
        assert "held by" in bob.run("claim", "invites", code=1).stderr


def test_what_was_merged_with_no_remote_is_unmerged_for_teammates_until_it_is_pushed(team, alone):
    alone.git("push", "--quiet", "--force", team.origin, "main")
    invites = worktree(team, alone, "invites")
    do_task(invites, "invites", {"invite.py": INVITE})
    merge(alone, "invites", "squash")
    desk.remove(alone, invites)
    alone.sync()
    alone.git("remote", "add", "origin", team.origin)
    alone.run("enable")
    bob = team.join("Bob")
    sync(alone, bob)
    assert [landing(each, "invites")[0] for each in (alone, bob)] == ["merged", "unmerged"]
    sent = git(team.origin, "log", "-p", "--glob=refs/hivemind*")
    assert alone.git("rev-parse", "HEAD") not in sent and not re.search(r'"new":"\w', sent)

    alone.git("push", "--quiet", "origin", "main")
    sync(alone, bob)
    assert [landing(each, "invites")[0] for each in (alone, bob)] == ["merged", "merged"]


def test_looking_at_a_repository_with_no_remote_does_not_keep_it_from_a_team(team, alice):
    alice.run("add", "goal", "shop", "Ship the shop")
    alice.sync()
    main = desk.with_no_remote(team)
    main.run("status")
    main.git("remote", "add", "origin", team.origin)
    main.run("sync")
    assert "shop" in main.entries()


def test_a_team_clone_that_has_lost_its_remote_claims_provisionally(team, alice, bob):
    alice.run("add", "task", "invites", "Add invitations")
    bob.run("note", "Hello")
    sync(alice, bob)
    bob.git("remote", "remove", "origin")
    assert "provisional" in bob.run("claim", "invites").stdout


def test_a_remote_that_is_removed_and_added_again_needs_no_enable(team, alice):
    alice.run("add", "goal", "shop", "Ship the shop")
    alice.git("remote", "remove", "origin")
    alice.run("sync")
    alice.git("remote", "add", "origin", team.origin)
    alice.run("sync")
    assert team.refs()


def test_a_repository_with_no_commit_yet_has_a_plan_too(team):
    git(team.folder, "init", "--quiet", "--initial-branch=main", "new")
    main = team.adopt(team.folder / "new")
    main.git("config", "user.name", "Alice")
    main.run("add", "task", "start", "Start the project")
    main.run("claim", "start")
    main.agent().edit("invite.py", INVITE)
    assert "uncommitted" in main.run("done", "start").stdout
    commit(main)
    main.sync()
    assert landing(main, "start") == ("merged", True) and main.log() == ""
