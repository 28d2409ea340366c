"""Fetching from and pushing to the team's remote, with the user's connection settings and no others."""

import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from hivemind_helper.clone import git
from hivemind_helper.clone.git import Config, GitError
from hivemind_helper.plan.text import clean
from hivemind_helper.store import log
from hivemind_helper.store.failures import storage_refusal
from hivemind_helper.store.health import LOGIN, OFFLINE, READ_ONLY
from hivemind_helper.store.redaction import redact
from hivemind_helper.store.store import Store
from hivemind_helper.sync import visibility

LOGS = "refs/hivemind/"
CLAIMS = "refs/hivemind-claims/"
LIVE = "refs/hivemind-live/"
QUEUE = "refs/hivemind-queue/"
_MIRRORS = {LOGS: log.PEERS, CLAIMS: log.CLAIMS, LIVE: log.LIVE, QUEUE: "refs/queue/"}

_FETCH_OPTIONS = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
_REMOTE_KEYS = ("url", "pushurl", "proxy", "proxyauthmethod", "uploadpack", "receivepack", "vcs")
CONNECTION_KEYS = ("url.", "credential.", "http.", "ssh.", "protocol.", "safe.", "core.sshcommand", "core.gitproxy")
_LOGIN_SIGNS = re.compile(
    r"Authentication failed|could not read (Username|Password)|terminal prompts disabled|Permission denied \("
    r"|Host key verification failed|error: 401|HTTP 401|unable to get password|Invalid username",
    re.IGNORECASE,
)
_REFUSAL_SIGNS = re.compile(
    r"\b403\b|denied|declined|not allowed|forbidden|read.?only|insufficient permission|not authori[sz]ed|hidden ref"
    r"|unpacker error|prohibited|returned error: 4(?!08|29)|remote error:",
    re.IGNORECASE,
)


class RemoteError(Exception):
    def __init__(self, trouble: str, detail: str, *, outdated: bool = False) -> None:
        super().__init__(detail)
        self.trouble, self.detail = trouble, detail
        self.outdated = outdated  # a ref on the remote is not where we last saw it


class Update(NamedTuple):
    oid: str | None  # None deletes the ref
    expected: str | None = None  # move it from exactly here, "" being "absent"; None allows only a fast-forward
    force: bool = False


def mirror_of(remote_ref: str) -> str:
    prefix = next(prefix for prefix in _MIRRORS if remote_ref.startswith(prefix))
    return _MIRRORS[prefix] + remote_ref.removeprefix(prefix)


class Heads(NamedTuple):
    """What the host said of its branches."""

    default: str
    tips: dict[str, str]


class Remote:
    def __init__(self, store: Store, name: str | None = None, repository: git.BareRepository | None = None) -> None:
        """By default the plan's remote, as the store sees it."""
        self._store, self._name, self._repository = store, name, repository or store.repository

    def _config(self) -> Config:
        name = self._name or self._store.settings.remote
        ours = {f"remote.{name}.{key}": f"remote.origin.{key}" for key in _REMOTE_KEYS}
        pairs = [(ours.get(k, k), v) for k, v in self._store.git_config if k in ours or k.startswith(CONNECTION_KEYS)]
        askpass = git.silent_askpass(self._store.git_config)
        return [*pairs, ("core.askpass", askpass) if askpass else ("credential.interactive", "false")]

    def is_public(self, timeout: float) -> tuple[bool, bool | None]:
        """Whether every host that could be asked has answered, and the answer. The plan goes where pushes go."""
        addresses = [self.url()]
        if self.has_push_url:
            with suppress(GitError):
                listing = git.ask(
                    self._store.clone, "remote", "get-url", "--push", "--all", self._store.settings.remote
                )
                addresses += listing.splitlines()
        remote = {tuple(visibility.probes(each)): each for each in addresses if not visibility.is_local(each)}
        answers = {
            visibility.is_public(url, self._config(), self._store.clone.root, timeout) for url in remote.values()
        }
        if True in answers:
            return True, True
        return None not in answers, False if answers == {False} else None

    @property
    def addresses(self) -> str:
        """A checksum of the settings that say where fetches and pushes go. They may hold a token."""
        settings = [pair for pair in self._config() if pair[0].endswith(("url", "insteadof"))]
        return f"{zlib.crc32(ascii(settings).encode()):08x}"

    @property
    def has_push_url(self) -> bool:
        return any(key == "remote.origin.pushurl" or key.endswith(".pushinsteadof") for key, _ in self._config())

    def url(self) -> str:
        """After `insteadOf`. It may hold a token."""
        config = self._config()
        urls = [value for key, value in config if key == "remote.origin.url"]
        if len(urls) == 1 and not any(key.endswith(".insteadof") for key, _ in config):
            return urls[0]
        url = self._repository.run("ls-remote", "--get-url", "origin", config=config, timeout=20)
        return url.decode(errors="replace").strip()

    def fetch(self, timeout: float, *, tips_only: bool = False, watching: list[str] | None = None) -> Heads:
        """With `tips_only`, skip the logs' history: a log's last commit holds all of its operations."""
        # Our own log must stay whole, or a remote that lost it would refuse to take it back.
        shallow = ["--depth=1", f"^{LOGS}{self._store.member}"] if tips_only else []
        refspecs = [f"+{theirs}*:{ours}*" for theirs, ours in _MIRRORS.items()]
        return self.fetch_refs([*shallow, *refspecs], timeout, watching)

    def fetch_refs(self, refspecs: list[str], timeout: float, watching: list[str] | None = None) -> Heads:
        """Also learn where HEAD and the branches are whose names start as in `watching`, and fetch nothing of theirs.

        `ls-remote` would be another connection, and list every ref. So they are asked for and then excluded again.
        """
        arguments = "fetch", *_FETCH_OPTIONS, "--refmap=", "origin", *refspecs
        if watching is None:
            self._run(*arguments, timeout=timeout)
            return Heads("", {})
        names = ["HEAD", *(f"refs/heads/{name}" for name in watching)]
        asked = [f"+{name}*:refs/unfetched/{number}-*" for number, name in enumerate(names)]
        import tempfile  # It would add a twentieth to the time of `add`.

        with tempfile.NamedTemporaryFile(prefix="hivemind-") as trace:
            self._run(
                *arguments, *asked, "^HEAD", *(["^refs/heads/*"] if watching else []), timeout=timeout, trace=trace.name
            )
            return _heads(trace.read())

    def has_history_of(self, commit: str, timeout: float) -> bool:
        """Whether it has that commit or an earlier one. Nothing is fetched."""
        return bool(self._run("fetch", "--negotiate-only", f"--negotiation-tip={commit}", "origin", timeout=timeout))

    def push(self, updates: Mapping[str, Update], timeout: float) -> None:
        leases = [f"--force-with-lease={ref}:{u.expected}" for ref, u in updates.items() if u.expected is not None]
        self._run("push", "--porcelain", "--no-verify", *leases, "origin", *_refspecs(updates), timeout=timeout)
        # Not left to git, which would move them as soon as one of several push addresses has taken the push.
        self._repository.update_refs({mirror_of(ref): update.oid for ref, update in updates.items()})

    def _run(self, *arguments: str, timeout: float, trace: str = "") -> bytes:
        if self._store.is_local:  # It has become so in the middle of a round.
            raise RemoteError(OFFLINE, "the plan stays in this clone")
        try:
            return self._repository.run(*arguments, config=self._config(), timeout=timeout, trace=trace)
        except GitError as error:
            if arguments[0] == "fetch" and re.search("No space left|diskspace", str(error)):
                raise storage_refusal(self._store.clone, "fetch", error) from None
            raise _classified(error, pushing=arguments[0] == "push") from None


def _heads(trace: bytes) -> Heads:
    unescaped = re.sub(rb"\\(?:37777777)?([2-7][0-7]{2})", lambda code: bytes([int(code[1], 8) & 255]), trace)
    text = unescaped.decode(errors="replace")
    default = re.search(r"< .*(?: HEAD symref-target:|symref=HEAD:)refs/heads/(\S+)", text)
    tips = {name: oid for oid, name in re.findall(r"< ([0-9a-f]{40,64}) refs/heads/([^\s\\]+)", text)}
    if default and (head := re.search(r"< ([0-9a-f]{40,64}) HEAD\b", text)):
        tips[default[1]] = head[1]
    return Heads(default[1] if default else "", tips)


def _refspecs(updates: Mapping[str, Update]) -> list[str]:
    return [f"{'+' if update.force else ''}{update.oid or ''}:{ref}" for ref, update in updates.items()]


def _classified(error: GitError, pushing: bool) -> RemoteError:
    rejections = [line.split("\t")[-1] for line in error.stdout.splitlines() if line.startswith("!")]
    lines = [*rejections, *(line for line in str(error).splitlines() if line.strip() and not line.startswith("hint:"))]
    text = "\n".join(lines)[:4000]
    sentences = [line.strip().removeprefix("fatal: ").rstrip(".") for line in text.split("\n")[:2]]
    detail = clean(redact("; ".join(sentences))[0])[:240]
    if _LOGIN_SIGNS.search(text):
        return RemoteError(LOGIN, detail)
    if pushing and _REFUSAL_SIGNS.search(text):
        return RemoteError(READ_ONLY, detail)
    return RemoteError(OFFLINE, detail, outdated=bool(rejections))
