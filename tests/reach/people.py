"""Those who push with plain git, and what a member's `check` makes of it."""

import json
import os
import time
from unittest import mock

from tests.code import MODELS, write
from tests.conflicts.shop import CRUD, PATH
from tests.team import git

PROJECT = {PATH: CRUD, "models.py": MODELS, "util.py": "def slugify(text):\n    return text.lower()\n"}


class Guest:
    """A clone that has no hivemind."""

    def __init__(self, team, name, url=None):
        self.path = team.folder / name.lower().replace(" ", "-")
        git(team.folder, "clone", "--quiet", f"--config=user.name={name}", url or team.origin, self.path)

    def git(self, *args):
        return git(self.path, *args)

    def push(self, name, files, message="Work", start="origin/main", days_ago=0, author=None):
        self.git("fetch", "--quiet", "--prune")
        self.git("checkout", "--quiet", "-B", name, start)
        write(self, files)
        self.git("add", "--all")
        variables = dict.fromkeys(
            ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time.time()) - days_ago * 86400} +0000"
        )
        with mock.patch.dict(os.environ, variables | ({"GIT_AUTHOR_NAME": author} if author else {})):
            self.git("commit", "--quiet", "--message", message)
        self.git("push", "--quiet", "--force", "origin", name)


def fork(team, name="fork"):
    git(team.folder, "clone", "--quiet", "--bare", team.origin, f"{name}.git")
    return team.folder / f"{name}.git"


def checked(member, *options, **env):
    """Its exit code must agree with what it lists."""
    result = member.run("check", "--json", *options, code=None, **env)
    found = json.loads(result.stdout)
    assert result.returncode == any([*(each["yours"] for each in found["conflicts"]), *found["unadapted"]])
    return found


def conflicts(member):
    member.sync()
    return [(each["branch"], each["path"], each["how"]) for each in checked(member)["conflicts"]]


def entry(member, key):
    member.sync()
    return member.entries()[key]


def many_branches(team, count, days_ago=0, prefix="other"):
    """Each adds a file of its own to main."""
    moment = int(time.time()) - days_ago * 86400
    commits = (
        f"commit refs/heads/{prefix}/{n}\ncommitter Dan <d@example.invalid> {moment + 5} +0000\ndata 1\nx\n"
        f"from refs/heads/main^0\nM 100644 inline {prefix}/{n}.txt\ndata 2\nx\n\n"
        for n in range(count)
    )
    git(team.origin, "fast-import", "--quiet", stdin="".join(commits))


def was_away(member, days):
    """So it cannot know that a branch with old commits has only just been pushed."""
    os.utime(member.home / "branches.json.whole", (time.time() - days * 86400,) * 2)
