"""One person with several worktrees of a small project."""

import subprocess

from hivemind_helper.store import detected
from tests.code import MODELS, commit
from tests.team import git, sync

WAYS = ("fast-forward", "merge", "squash", "rebase")
OTHER = "def other():\n    return 1\n"


def with_no_remote(team, default="main"):
    path = team.folder / "shop"
    git(team.folder, "init", "--quiet", f"--initial-branch={default}", path)
    git(path, "config", "user.name", "Alice")
    main = team.adopt(path)
    commit(main, {"models.py": MODELS, "app.py": "import models\n"})
    return main


def with_a_remote(team):
    main = team.join("Alice", folder="shop")
    commit(main, {"models.py": MODELS, "app.py": "import models\n"}, push=True)
    return main


def worktree(team, main, name, *options, at=None):
    """On a new branch `feat/NAME`, unless the options say otherwise."""
    path = at or team.folder / name
    main.git("worktree", "add", "--quiet", *(options or ("-b", f"feat/{name}")), path)
    return team.adopt(path)


def merge(main, name, way="merge"):
    branch = f"feat/{name}"
    if way == "squash":
        main.git("merge", "--quiet", "--squash", branch)
        main.git("commit", "--quiet", "--message", f"Squash {name}")
    elif way == "rebase":
        main.git("cherry-pick", "-x", f"HEAD..{branch}")
    else:
        main.git("merge", "--quiet", "--no-edit", "--no-ff" if way == "merge" else "--ff", branch)


def remove(main, member, *, with_its_branch=True):
    branch = member.git("branch", "--show-current")
    main.git("worktree", "remove", "--force", member.path)
    if branch and with_its_branch:
        main.git("branch", "--quiet", "-D", branch)


def do_task(member, key, files):
    """Returns the reply to the finish."""
    member.run("claim", key)
    commit(member, files)
    return member.run("done", key).stdout


def command_in(text, start="git merge"):
    return start + text.split(f"`{start}")[1].split("`")[0]


def with_bob(team, main):
    bob = team.join("Bob").take_part()
    bob.run("note", "Hello")
    sync(bob, main)
    return bob


def ledger(member):
    return [(e["change"]["key"], e["code"]["landing"]) for e in detected.read_ledger(member.clone)["changes"]]


def follow(member, text):
    """Runs the command that a message gives."""
    subprocess.run(command_in(text), shell=True, cwd=member.path, check=True, capture_output=True)
