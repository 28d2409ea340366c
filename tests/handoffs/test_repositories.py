"""A back end and a front end in two repositories, with one plan."""

import json

import pytest

from hivemind_helper.dashboard.actions import Submission, perform
from hivemind_helper.tools.definitions import task_update
from tests.code import Host, branch, commit, pull
from tests.exchange import exchange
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
def wendy(team, tmp_path):
    """In the front end. Alice is in the back end, which carries the plan."""
    git(tmp_path, "init", "--quiet", "--bare", "--initial-branch=main", "frontend.git")
    wendy = team.join("Wendy", url=tmp_path / "frontend.git")
    commit(wendy, {"README.md": "The site.\n", "models.py": "x = 1\n"}, push=True)
    return join_the_plan(wendy, team.origin)


@pytest.mark.slow
def test_a_route_changed_in_one_names_the_lines_in_the_other(host, wendy, alice):
    host.commit({"routes.py": ROUTES})
    pull(alice)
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


@pytest.mark.slow
@pytest.mark.parametrize("footprint", ["true", "false"])
def test_two_files_of_one_name_do_not_collide(host, wendy, alice, footprint):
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


@pytest.mark.slow
def test_a_task_is_offered_where_it_can_be_done(host, wendy, alice):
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
def test_every_copy_of_a_repository_is_that_repository(team, alice, tmp_path, copy):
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


def test_the_setting_tells_apart_two_that_began_as_one(team, alice, tmp_path):
    other = Team(tmp_path)
    Host(other).commit({"index.html": "<p>\n"})
    alice.add("task", "api", "Sessions endpoint")
    alice.sync()
    wendy = join_the_plan(team.join("Wendy", url=other.origin), team.origin)
    assert wendy.entries()["api"].elsewhere is None
    wendy.run("config", "set", "repository", "site")
    assert "`api` is in repository origin" in wendy.run("claim", code=1).stderr


@pytest.mark.parametrize("kind", ["contract", "decision", "task"])
def test_editing_another_repositorys_paths_leaves_it_there(wendy, alice, kind):
    alice.run("add", kind, "login", "Takes an email", "--path", "routes.py")
    exchange(alice, wendy)
    said = wendy.run("add", kind, "login", "Takes an email", "--path", "auth/routes.py").stdout
    assert wendy.entries()["login"].elsewhere == "origin" and "--repository frontend" in said
    perform(wendy.hive(), submitted("edit", wendy.entries()["login"], paths="auth.py", text="Takes a name"))
    assert wendy.entries()["login"].elsewhere == "origin"
    wendy.run("add", kind, "login", "Takes a name", "--repository", "frontend")
    assert wendy.entries()["login"].elsewhere is None


def submitted(action, entry, **fields):
    return Submission(action=action, kind=entry.kind, key=entry.key, version=entry.version, **fields)


@pytest.mark.parametrize("way", ["command", "dashboard", "tool", "inferred text"])
def test_restoring_another_repositorys_task_leaves_it_there(wendy, alice, way):
    alice.add("task", "api", "Endpoint", paths=["routes.py"], source="inferred" if way == "inferred text" else "person")
    alice.run("retire", "api", "--reason", "Later")
    exchange(alice, wendy)
    if way == "dashboard":
        perform(wendy.hive(), submitted("edit", wendy.entries()["api"], text="Sessions endpoint"))
    elif way == "tool":
        task_update(wendy.hive("agent"), "api", text="Sessions endpoint")
    else:
        wendy.run("add", "task", "api", "Endpoint")
    task = wendy.entries()["api"]
    assert (task.status, task.elsewhere, task.paths) == ("open", "origin", ["routes.py"])


@pytest.mark.parametrize("kind", ["contract", "task"])
def test_a_new_entry_under_another_repositorys_retired_key_says_where_it_is(wendy, alice, kind):
    alice.run("add", kind, "docs", "API reference", "--path", "README.md")
    alice.run("retire", "docs", "--reason", "Generated now")
    exchange(alice, wendy)
    assert "--repository origin" in wendy.run("add", kind, "docs", "User guide", "--path", "README.md").stdout
    assert wendy.entries()["docs"].elsewhere is None
