"""Git is asked only once about what cannot change, and again about what can."""

from contextlib import closing
from unittest import mock

import pytest

from hivemind_helper.clone import git
from hivemind_helper.code.memory import Memory
from hivemind_helper.code.trees import Trees
from tests.code import commit, rename_full_name
from tests.team import sync


def test_it_is_bounded_and_forgets_the_least_used():
    memory = Memory(10_000)
    for number in range(100):
        memory.put(number, "x" * 800)
        assert memory.get(0)
    memory.put("huge", "x" * 5000)
    assert [each for each in (*range(100), "huge") if memory.get(each)] == [0, *range(92, 100)]


def test_a_failure_or_a_missing_answer_is_not_kept():
    memory = Memory(10_000)
    with pytest.raises(ZeroDivisionError):
        memory.recall("question", lambda: 1 / 0)
    assert memory.recall("question", list) == memory.recall("question", pytest.fail) == []
    assert memory.recall_each("topic", "ab", lambda _: {"a": 1}) == {"a": 1}
    assert memory.recall_each("topic", "ab", lambda unknown: dict.fromkeys(unknown, 2)) == {"a": 1, "b": 2}


def test_a_shallow_clone_that_is_deepened_is_asked_again(team, alice):
    commit(alice, {"a.py": ""}, push=True)
    carol = team.join("Carol", "--depth=1", url=team.origin.as_uri())
    with closing(Trees(carol.clone)) as trees:
        head = trees.commit("HEAD")
        assert len(trees.log(head)) == 1
        carol.git("fetch", "--quiet", "--unshallow")
        assert len(trees.log(head)) == 2


def test_a_second_look_at_the_same_commits_asks_only_about_refs_and_files(agent, alice, bob):
    rename_full_name(alice)
    sync(alice, bob)
    bob.run("sync")
    with mock.patch.object(git, "ask", side_effect=git.ask) as ask:
        bob.run("sync")
    asked = {next(word for word in call.args[1:] if word[0] != "-") for call in ask.call_args_list}
    assert asked <= {"status", "for-each-ref", "check-ignore", "check-attr"}
