"""Which new files may be named to the team."""

import re

from hivemind_helper.local.clone import Clone
from hivemind_helper.local.session import KEEP_SECONDS, recent_sessions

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
    sessions = (session for session, _ in recent_sessions(clone, seconds))
    return {path for session in sessions for cursor in session.cursors.values() for path in cursor.written}
