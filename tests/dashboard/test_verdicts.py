"""What the queue says of breaks, as lines are merged in one order or the other."""

import pytest

from hivemind_helper.dashboard.queue import outlook
from tests.code import ADAPTED, MODELS, RENAMED, USES_IT, branch, commit, finish_on_a_branch, pull, start_project
from tests.team import sync
from tests.worktrees.desk import do_task, merge, with_no_remote, worktree

pytestmark = pytest.mark.slow
RETYPED = MODELS.replace("total: int", "total: str")
TAX = "from models import Order\ndef tax(order: Order):\n    return int(order.total) * 2\n"
APP = "".join(f"X{n} = {n}\n" for n in range(20))
SLUG = "def slug(text):\n    return text\n"


@pytest.fixture
def host(team, alice, bob):
    return start_project(team, alice, bob)


def line(member, name):
    return next(each for each in outlook(member.hive().store).lines if each.id.branch == name)


def two_lines(team, user, breaker):
    main = with_no_remote(team)
    commit(main, {"app.py": APP, "util.py": SLUG})
    trees = []
    for name, files in (("user", user), ("breaker", breaker)):
        main.add("task", name, "Work")
        trees.append(worktree(team, main, name))
        do_task(trees[-1], name, files)
    main.sync()
    return main, *trees


@pytest.mark.parametrize(
    ("user", "breaker"),
    [
        ({"c.py": "from util import slug\nslug('a')\n"}, {"util.py": SLUG.replace("(text)", "(text, sep)")}),
        ({"tax.py": TAX.replace("int(order.total)", "order.total")}, {"models.py": RETYPED}),
        ({"app.py": APP + USES_IT}, {"models.py": RENAMED, "app.py": "import os\n" + APP}),
    ],
    ids=["required", "retyped", "same-file"],
)
def test_a_break_outlasts_the_merge_of_its_user(team, user, breaker):
    main, _, _ = two_lines(team, user, breaker)
    assert line(main, "feat/breaker").breaks
    merge(main, "user")
    main.sync()
    assert line(main, "feat/breaker").state == "needs_update"


def test_merging_main_mends_nothing(team):
    main, _, breaker = two_lines(team, {"greet.py": USES_IT}, {"models.py": RENAMED})
    merge(main, "user")
    main.sync()
    assert line(main, "feat/breaker").breaks_trunk
    breaker.git("merge", "--quiet", "--no-edit", "main")
    main.sync()
    assert line(main, "feat/breaker").unchecked == ["it takes away `User.full_name`, which `greet.py:2` may still use"]
    commit(breaker, {"greet.py": ADAPTED})
    assert line(main, "feat/breaker").is_sound


def test_a_line_that_uses_the_new_name_cannot_go_first(team):
    main, _, _ = two_lines(team, {"greet.py": ADAPTED}, {"models.py": RENAMED})
    user = line(main, "feat/user")
    assert (user.is_sound, user.state) == (False, "waiting")
    assert "Merge feat/breaker into main next." in main.run("queue").stdout
    merge(main, "breaker")
    main.sync()
    assert line(main, "feat/user").is_sound


def test_the_command_says_what_was_not_checked(team):
    main, _, _ = two_lines(team, {"torn.py": "def f(:\n"}, {"m.zig": "pub fn x() void {}\n"})
    assert {each["branch"] for each in main.json("queue")["unchecked"]} == {"feat/user", "feat/breaker"}


def test_the_command_says_who_breaks_whom(team):
    main, _, _ = two_lines(team, {"greet.py": USES_IT}, {"models.py": RENAMED})
    assert "User.full_name" in main.run("queue").stdout


def test_work_begun_after_a_published_merge_is_not_broken(host, alice, bob):
    branch(alice, "cents", {"models.py": RETYPED})
    alice.run("add", "contract", "Order.total", "str", "--breaking", "--path", "models.py")
    sync(alice, bob, alice)
    host.merge("cents")
    sync(alice, bob, alice)
    pull(bob)
    finish_on_a_branch(bob, "tax", {"tax.py": TAX})
    sync(alice, bob, alice)
    assert not line(alice, "tax").broken_by_trunk
    assert not line(bob, "tax").broken_by_trunk


@pytest.fixture
def broken(host, alice, bob):
    finish_on_a_branch(bob, "greet", {"greet.py": USES_IT})
    finish_on_a_branch(alice, "names", {"models.py": RENAMED})
    sync(alice, bob, alice)
    host.merge("names")
    sync(alice, bob, alice)


def test_a_fix_that_someone_else_pushes_counts(broken, host, alice, bob):
    host.commit({"greet.py": ADAPTED}, on="greet")
    sync(alice, bob, alice)
    assert not line(alice, "greet").broken_by_trunk


def test_an_unpushed_fix_leaves_the_pull_request_broken(broken, alice, bob):
    bob.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    commit(bob, {"greet.py": ADAPTED})
    sync(alice, bob, alice)
    assert not line(bob, "greet").is_sound
