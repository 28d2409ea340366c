"""Breaks on the default branch that are undone, made twice, or hard to read."""

from unittest import mock

import pytest

from hivemind_helper.code.trees import Trees
from tests.code import MODELS, RENAMED, branch, pull
from tests.detection.project import ACCOUNT, RETYPED, USES_ID, functions, lands, ledger, left

USES_PHONE = "from accounts import Account\n\n\ndef call(account: Account):\n    return account.phone\n"


@pytest.mark.slow
def test_removing_a_field_that_was_added_as_required_is_told(host, bob):
    lands(host, bob, {"accounts.py": ACCOUNT})
    lands(host, bob, {"accounts.py": f"{ACCOUNT}    phone: str\n"})
    branch(bob, "feat/call", {"call.py": USES_PHONE})
    bob.sync()
    agent = bob.agent()
    agent.start()
    host.commit({"accounts.py": ACCOUNT})
    bob.sync()
    told = agent.step()
    pull(bob)
    bob.sync()
    assert ("call.py:5" in told + agent.step(), left(bob)) == (True, ["Account.phone"])


@pytest.mark.slow
def test_work_written_for_a_new_shape_hears_that_it_is_changed_back(host, bob):
    lands(host, bob, {"models.py": RETYPED})
    branch(bob, "feat/links", {"links.py": USES_ID.replace("id + 1", "id.hex")})
    bob.sync()
    agent = bob.agent()
    agent.start()
    host.commit({"models.py": MODELS})
    bob.sync()
    assert ("links.py:5" in agent.step(), left(bob)) == (True, ["User.id"])


@pytest.mark.slow
def test_work_that_never_had_the_new_shape_is_not_broken_by_its_revert(host, bob):
    branch(bob, "feat/links", {"links.py": USES_ID})
    bob.sync()
    for text in (RETYPED, MODELS):
        host.commit({"models.py": text})
        bob.sync()
    assert ("BREAKING" in bob.agent().start(), left(bob)) == (False, [])


@pytest.mark.slow
def test_a_break_pushed_with_a_syntax_error_is_told_once_that_is_fixed(agent, host, bob):
    for text in (f"{RENAMED}\ndef oops(:\n", RENAMED):
        host.commit({"models.py": text})
        bob.sync()
    told = agent.step()
    pull(bob)
    bob.sync()
    assert ("greet.py:2" in told + agent.step(), left(bob)) == (True, ["User.full_name"])


@pytest.mark.slow
def test_a_removed_field_that_is_back_as_required_is_no_longer_removed(host, bob):
    lands(host, bob, {"accounts.py": f"{ACCOUNT}    phone: int\n"})
    lands(host, bob, {"accounts.py": ACCOUNT})
    lands(host, bob, {"accounts.py": f"{ACCOUNT}    phone: str\n"})
    branch(bob, "feat/call")
    bob.sync()
    agent = bob.agent()
    agent.start()
    assert agent.try_edit("call.py", USES_PHONE) == ""


@pytest.mark.slow
def test_a_look_at_an_old_commit_does_not_revive_a_removal_that_was_undone(team, host):
    helper = "def slugify(text):\n    return text\n"
    host.commit({"util.py": f"LIMIT = 1\n\n\n{helper}"})
    host.commit({"util.py": "LIMIT = 1\n"})
    carol = team.join("Carol")
    carol.run("config", "set", "claim_stop", "false")
    carol.sync()
    lands(host, carol, {"util.py": f"LIMIT = 1\n\n\n{helper}"})
    carol.git("switch", "--quiet", "--detach", "HEAD~2")
    carol.sync()
    carol.git("switch", "--quiet", "main")
    branch(carol, "feat/slug", {"slug.py": "from util import slugify\n\nslugify('a')\n"})
    carol.sync()
    assert "BREAKING" not in carol.agent().start()


def test_a_break_that_is_forced_off_the_default_branch_is_withdrawn(agent, host, bob):
    host.commit({"models.py": RENAMED})
    bob.sync()
    assert "BREAKING" in agent.step()
    host.git("push", "--quiet", "--force", "origin", "HEAD~:main")
    bob.git("fetch", "--quiet")
    bob.sync()
    assert left(bob) == []


def test_anothers_change_to_the_same_field_is_not_taken_for_ones_own(host, alice):
    branch(alice, "feat/ids", {"models.py": RETYPED, "links.py": USES_ID})
    alice.sync()
    agent = alice.agent()
    agent.start()
    host.commit({"models.py": RETYPED.replace("UUID", "str")})
    alice.sync()
    merged = [each["code"]["member"] for each in ledger(alice) if each["code"]["landing"] == "merged"]
    assert (merged, "id: str" in agent.step()) == (["Host"], True)


@pytest.mark.slow
def test_a_large_removal_on_the_default_branch_costs_a_bounded_number_of_git_calls(host, bob):
    lands(host, bob, {"old.py": functions("f", 1500)})
    host.commit({"old.py": None})
    with mock.patch.object(Trees, "ask", autospec=True, side_effect=Trees.ask) as ask:
        bob.sync()
    assert ask.call_count < 300
