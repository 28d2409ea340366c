"""A file that a whole team edits, and ways to ask what is foreseen."""

import json
import subprocess

PATH = "api/crud.py"
LINES = [(PATH, "alice", "lines")]
HEADER = "".join(f"# Licence, line {number}\n" for number in range(12))
LONG = "".join(f"step_{number} = {number}\n" for number in range(40))
STOPPED = "This edit was not made: it would cause a merge conflict"
ARISEN = "Your work will not merge cleanly"
CRUD = """\
import db

LIMIT = 10


class Users:
    def create_user(self, email):
        user = db.insert("users", email)
        db.commit()
        return user

    def delete_user(self, user):
        db.delete("users", user)
        db.commit()


class Orders:
    def total(self, order):
        lines = db.lines(order)
        return sum(lines)
"""
INSERT, DELETE, TOTAL = 'db.insert("users", email)', 'db.delete("users", user)', "sum(lines)"


def crud(*replacements, text=CRUD):
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


HERS, HIS, ELSEWHERE = crud(INSERT, "invite(email)"), crud(INSERT, "register(email)"), crud(TOTAL, "round(sum(lines))")
LATER = crud(INSERT, "invite(email, role)")


def django(*parents):
    return f"dependencies = {[('shop', parent) for parent in parents]}\n"


def git_conflicts(alice, bob):
    for member in (alice, bob):
        member.git("add", "--all")
        member.git("commit", "--quiet", "--allow-empty", "--message=Rest")
    bob.git("fetch", "--quiet", alice.path, "HEAD")
    argv = ["git", "merge-tree", "--write-tree", "HEAD", "FETCH_HEAD"]
    return bool(subprocess.run(argv, cwd=bob.path, capture_output=True).returncode)


def conflicts(member):
    """What `check` lists. Its exit code must agree."""
    result = member.run("check", "--json", code=None)
    found = json.loads(result.stdout)["conflicts"]
    assert result.returncode == any(each["yours"] for each in found)
    return [(each["path"], each["member"].partition("-")[0], each["how"]) for each in found]
