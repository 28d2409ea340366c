"""Whether anyone at all can read the remote, asked of its own host and without a login."""

import os
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from hivemind_helper.clone import git
from hivemind_helper.clone.pulse import is_in_the_cloud

_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(\[[^\]/]+\]|[^:/]+):(?!:|//)(.+)")
_SSH_SCHEMES = ("ssh", "git+ssh", "ssh+git")
_KNOWN_HOST = re.compile(r"(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)")
_GUESS_SECONDS = 4  # A firewall may swallow the question, and the daemon waits meanwhile.
_ROUTE_KEYS = ("http.", "protocol.", "remote.origin.proxy")
_LOGIN_KEYS = (".extraheader", ".cookiefile", ".savecookies", ".sslcert", ".sslkey", ".emptyauth", ".proactiveauth")
_WANTS_A_LOGIN = re.compile(r"could not read Username|Authentication failed|returned error: 401|alert certificate req")
_IS_HIDDEN = re.compile(r"returned error: 40[34]|repository '.*' not found")


class Probe(NamedTuple):
    url: str  # that an anonymous clone would use
    is_a_guess: bool  # Then "not found" proves nothing: the repository may be served at another port or path.


class LoggedInByProxy(Exception):
    """The host's answer was not that to a stranger, and so says nothing."""


def is_local(remote_url: str) -> bool:
    return remote_url.startswith("file://") or ":" not in remote_url.partition("/")[0]


def probes(remote_url: str) -> list[Probe]:
    """None for a local path, and where there is no way to ask."""
    by_scp = _SCP_STYLE.fullmatch(remote_url)
    try:
        parts = urlsplit(f"ssh://{by_scp[1]}/{by_scp[2].lstrip('/')}" if by_scp else remote_url)
    except ValueError:
        return []
    address, path = parts.netloc.rpartition("@")[2], parts.path.rstrip("/")
    if parts.scheme in ("http", "https", "git"):
        return [Probe(f"{parts.scheme}://{address}{path}", False)]
    if parts.scheme not in _SSH_SCHEMES:
        return []
    host = re.sub(r":\d*$", "", address).lower()
    if known := _KNOWN_HOST.fullmatch(host):
        return [Probe(f"https://{known[1]}{path}", False)]
    return [Probe(f"{scheme}://{host}{path}", True) for scheme in ("https", "http")]


def is_public(remote_url: str, config: git.Config | None = None, cwd: str = "/", timeout: float = 10) -> bool | None:
    """None means unknown. Git asks with the certificates and proxies of `config`, as for a fetch.

    Raises LoggedInByProxy.
    """
    route = [
        (k, os.path.expanduser(v)) for k, v in config or () if k.startswith(_ROUTE_KEYS) and not k.endswith(_LOGIN_KEYS)
    ]
    answers = (_ask(probe, route, cwd, timeout) for probe in probes(remote_url))
    return next((answer for answer in answers if answer is not None), None)


def _ask(probe: Probe, route: git.Config, cwd: str, timeout: float) -> bool | None:
    anonymous = [*route, ("http.emptyauth", "false"), ("remote.origin.url", probe.url)]
    seconds = min(timeout, _GUESS_SECONDS) if probe.is_a_guess else timeout
    try:
        headers = git.ask_anonymously(
            anonymous, cwd, "ls-remote", "--heads", "origin", "no-such-branch", timeout=seconds
        )
    except git.GitError as error:
        is_private = _WANTS_A_LOGIN.search(str(error)) or (_IS_HIDDEN.search(str(error)) and not probe.is_a_guess)
        return False if is_private else None
    types = re.findall(r"(?i)Recv header: content-type: *(.*)", headers)
    if types and all("html" in each for each in types):  # Git takes a sign-in page for no refs.
        return None
    if is_in_the_cloud() or (_has_a_proxy(route) and _may_push(probe, anonymous, cwd, seconds)):
        raise LoggedInByProxy
    return True


def _has_a_proxy(route: git.Config) -> bool:
    variables = (
        os.environ.get(name) for name in ("http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")
    )
    return any(variables) or any(value for key, value in route if key.endswith(".proxy"))


def _may_push(probe: Probe, anonymous: git.Config, cwd: str, timeout: float) -> bool:
    """A public host lets a stranger read, and no more. This asks only for the list with which a push begins."""
    with suppress(git.GitError):
        command = "remote-http", "origin", probe.url
        headers = git.ask_anonymously(anonymous, cwd, *command, timeout=timeout, stdin=b"list for-push\n\n")
        return "x-git-receive-pack-advertisement" in headers
    return False
