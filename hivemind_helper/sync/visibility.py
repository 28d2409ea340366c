"""Whether anyone at all can read the remote, asked of its own host and without a login."""

import os
import re
from urllib.parse import urlsplit

from hivemind_helper.store import git

_QUERY = "/info/refs?service=git-upload-pack"
_KNOWN_BY_SSH = re.compile(
    r"(?:ssh://)?(?:[^@/]+@)?(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)(?::\d+/|[:/])/?(.+)",
    re.IGNORECASE,
)
_ROUTE_KEYS = ("http.", "protocol.", "remote.origin.proxy")
_LOGIN_KEYS = (".extraheader", ".cookiefile", ".savecookies", ".sslcert", ".sslkey", ".emptyauth", ".proactiveauth")
_WANTS_A_LOGIN = re.compile(
    r"could not read Username|Authentication failed|returned error: 40[134]|repository '.*' not found"
    r"|alert certificate required"
)


def probe_url(remote_url: str) -> str | None:
    """Where an anonymous clone would start. None where there is no way to ask."""
    if by_ssh := _KNOWN_BY_SSH.fullmatch(remote_url):
        remote_url = f"https://{by_ssh[1].lower()}/{by_ssh[2]}"
    try:
        parts = urlsplit(remote_url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}{_QUERY}"


def is_public(remote_url: str, config: git.Config | None = None, cwd: str = "/", timeout: float = 10) -> bool | None:
    """None means unknown. Git asks with the certificates and proxies of `config`, as for a fetch."""
    url = probe_url(remote_url)
    if url is None:
        return None
    route = [
        (k, os.path.expanduser(v)) for k, v in config or () if k.startswith(_ROUTE_KEYS) and not k.endswith(_LOGIN_KEYS)
    ]
    anonymous = [*route, ("http.emptyauth", "false"), ("remote.origin.url", url.removesuffix(_QUERY))]
    try:
        headers = git.ask_anonymously(
            anonymous, cwd, "ls-remote", "--heads", "origin", "no-such-branch", timeout=timeout
        )
    except git.GitError as error:
        return False if _WANTS_A_LOGIN.search(str(error)) else None
    types = re.findall(r"(?i)Recv header: content-type: *(.*)", headers)
    return None if types and all("html" in each for each in types) else True  # Git takes a sign-in page for no refs.
