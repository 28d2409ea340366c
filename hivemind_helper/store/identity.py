"""Who this clone is: which member, and which repository its code belongs to."""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass

from hivemind_helper.clone import files, git
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.settings import Settings
from hivemind_helper.plan.entry import CARRIES_THE_PLAN, repository_named
from hivemind_helper.plan.member import person_of, slug
from hivemind_helper.plan.operation import Repository
from hivemind_helper.store.redaction import redact

_FILE = "member.json"
_ROOTS = "roots.json"  # the first commit, by address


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


def code_remote(settings: Settings, config: git.Config) -> tuple[str, str]:
    """Its name, and the default branch if the `base` setting gives one."""
    known = dict(config)
    first, _, rest = settings.base.partition("/")
    usual = "origin" if "remote.origin.url" in known else settings.remote
    return (first, rest) if rest and f"remote.{first}.url" in known else (usual, settings.base)


def _owner_and_name(remote: str, config: git.Config) -> list[str]:
    url = dict(config).get(f"remote.{remote}.url", "").lower().rstrip("/").removesuffix(".git")
    return re.split("[/:]", url)[-2:]


def address_of(remote: str, config: git.Config) -> str:
    """The same for each way of writing one address. Empty if there is no such remote."""
    if f"remote.{remote}.url" not in dict(config):
        return ""
    return f"{zlib.crc32('/'.join(_owner_and_name(remote, config)).encode(errors='replace')):08x}"


def code_repository(clone: Clone, settings: Settings, config: git.Config) -> Repository:
    if settings.repository:
        return repository_named(_as_name(settings.repository))
    remote, branch = code_remote(settings, config)
    address, name = address_of(remote, config), "".join(_owner_and_name(remote, config)[-1:]).partition("?")[0]
    return {
        "name": _as_name(name or os.path.basename(clone.common_dir.removesuffix(".git").rstrip("/"))),
        "address": CARRIES_THE_PLAN if address == address_of(settings.remote, config) else address,
        "root": _first_commit(
            clone, address, [f"refs/remotes/{remote}/{each}" for each in (branch, "HEAD", "main", "master") if each]
        ),
    }


def _as_name(text: str) -> str:
    return "".join(char for char in redact(text)[0].lower() if char.isalnum() or char in " -_./@")[:60].strip(" /")


def _first_commit(clone: Clone, address: str, tips: list[str]) -> str:
    """Looked for once, since that walks the whole history. A history too long to walk goes by its name."""
    known = files.read_json(clone.path(_ROOTS))
    if not address or address in known or os.path.exists(f"{clone.common_dir}/shallow"):
        return str(known.get(address, ""))
    root = ""
    with suppress(git.GitError):
        options = "--max-parents=0", "--first-parent", "--ignore-missing", "-1"
        if not (root := git.ask(clone, "rev-list", *options, *tips, "--", timeout=3).strip()[:12]):
            return ""  # Nothing has been fetched yet.
    with suppress(OSError):
        files.write_json(clone.path(_ROOTS), known | {address: root})
    return root
