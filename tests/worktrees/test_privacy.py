"""What only the clone's own default branch has is told in full there, and never leaves."""

import hashlib
import shutil

import pytest

from hivemind_helper.store import detected
from tests.code import INVITE, RENAMED, commit
from tests.team import git
from tests.worktrees.desk import OTHER, do_task, merge, remove, worktree

pytestmark = pytest.mark.slow
PAY = "from typing import Literal\n\n\ndef pay(pin: Literal['{}']):\n    return pin\n"
ROUTES = """from fastapi import FastAPI

app = FastAPI()


@app.get("/health")
def health():
    return 1


@app.get("/vault-4711")
def vault():
    return 2
"""
CALLS_IT = 'import httpx\n\n\ndef peek():\n    return httpx.get("/vault-4711")\n'
WITHOUT_VAULT = ROUTES.partition('\n\n@app.get("/vault')[0]


def sent(team):
    return git(team.origin, "log", "-p", "--text", "--glob=refs/hivemind*")


def add_a_remote(team, main):
    shutil.rmtree(team.origin)
    git(team.folder, "init", "--quiet", "--bare", "--initial-branch=main", team.origin)
    main.git("remote", "add", "origin", team.origin)
    main.run("enable")


def test_a_route_that_was_never_pushed_is_named_here_and_nowhere_else(team, main):
    worktree(team, main, "idle")
    commit(main, {"routes.py": ROUTES})
    routes, user = (worktree(team, main, name) for name in ("routes", "user"))
    agent = user.agent("user")
    agent.start()
    agent.edit("peek.py", CALLS_IT)
    routes.agent("author").edit("routes.py", WITHOUT_VAULT)
    main.sync()
    assert "removed `GET /vault-4711`" in agent.step()
    ids = [each["id"] for each in detected.read_ledger(main.clone)["changes"]]
    if not main.git("remote"):
        add_a_remote(team, main)
    main.sync()
    routes.git("checkout", "--quiet", "routes.py")
    main.sync()
    assert "routes.py" in sent(team) and not any(secret in sent(team) for secret in ("vault-4711", *ids))


def test_no_hash_of_a_literal_that_is_only_merged_here_is_sent(team, hosted):
    commit(hosted, {"pay.py": PAY.format("0000")}, push=True)
    pay, user = (worktree(team, hosted, name) for name in ("pay", "user"))
    agent = user.agent()
    agent.start()
    agent.edit("shop.py", "from pay import pay\n\n\ndef buy():\n    return pay('0000')\n")
    hosted.sync()
    commit(pay, {"pay.py": PAY.format("4711")})
    merge(hosted, "pay")
    hosted.sync()
    assert "pay" in agent.step()
    hosted.sync()
    (change,) = (each["change"] for each in detected.read_ledger(hosted.clone)["changes"])
    on_the_host = sent(team)

    def id_with(pin):
        parts = [change["key"], change["path"], change["old"], change["old"].replace("0000", pin)]
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]

    assert [pin for pin in map(str, range(1000, 10000)) if id_with(pin) in on_the_host] == []


@pytest.mark.parametrize("how", ["stash", "syntax error", "plain", "plain committed"])
def test_a_route_that_was_reset_off_main_is_not_sent(team, hosted, how):
    commit(hosted, {"routes.py": WITHOUT_VAULT}, push=True)
    worktree(team, hosted, "idle")
    commit(hosted, {"routes.py": ROUTES})
    routes = worktree(team, hosted, "routes")
    agent = routes.agent()
    agent.start()
    agent.edit("routes.py", WITHOUT_VAULT + "\n\nLIMIT = 3\n")
    if how == "plain committed":
        commit(routes)
    hosted.sync()
    assert "vault-4711" not in sent(team)
    if how == "stash":
        routes.git("stash", "--quiet")
    elif how == "syntax error":
        agent.edit("routes.py", WITHOUT_VAULT + "\n\ndef half(:\n")
    hosted.git("reset", "--quiet", "--hard", "origin/main")
    hosted.sync()
    assert "vault-4711" not in sent(team)


def test_a_literal_is_not_sent_when_a_worktree_stashes_and_starts_again_from_the_host(team, hosted):
    commit(hosted, {"pay.py": PAY.format("0000")}, push=True)
    worktree(team, hosted, "idle")
    commit(hosted, {"pay.py": PAY.format("s3same-4711")})
    pay = worktree(team, hosted, "pay")
    agent = pay.agent()
    agent.start()
    agent.edit("pay.py", "def pay(pin: int):\n    return pin\n")
    hosted.sync()
    assert "s3same" not in sent(team)
    pay.git("stash", "--quiet")
    pay.git("reset", "--quiet", "--hard", "origin/main")
    agent.edit("other.py", OTHER)
    hosted.sync()
    assert "s3same" not in sent(team)


def test_no_commit_id_is_sent_after_enable(team, alone):
    alone.run("add", "contract", "User", "id, full_name, email", "--path", "models.py")
    one, names, gone = (worktree(team, alone, name) for name in ("one", "names", "gone"))
    do_task(one, "invites", {"invite.py": INVITE})
    commit(names, {"models.py": RENAMED, "pay.py": PAY.format("s3same-4711")})
    names.run("add", "contract", "User", "id, display_name, email", "--breaking")
    alone.sync()
    merge(alone, "one"), merge(alone, "names", "squash")
    alone.sync()
    gone.run("claim", "emails")
    commit(gone, {"other.py": OTHER})
    alone.sync()
    merge(alone, "gone"), remove(alone, gone)
    alone.sync()
    alone.run("done", "emails")
    late = worktree(team, alone, "late")
    late.agent().edit("pay.py", "def pay(pin: int):\n    return pin\n")
    alone.sync()
    ids = [e["id"] for e in detected.read_ledger(alone.clone)["changes"] if "s3same" in str(e)]
    assert ids
    add_a_remote(team, alone)
    everything = ""
    for step in range(3):
        alone.sync()
        everything += sent(team)
        if step == 1:
            late.git("checkout", "--quiet", "pay.py")
    objects = [row[:10] for row in alone.git("rev-list", "--objects", "--branches").splitlines()]
    assert [each for each in (*objects, *ids, "s3same") if each in everything] == []
