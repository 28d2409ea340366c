"""Whether anyone at all can read the remote, asked of its own host and without a login."""

import re
from typing import Any
from urllib.parse import urlsplit

_TIMEOUT = 2
_GITHUB_BY_SSH = re.compile(r"(?:ssh://)?(?:[^@/]+@)?(?:ssh\.)?github\.com(?::\d+/|[:/])/?(.+)", re.IGNORECASE)


def probe_url(remote_url: str) -> str | None:
    """Where an anonymous clone would start. None where there is no way to ask."""
    if by_ssh := _GITHUB_BY_SSH.fullmatch(remote_url):
        remote_url = f"https://github.com/{by_ssh[1]}"
    try:
        parts = urlsplit(remote_url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    host = parts.netloc.rpartition("@")[2]
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}/info/refs?service=git-upload-pack"


def is_public(remote_url: str) -> bool | None:
    """None means unknown. Plain HTTP, since git would log in."""
    url = probe_url(remote_url)
    if url is None:
        return None
    from http.client import HTTPException
    from urllib import error, request

    class SameHostOnly(request.HTTPRedirectHandler):
        def redirect_request(self, *arguments: Any, **options: Any) -> request.Request | None:
            same_host = urlsplit(arguments[-1]).hostname == urlsplit(url).hostname
            return super().redirect_request(*arguments, **options) if same_host else None

    try:
        asking = request.Request(url, headers={"User-Agent": "git/hivemind", "Git-Protocol": "version=2"})
        with request.build_opener(SameHostOnly).open(asking, timeout=_TIMEOUT) as response:
            return None if response.headers.get_content_type() == "text/html" else True  # A page is a login form.
    except error.HTTPError as refusal:
        refusal.close()
        return False if refusal.code in (401, 403, 404) else None
    except (OSError, HTTPException, ValueError):
        return None
