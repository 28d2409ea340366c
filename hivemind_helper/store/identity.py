"""Which member this clone is."""

import os
from dataclasses import dataclass

from hivemind_helper.clone import files
from hivemind_helper.clone.location import Clone
from hivemind_helper.plan.member import person_of, slug

_FILE = "member.json"


@dataclass
class Identity:
    member: str
    inode: int  # of our folder: it survives a move, and differs in a copy
    refilling: bool = False  # store.git was lost, and the remote has the start of our log

    def save(self, clone: Clone) -> None:
        files.write_json(clone.path(_FILE), vars(self))


def stored(clone: Clone) -> Identity | None:
    fields = files.read_json(clone.path(_FILE))
    member, inode = fields.get("member"), fields.get("inode")
    if isinstance(member, str) and member and slug(person_of(member)) == person_of(member) and isinstance(inode, int):
        return Identity(member, inode, bool(fields.get("refilling")))
    return None


def establish(clone: Clone, user_name: str) -> Identity:
    """The stored identity, or a new one in a new or copied clone."""
    identity = stored(clone)
    return identity if identity and identity.inode == os.stat(clone.home).st_ino else renew(clone, user_name)


def renew(clone: Clone, user_name: str) -> Identity:
    person = slug(user_name) or slug(os.environ.get("USER", "")) or "someone"
    identity = Identity(f"{person}-{os.urandom(3).hex()}", os.stat(clone.home).st_ino)
    identity.save(clone)
    return identity
