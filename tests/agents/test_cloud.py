"""Claude Code on the web, as its docs describe it: a proxy that logs in, and takes pushes only to branches."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.code import USES_IT, Host, rename_full_name, start_project
from tests.install.real_agents import RealClaude, unwired
from tests.rigs import plugin
from tests.rigs.git_http import GitHttp
from tests.rigs.loopback import LoopbackServer, wait_for
from tests.rigs.tools import require

CLOUD = {"CLAUDE_CODE_REMOTE": "true"}


@pytest.fixture
def proxy(team):
    """It asks for no login, as a private repository seems not to from behind it."""
    with GitHttp(team.origin) as host:
        host.only_branches = True
        yield host


@pytest.fixture
def cloud(team, proxy, alice):
    alice.add("task", "signup", "Signup form")
    alice.sync()
    member = team.join("Claude", url=proxy.url)
    member.env |= CLOUD
    member.run("sync")
    return member


def pushes(host):
    return [request for request in host.requests if request.path.endswith("git-receive-pack")]


@pytest.mark.slow
def test_the_set_up_line_gets_it_briefed_told_of_breaks_and_its_task(
    live, team, alice, proxy, tmp_path, tmp_path_factory
):
    def a_break_arrives(_):
        rename_full_name(alice)
        alice.run("sync")
        wait_for(lambda: "greet.py" in cloud.run("check", code=None, **CLOUD).stdout, "the break")
        return claude.shell("true")

    start_project(team, alice)
    alice.run("add", "task", "signup", "Signup form")
    with GitHttp(plugin.published(tmp_path_factory)) as releases, plugin.PackageIndex() as index:
        message = alice.run("invite", "--from", releases.url).stdout
        alice.git("add", ".claude"), alice.git("commit", "-m", "Offer hivemind"), alice.git("push")
        cloud = team.join("Claude", url=proxy.url)
        with unwired(RealClaude, cloud, tmp_path) as claude:
            line = message.partition("setup script:\n")[2].splitlines()[0]
            env = {**claude.rig.env, **index.env, "UV_PYTHON": sys.executable}
            env["PATH"] += f":{require('uv').parent}"
            subprocess.run(line, shell=True, env=env, check=True, timeout=300)
            claude.rig.env |= CLOUD
            commit = "git commit -qm Begin --allow-empty --trailer 'Hivemind-Task: signup'"
            take = claude.shell(f"git switch -qc claude/x && {commit} && git push -q origin HEAD")
            run = claude.run([take, claude.write("greet.py", USES_IT), a_break_arrives, "Done."])

    first, last = run.requests[0].text, run.requests[-1].text
    assert "Signup form" in first and "`Hivemind-Task: KEY`" in first and "task_claim" not in last
    assert "greet.py:2" in last
    assert len(pushes(proxy)) == 1  # Only the agent's own.
    alice.run("sync")
    assert (alice.entries()["signup"].status, alice.entries()["signup"].owner) == ("doing", "claude")
    Host(team).merge("claude/x", "merge")
    alice.run("sync")
    assert alice.entries()["signup"].status == "done"


def test_it_is_not_asked_for_what_it_cannot_do_and_sends_nothing_unasked(cloud, proxy):
    agent = cloud.agent()
    briefing = agent.start()
    assert "Signup form" in briefing and "public" not in briefing
    agent.prompt()
    assert agent.try_edit("a.py") == agent.edit("a.py") == agent.stop() == agent.prompt() == ""
    cloud.run("sync")
    assert not pushes(proxy)
    assert cloud.json("status")["public"] is None


def test_a_refused_write_leads_to_the_trailer_and_not_to_sync(cloud):
    cloud.env["HIVEMIND_SYNC"] = "auto"
    said = [cloud.run("claim", "signup"), cloud.run("note", "Hello"), cloud.run("sync", code=1)]
    checks = json.loads(cloud.run("doctor", "--json", code=1).stdout)["checks"]
    for text in [*(each.stdout + each.stderr for each in said), *(c["fix"] for c in checks if "Unsent" in c["name"])]:
        assert "Hivemind-Task:" in text and "hivemind sync" not in text


@pytest.mark.parametrize("logs_in", [True, False])
def test_behind_any_proxy_a_host_is_public_only_if_it_treats_us_as_strangers(team, alice, logs_in):
    def forward(request):
        path = "/" + request.path.split("/", 3)[3]
        return host._respond(replace(request, path=path))

    with GitHttp(team.origin, read_only=not logs_in) as host, LoopbackServer(forward) as gateway:
        bob = team.join("Bob", url=host.url)
        bob.run("sync")
        assert bob.json("status")["public"] is True
        bob.git("config", "http.proxy", gateway.origin)
        bob.run("enable", HIVEMIND_SYNC="auto")
        assert bob.json("status")["public"] is (None if logs_in else True)


def take(member, branch):
    member.git("switch", "-qc", branch)
    member.git("commit", "-qm", f"Begin {branch}", "--allow-empty", "--trailer", "Hivemind-Task: signup")
    member.git("push", "-q", "origin", "HEAD")


def test_two_cloud_sessions_can_tell_which_of_them_has_the_task(team, alice, cloud, proxy):
    late = team.join("Claude", url=proxy.url, folder="late")
    late.env |= cloud.env
    late.run("sync")
    agents = [member.agent() for member in (cloud, late)]
    assert all("Signup form" in agent.start() for agent in agents)
    take(cloud, "claude/first")
    alice.run("sync")
    take(late, "claude/second")
    for member in (alice, cloud, late):
        member.run("sync")
    assert "`signup` is yours" in agents[0].prompt()
    assert "Signup form (on branch claude/first)" in agents[1].prompt()
    assert "Signup form (yours)" in cloud.agent("next").start()
    assert "Signup form (claude, on branch claude/first)" in late.agent("next").start()


def test_an_enabled_cloud_session_is_not_sent_to_tools_that_it_lacks(cloud):
    cloud.run("enable")
    briefing = cloud.agent().start()
    assert "Signup form" in briefing
    assert "task_claim" not in briefing and "Hivemind-Task" in briefing
