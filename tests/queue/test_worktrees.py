"""The worktrees of one clone get an order too, and merge each other's commits where they are."""

import pytest

from tests.code import commit, write
from tests.conflicts.shop import CRUD, HERS, HIS, INSERT, PATH, crud
from tests.queue.following import BOTH, checked, commands_in, finish, follow, steps, whose
from tests.worktrees import desk


@pytest.fixture(params=[desk.with_no_remote, desk.with_a_remote])
def main(request, team):
    main = request.param(team)
    commit(main, {PATH: CRUD}, push=request.param is desk.with_a_remote)
    main.run("config", "set", "detection", "false")
    return main


def at_work(team, main, *names):
    members = [desk.worktree(team, main, name) for name in names]
    for member, name in zip(members, names, strict=True):
        member.run("add", "task", name, f"Do the {name} part")
        member.run("claim", name)
        member.agent(name).start()
    return members


def test_the_first_is_asked_to_commit_and_nobody_to_push(team, main):
    one, two = at_work(team, main, "one", "two")
    write(one, {PATH: HERS}), write(two, {PATH: HIS})
    said = one.run("done", "one").stdout
    assert whose(one, two) == [[False], [True]] and "is not committed yet" in checked(two)["next"][0]["why"]
    assert commands_in(said) == ["git commit --all --message 'Work in progress'"]
    follow(one, commands_in(said))
    assert steps(two)[1:] == ["git merge --no-edit feat/one"]
    assert follow(two, steps(two), BOTH) == [PATH] and steps(two) == steps(one) == []


@pytest.mark.parametrize("way", desk.WAYS)
def test_the_second_catches_up_with_a_local_merge(team, main, way):
    one, two = at_work(team, main, "one", "two")
    finish(one, "one", {PATH: HERS}, push=False)
    follow(two, commands_in(finish(two, "two", {PATH: HIS}, push=False)), BOTH)
    desk.merge(main, "one", way)
    desk.remove(main, one)
    assert follow(two, steps(two)) == []
    desk.merge(main, "two", "squash")
    assert (main.path / PATH).read_text(encoding="utf-8") == BOTH


def test_a_third_waits_until_the_second_has_merged_the_first(team, main):
    one, two, three = at_work(team, main, "one", "two", "three")
    for member, name, text in ((one, "one", HERS), (two, "two", HIS), (three, "three", crud(INSERT, "audit(email)"))):
        finish(member, name, {PATH: text}, push=False)
    (step,) = checked(three)["next"]
    assert step["why"].startswith("feat/two goes first, and is not up to date with what goes before it yet.")
    follow(two, steps(two), BOTH)
    assert steps(three) == ["git merge --no-edit feat/two"]


def test_a_detached_first_is_merged_by_its_worktree(team, main):
    one = desk.worktree(team, main, "one", "--detach")
    one.run("add", "task", "one", "Do the first part")
    one.run("claim", "one")
    (two,) = at_work(team, main, "two")
    finish(one, "one", {PATH: HERS}, push=False)
    commit(two, {PATH: HIS})
    assert steps(two) == ["git merge --no-edit worktrees/one/HEAD"] and follow(two, steps(two), BOTH) == [PATH]
