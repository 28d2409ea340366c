"""A team that works with branches: a small project, and what people and their git host do to it."""

from tests.team import git

MODELS = """\
class User:
    id: int
    full_name: str
    email: str


class Order:
    id: int
    total: int
"""
RENAMED = MODELS.replace("full_name", "display_name")
USES_IT = "def greet(user):\n    return user.full_name\n"
ADAPTED = USES_IT.replace("full_name", "display_name")
INVITE = "class Invite:\n    email: str\n    token: str\n"
WAYS_TO_MERGE = ("merge", "squash", "rebase", "cherry-pick")


def write(member, files):
    """None deletes a file."""
    for name, text in files.items():
        (member.path / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (member.path / name).unlink()
        else:
            (member.path / name).write_text(text, encoding="utf-8")


def commit(member, files=None, push=False):
    write(member, files or {})
    member.git("add", "--all")
    member.git("commit", "--quiet", "--message", f"Change {', '.join(files or ['it'])}")
    if push:
        member.git("push", "--quiet", "--force", "--set-upstream", "origin", "HEAD")


def branch(member, name, files=None, push=True):
    member.git("switch", "--quiet", "--create", name)
    if files:
        commit(member, files, push)


def finish_on_a_branch(member, key, files):
    member.add("task", key, "Work")
    member.run("claim", key)
    branch(member, key, files)
    member.run("done", key)


def pull(member):
    member.git("pull", "--quiet", "--rebase", "--autostash", "origin", "main")


def rename_full_name(alice, name="feat/names", push=True):
    branch(alice, name, {"models.py": RENAMED}, push)
    return alice.run("add", "contract", "User", "id, display_name, email", "--breaking")


def greet_on_a_branch(bob):
    branch(bob, "feat/greet", {"greet.py": USES_IT})
    bob.sync()
    bob.agent().start()


def landing(member, key):
    entry = next(entry for entry in member.json("plan", "--all")["entries"] if entry["key"] == key)
    return entry["landing"], entry["in_checkout"]


class Host:
    """What a pull request's buttons do. Its clone has no hivemind."""

    def __init__(self, team):
        self.path = team.folder / "host"
        if not self.path.exists():
            git(team.folder, "clone", "--quiet", "--config=user.name=Host", team.origin, self.path)

    def git(self, *args):
        return git(self.path, *args)

    def _start(self, name="main"):
        self.git("fetch", "--quiet", "--prune")
        self.git("checkout", "--quiet", "-B", name, f"origin/{name}")

    def commit(self, files, on="main"):
        self._start(on)
        commit(self, files, push=True)

    def merge(self, name, way="squash", delete=True, amend=None):
        """Returns where the default branch was before."""
        self._start()
        before, source = self.git("rev-parse", "HEAD"), f"origin/{name}"
        if way == "merge":
            self.git("merge", "--quiet", "--no-ff", "--no-edit", source)
        elif way == "squash":
            self.git("merge", "--quiet", "--squash", source)
            commit(self, amend)
        else:
            self.git("cherry-pick", *(["-x"] if way == "cherry-pick" else []), f"HEAD..{source}")
        self.git("push", "--quiet", "origin", "main", *([f":{name}"] if delete else []))
        return before

    def revert(self):
        self._start()
        self.git("revert", "--no-edit", "--mainline=1", "HEAD")
        self.git("push", "--quiet", "origin", "main")

    def delete(self, name):
        self.git("push", "--quiet", "origin", f":{name}")


def start_project(team, alice, *others):
    """Returns the host."""
    host = Host(team)
    host.commit({"models.py": MODELS, "app.py": "import models\n"})
    for member in (alice, *others):
        pull(member)
    alice.add("contract", "User", "id, full_name, email", paths=["models.py"])
    for member in (alice, *others):
        member.take_part().run("config", "set", "claim_stop", "false")
        member.sync()
    return host


def start_from(member, name, files, push=False):
    """A branch `his`, with one commit on top of that one."""
    member.git("fetch", "--quiet")
    member.git("switch", "--quiet", "--no-track", "--create", "his", f"origin/{name}")
    commit(member, files, push)
