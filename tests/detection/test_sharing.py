"""What travels, how fast, and what happens when a part is lost."""

import subprocess

import pytest

from hivemind_helper.code import parsing
from hivemind_helper.sync import pacing
from tests.code import MODELS, RENAMED, USES_IT, Host, branch, commit, pull, write
from tests.detection.project import ACCOUNT, PROJECT, USES_AN_ORDER, lands, ledger
from tests.rigs.loopback import wait_for
from tests.team import Team, sync


def everything_in(repository):
    command = ["git", "-C", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")


def test_only_the_shapes_of_breaks_leave_the_machine(host, team, alice):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    models = MODELS.replace("full_name: str", 'full_name: bytes = b"a-default"  # a comment')
    models = models.replace("email: str", f'email: Literal["{token}"]')
    files = {"models.py": f"{models}\n\ndef brand_new():\n    return a_body\n"}
    write(alice, files | {".env.example": "DATABASE=an-example-value\n", ".env": "HIDDEN_NAME=hers\n"})
    alice.sync()
    shared = everything_in(team.origin)
    assert "full_name: bytes" in shared and '"key":"DATABASE_URL"' in shared
    kept = "".join(path.read_text(errors="replace", encoding="utf-8") for path in alice.home.rglob("*.json"))
    for private in (token, "a-default", "a comment", "a_body", "an-example-value", "HIDDEN_NAME"):
        assert private not in shared + kept
    assert "brand_new" not in shared


def test_an_ignored_or_generated_file_has_no_interface(host, team, alice):
    host.commit({"api_pb2.py": MODELS, "local.py": MODELS})
    host.commit({".gitignore": "local.py\n"})
    pull(alice)
    write(alice, {"api_pb2.py": RENAMED, "scratch.py": "pass\n"})
    alice.sync()
    assert "display_name" not in everything_in(team.origin)


@pytest.mark.slow
@pytest.mark.parametrize("damage", [None, b"", b'{"since": "", "tip": "", "changes": [3]}'])
def test_a_lost_ledger_is_rebuilt(agent, host, bob, damage):
    host.commit({"models.py": RENAMED})
    bob.sync()
    ledger = bob.home / "detected.json"
    ledger.unlink() if damage is None else ledger.write_bytes(damage)
    bob.sync()
    assert "you use it: greet.py:2" in agent.step()


@pytest.mark.slow
def test_where_the_parsers_fail_what_was_known_stands_and_the_text_decides(agent, alice, bob, monkeypatch):
    write(alice, {"models.py": RENAMED})
    alice.sync()
    monkeypatch.setattr(parsing, "_run", lambda *_: {"trouble": "it took over 15 s"})
    write(alice, {"models.py": f"{RENAMED}\n"})
    sync(alice, bob)
    assert "you use it: greet.py:2" in agent.step() and "cannot parse the code" in alice.log()
    assert "The code could not be parsed: it took over 15 s." in bob.run("uses", "User.id", code=1).stderr


@pytest.mark.slow
def test_nothing_is_parsed_again_while_nothing_changes(agent, alice, bob, monkeypatch):
    write(alice, {"models.py": RENAMED})
    sync(alice, bob, alice)
    asked = []
    monkeypatch.setattr(parsing, "_run", lambda question, *_: asked.append(question) or {"trouble": "asked"})
    sync(alice, bob)
    assert asked == []


@pytest.mark.slow
def test_a_change_in_another_repository_of_the_plan_is_told_and_followed(host, team, alice, tmp_path):
    other = Team(tmp_path)
    web = other.join("Wendy")
    web.git("remote", "add", "plan", team.origin)
    web.run("config", "set", "remote", "plan")
    web.git("switch", "--quiet", "--orphan", "fresh")
    commit(web, {"index.html": "<p>\n"})
    web.git("push", "--quiet", "--force", "origin", "HEAD:main")
    branch(web, "feat/card", {"card.ts": "export const title = (user) => user.fullName;\n"})
    web.sync()
    agent = web.agent()
    agent.start()
    branch(alice, "feat/names", {"models.py": RENAMED})
    sync(alice, web)
    assert "[unmerged: on branch feat/names]\n   🎯 you use it: card.ts:1" in agent.step()
    host.merge("feat/names")
    sync(alice, web)
    assert "[merged" in agent.step()


def test_a_large_team_spaces_out_its_breaks():
    assert pacing.break_is_due(3, since_shared=1, team_pushes_last_minute=20)
    assert pacing.break_is_due(20, since_shared=60, team_pushes_last_minute=4)
    assert not pacing.break_is_due(20, since_shared=5, team_pushes_last_minute=0)
    assert not pacing.break_is_due(20, since_shared=60, team_pushes_last_minute=8)


@pytest.mark.slow
@pytest.mark.parametrize("by_an_agent", [True, False])
def test_a_sed_reaches_its_user_through_the_daemons_and_nobody_else(live, team, alice, bob, by_an_agent):
    carol = team.join("Carol")
    Host(team).commit(PROJECT)
    alice.run("add", "goal", "shop", "Build the shop")
    author, user, bystander = agents = [member.agent() for member in (alice, bob, carol)]
    for member, code in ((alice, "pass\n"), (bob, USES_IT), (carol, USES_AN_ORDER)):
        pull(member)
        write(member, {"mine.py": code})
        member.git("add", "mine.py")
        member.take_part().run("sync")
    assert all("Build the shop" in agent.start() for agent in agents)
    subprocess.run(["sed", "-i.bak", "s/full_name/display_name/", "models.py"], cwd=alice.path, check=True)
    if by_an_agent:
        author.step()
    wait_for(lambda: "you use it: mine.py:2" in user.step(), "the news")
    wait_for(lambda: "uses `User.full_name`" in author.step(), "the news")
    wait_for(lambda: "User.full_name" in (carol.home / "detected.json").read_text(encoding="utf-8"), "the news")
    assert "User" not in bystander.step()


@pytest.mark.slow
def test_one_person_with_no_plan_hears_of_each_push_before_pulling(live, team, bob):
    host = Host(team)
    host.commit(PROJECT | {"accounts.py": ACCOUNT})
    pull(bob)
    branch(bob, "feat/greet", {"greet.py": USES_IT, "bill.py": "from accounts import Account\n\nAccount(1).id\n"})
    bob.run("enable")
    agent = bob.agent()
    agent.start()
    host.commit({"models.py": RENAMED})
    wait_for(lambda: "you use it: greet.py:2" in agent.step(), "the news")
    host.commit({"accounts.py": ACCOUNT.replace("id:", "number:")})
    wait_for(lambda: "you use it: bill.py:3" in agent.step(), "the news")


def test_a_token_that_a_long_shape_cuts_does_not_reach_the_remote(host, team, alice):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

    def api(has_it):
        key = f'Literal["{token}"]' if has_it else "str"
        return "".join(f"def f{n}({'a' * n}: int, b: {key}, {'c' * 30}: int):\n    pass\n" for n in range(136, 176, 2))

    host.commit({"api.py": api(False)})
    pull(alice)
    write(alice, {"api.py": api(True).replace(": int,", ": str,").replace("(a", "(z: int, a")})
    alice.sync()
    shared = everything_in(team.origin)
    longest = max(n for n in range(len(token) + 1) if token[:n] in shared)
    assert longest < 12, f"{longest} of {len(token)} characters"


def test_the_fields_of_an_encrypted_file_do_not_reach_the_remote(host, team, alice):
    host.commit({".gitattributes": "private.py filter=git-crypt\n", "accounts.py": ACCOUNT})
    pull(alice)
    secret = "from dataclasses import dataclass\n\n\n@dataclass\nclass Deal:\n    takeover_of_acme: int\n"
    inherits = "from private import Deal\n" + ACCOUNT.replace("Account:", "Account(Deal):")
    write(alice, {"private.py": secret, "accounts.py": inherits})
    alice.sync()
    assert "takeover_of_acme" not in everything_in(team.origin)


def test_a_long_shape_is_cut_around_what_changed(host, alice):
    fields = ", ".join(f"argument_{n}: int" for n in range(40))
    lands(host, alice, {"api.py": f"def send({fields}):\n    pass\n"})
    write(alice, {"api.py": f"def send({fields.replace('_30: int', '_30: str')}):\n    pass\n"})
    alice.sync()
    [shape] = [each["change"]["new"] for each in ledger(alice)]
    assert len(shape) <= parsing.MAX_SHAPE and shape.startswith("send(") and "argument_30: str" in shape
