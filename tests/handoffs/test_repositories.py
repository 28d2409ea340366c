"""A back end and a front end in two repositories, with one plan."""

import json

import pytest

from tests.code import Host, branch, commit, pull
from tests.team import Team, git, sync

ROUTES = """\
from fastapi import FastAPI

app = FastAPI()


@app.post("/api/login")
def login(email: str):
    return {}
"""
CLIENT = 'export const signIn = () =>\n  fetch("/api/login", { method: "POST" });\n'


def join_the_plan(member, origin):
    member.git("remote", "add", "plan", origin)
    member.run("config", "set", "remote", "plan")
    member.run("config", "set", "claim_stop", "false")
    member.sync()
    return member


@pytest.fixture
def wendy(host, team, alice, tmp_path):
    """In the front end. Alice is in the back end, which carries the plan."""
    host.commit({"routes.py": ROUTES})
    pull(alice)
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "frontend.git")
    wendy = team.join("Wendy", url=tmp_path / "frontend.git")
    commit(wendy, {"README.md": "The site.\n", "models.py": "x = 1\n"}, push=True)
    return join_the_plan(wendy, team.origin)


def test_a_route_changed_in_one_names_the_lines_in_the_other(wendy, host, alice):
    branch(wendy, "feat/sign-in", {"src/auth.ts": CLIENT})
    wendy.sync()
    agent = wendy.agent()
    agent.start()
    branch(alice, "feat/sessions", {"routes.py": ROUTES.replace("/api/login", "/api/sessions")})
    sync(alice, wendy)
    news = agent.step()
    assert "`POST /api/login`" in news and "you use it: src/auth.ts:2" in news
    assert "It is in repository origin, and not merged there yet" in news
    host.merge("feat/sessions")
    sync(alice, wendy)
    news = agent.step()
    assert "[merged in repository origin]" in news and "Adapt these lines now" in news and "Pull" not in news
    assert [use["path"] for use in json.loads(wendy.run("check", "--json", code=1).stdout)["unadapted"]] == [
        "src/auth.ts"
    ]


@pytest.mark.parametrize("footprint", ["true", "false"])
def test_two_files_of_one_name_do_not_collide(wendy, alice, footprint):
    agents = [alice.agent(), wendy.agent("w")]
    for agent in agents:
        agent.member.run("config", "set", "footprint", footprint)
        agent.start()
        agent.edit("README.md", f"By {agent.session}.\n")
    alice.add("task", "readme", "Rewrite it", paths=["README.md"])
    alice.add("contract", "Intro", "One line", paths=["README.md"], breaking=True)
    sync(alice, wendy)
    news = agents[1].step()
    assert "Rewrite it (in repository origin)" in news and "README.md" not in news and "overlaps" not in news
    assert agents[1].try_edit("README.md", "Again.\n") == ""
    assert "resembles" not in wendy.run("add", "task", "intro", "Say what the site is", "--path", "README.md").stdout


def test_a_task_is_offered_where_it_can_be_done(wendy, host, alice):
    wendy.add("task", "logo", "Draw a logo")
    wendy.run("done", "logo")
    wendy.agent().start()
    sync(wendy, alice)
    alice.run("add", "task", "api", "Sessions endpoint")
    assert alice.run("add", "task", "form", "Sign-in form", "--repository", "Frontend", "--after", "api").stderr == ""
    assert "No repository of that name" in alice.run("add", "task", "app", "Phone app", "--repository", "mobile").stderr
    sync(alice, wendy)
    assert "`api` is in repository origin" in wendy.run("claim", code=1).stderr
    alice.run("claim")
    branch(alice, "feat/api", {"sessions.py": "def open_session():\n    return 1\n"})
    alice.run("done", "api")
    host.merge("feat/api")
    sync(alice, wendy)
    assert "`form` is in repository frontend" in alice.run("claim", code=1).stderr
    assert wendy.run("wait", "api").stdout == "The task `api` is done, and its code is merged in repository origin.\n"
    assert wendy.run("claim").stdout == "Claimed task `form`: Sign-in form\n"
    alice.run("add", "task", "app", "Phone app", "--repository", "")
    sync(alice, wendy)
    assert "Claimed task `app`" in wendy.run("claim").stdout


@pytest.mark.parametrize("copy", ["a renamed fork", "a shallow clone of a fork", "another address"])
def test_every_copy_of_a_repository_is_that_repository(host, team, alice, tmp_path, copy):
    alice.add("task", "api", "Sessions endpoint")
    alice.sync()
    if copy == "another address":
        (tmp_path / "renamed.git").symlink_to(team.origin)
        carol = team.join("Carol", "--depth=1", url=f"file://{tmp_path}/renamed.git")
    else:
        fork = tmp_path / ("mine.git" if "renamed" in copy else "origin.git")
        git(tmp_path, "clone", "--quiet", "--bare", team.origin, fork)
        carol = join_the_plan(
            team.join("Carol", *(["--depth=1"] * ("shallow" in copy)), url=f"file://{fork}"), team.origin
        )
    assert carol.run("claim").stdout == "Claimed task `api`: Sessions endpoint\n"


def test_the_setting_tells_apart_two_that_began_as_one(host, team, alice, tmp_path):
    other = Team(tmp_path)
    Host(other).commit({"index.html": "<p>\n"})
    alice.add("task", "api", "Sessions endpoint")
    alice.sync()
    wendy = join_the_plan(team.join("Wendy", url=other.origin), team.origin)
    assert wendy.entries()["api"].elsewhere is None
    wendy.run("config", "set", "repository", "site")
    assert "`api` is in repository origin" in wendy.run("claim", code=1).stderr
