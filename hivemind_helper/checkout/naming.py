"""Which new files may be named to the team."""

import re
import zlib
from functools import lru_cache

from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone
from hivemind_helper.local.session import KEEP_SECONDS, decode, recent_names, session_file

_LOOKS_PRIVATE = re.compile(
    r"""(^|/)\.env(?!.*\.(example|sample|template)$)[^/]*$ | (?<!example)(?<!sample)\.env$
    | (^|/)(\.ssh|\.aws|\.gnupg|\.netrc|\.npmrc|\.pypirc|id_(rsa|dsa|ecdsa|ed25519)[^/]*)(/|$)
    | \.(pem|key|p12|pfx|jks|keystore|kdbx|ovpn|gpg|tfvars|tfstate)$
    | (^|[/._-])(secrets?|credentials?|passwords?|private)([._-][^/]*)?\.(json|ya?ml|toml|ini|txt|csv|md|pdf|xlsx?)$""",
    re.VERBOSE | re.IGNORECASE,
)


def looks_private(path: str) -> bool:
    return bool(_LOOKS_PRIVATE.search(path))


def written_by_agents(clone: Clone, seconds: float = KEEP_SECONDS) -> set[str]:
    """With an edit tool. What appears during a shell command may just as well be the user's download."""
    paths = (session_file(clone, name) for name in recent_names(clone, seconds))
    return set[str]().union(*(_written_in(path, zlib.crc32(files.read_bytes(path))) for path in paths))


@lru_cache(maxsize=1000)
def _written_in(session: str, _checksum: int) -> set[str]:
    """Every look asks, and most sessions are long over."""
    return {path for cursor in decode("", files.read_bytes(session)).cursors.values() for path in cursor.written}
