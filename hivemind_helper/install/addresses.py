"""Git addresses that can be handed to a teammate, and the one that this copy of hivemind came from."""

import re
from contextlib import suppress
from importlib import metadata
from typing import NamedTuple

from hivemind_helper.agents.payloads import child, string
from hivemind_helper.agents.wiring import Json
from hivemind_helper.clone.files import parse_object, read_json
from hivemind_helper.install.user_files import located
from hivemind_helper.store.redaction import redact

MARKETPLACE = "hivemind"
# Everyone reaches a git host through one such ssh account, so it is part of the address and nobody's login.
_SHARED_ACCOUNTS = ("git", "gitea", "forgejo", "gitlab", "gitolite")
_HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-f:.]+\])"
# An `@` after the host may end a password that has a slash in it, so none is taken there.
_URL = re.compile(
    rf"(?P<scheme>https?|ssh)://(?:(?P<login>[^/?#]*)@)?{_HOST}(?P<port>:\d+)?(?P<path>/[^@?#]+)(?:\?[^@#]*)?",
    re.IGNORECASE,
)
_SCP_STYLE = re.compile(rf"(?:(?P<login>[^/:]*)@)?{_HOST}:(?P<path>(?!//|:)[^@?#\\]+)")
_REF = re.compile(r"(?:\w[\w.+/-]*)?")
_URL_IN_TEXT = re.compile(r'(?:https?|ssh):\\?/\\?/[^"\s]+|(?<=")[^"\s/:]+@[\w.-]+:[^"\s]+', re.IGNORECASE)


class GitAddress(NamedTuple):
    url: str  # as git takes it, and without a login
    ref: str = ""  # a branch or a tag
    github: str = ""  # owner/name, for which Claude Code picks ssh or https on each machine

    @property
    def source(self) -> Json:
        """As Claude Code records a marketplace."""
        place = {"source": "github", "repo": self.github} if self.github else {"source": "git", "url": self.url}
        return {**place, "ref": self.ref} if self.ref else place

    @property
    def requirement(self) -> str:
        """As pip takes it."""
        url = self.url
        if short := _SCP_STYLE.fullmatch(url):
            url = f"ssh://{url[: short.end('host')]}/{short['path'].lstrip('/')}"
        return f"git+{url}@{self.ref}" if self.ref else f"git+{url}"

    @property
    def is_loopback(self) -> bool:
        return re.search(r"(?i)[/@](localhost|127(\.\d+){3}|\[::1\])[:/]", self.requirement) is not None


def shareable(url: str, ref: str = "") -> GitAddress | None:
    """Without its login and its query. None for a path, and for what could still hold a secret."""
    bare = _without_login(url)
    if not bare or not bare.isprintable() or " " in bare or not _REF.fullmatch(ref) or redact(f"{bare} {ref}")[1]:
        return None
    return GitAddress(bare, ref)


def _without_login(url: str) -> str:
    if found := _URL.fullmatch(url):
        scheme = found["scheme"].lower()
        account = f"{found['login']}@" if scheme == "ssh" and found["login"] in _SHARED_ACCOUNTS else ""
        return f"{scheme}://{account}{found['host']}{found['port'] or ''}{found['path']}"
    if (found := _SCP_STYLE.fullmatch(url)) and found["host"] not in ("file", "http", "https", "ssh"):
        return url if found["login"] in _SHARED_ACCOUNTS else f"ssh://{found['host']}/{found['path'].lstrip('/')}"
    return ""


def hide_logins(text: str) -> str:
    """For showing a file that has addresses in it. `redact` leaves user names."""

    def hidden(match: re.Match[str]) -> str:
        if _without_login(match[0]) == match[0]:
            return match[0]
        return re.sub(r"\?.*", "?…", re.sub(r"^(\w+:\\?/\\?/)?.*@", r"\1…@", match[0]))

    return _URL_IN_TEXT.sub(hidden, text)


def typed(text: str) -> GitAddress | None:
    """As git takes it, as Claude Code does (`URL#REF`), or as pip does (`git+URL.git@REF`)."""
    url, _, ref = text.strip().partition("#")
    if pinned := re.fullmatch(r"(git\+.*\.git)@([^@]+)", url):
        url, ref = pinned.groups()
    return shareable(url.removeprefix("git+"), ref)


def of_marketplace(entry: object) -> GitAddress | None:
    source = child(entry, "source")
    kind, ref, repository = string(source, "source"), string(source, "ref"), string(source, "repo")
    if kind == "github" and re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        found = shareable(f"https://github.com/{repository.removesuffix('.git')}.git", ref)
        return found and found._replace(github=repository)
    return shareable(string(source, "url"), ref) if kind == "git" else None


def of_this_copy(claude_folder: str) -> GitAddress | None:
    """The plugin runs from its files and is no installed package, so for it only Claude Code has a record."""
    known = read_json(str(located(claude_folder) / "plugins/known_marketplaces.json"))
    return _of_package() or of_marketplace(known.get(MARKETPLACE))


def _of_package() -> GitAddress | None:
    record: Json = {}
    with suppress(metadata.PackageNotFoundError):
        record = parse_object((metadata.distribution("hivemind-helper").read_text("direct_url.json") or "").encode())
    checkout = child(record, "vcs_info")
    if checkout.get("vcs") != "git":
        return None
    revision = string(checkout, "requested_revision")
    is_commit = string(checkout, "commit_id").startswith(revision)  # Claude Code clones only a branch or a tag.
    return shareable(string(record, "url"), "" if is_commit else revision)
