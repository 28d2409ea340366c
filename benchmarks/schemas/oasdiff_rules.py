"""oasdiff's rules, and which of them the OpenAPI reader claims to cover."""

import re
from pathlib import Path
from typing import NamedTuple

# A rule is covered unless its id matches one of these. The list was fixed before the first measurement.
NOT_COVERED = {
    "deprecation, sunset and stability": r"deprecated|with-deprecation|sunset|reactivated|stability",
    "security": r"security",
    "versions, tags, operation ids and unused schemas": r"version|api-tag|operation-id|api-schema-removed",
    "webhooks": r"webhook",
    "default values": r"default-value",
    "discriminators": r"discriminator",
    "x-extensible-enum": r"x-extensible-enum",
    "conditional and positional keywords of JSON Schema, which are read in part": (
        r"-(if|then|else)-|contains|dependent-|prefix-items|pattern-property|property-names|unevaluated"
        r"|content-(schema|media-type|encoding)"
    ),
}


class Rule(NamedTuple):
    id: str
    breaking: bool  # An error or a warning, which are what `oasdiff breaking` lists.
    check: str  # the Go function that finds it

    @property
    def is_covered(self) -> bool:
        return not any(re.search(pattern, self.id) for pattern in NOT_COVERED.values())


def read_rules(checkout: Path) -> dict[str, Rule]:
    """By the names of their constants in Go."""
    files = [path for path in (checkout / "checker").glob("*.go") if not path.name.endswith("_test.go")]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    ids = dict(re.findall(r'(\w+)\s*=\s*"([a-z0-9-]+)"', source))
    listed = re.findall(r"newBackwardCompatibilityRule\((\w+), (ERR|WARN|INFO), (\w+)", source)
    return {name: Rule(ids[name], level != "INFO", check) for name, level, check in listed}
