"""A file that a whole team edits, and ways to ask what is foreseen."""

import json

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


def conflicts(member):
    """What `check` lists. Its exit code must agree."""
    result = member.run("check", "--json", code=None)
    found = json.loads(result.stdout)["conflicts"]
    assert result.returncode == bool(found)
    return [(each["path"], each["member"].partition("-")[0], each["how"]) for each in found]
