"""Which files can define an interface, by their paths alone. Importing it loads no parser."""

import re

_KINDS = {
    "python": r"\.pyi?$",
    "typescript": r"\.([cm]?[jt]s|[jt]sx)$",
    "go": r"\.go$",
    "openapi": r"\.(ya?ml|json)$",  # Only the text can tell.
    "graphql": r"\.(graphqls?|gql)$",
    "prisma": r"\.prisma$",
    "sql": r"\.sql$",
    "env": r"(^|[/.])env(\.[\w-]+)?\.(example|sample|template)$|(^|/)\.?(example|sample)\.env$",
}
_NO_INTERFACE = re.compile(
    r"""(^|/)(tests?|__tests__|__mocks__|e2e|testdata|(__)?fixtures(__)?|examples?|stories|node_modules|vendor)/
    | (^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$ | _test\.go$ | \.(test|spec|stories|cy|min)\.[cm]?[jt]sx?$
    | (^|/)(migrations|alembic/versions)/.*\.py$
    | (^|[/._-])down\.sql$ | (^|/)(U\d[^/]*__[^/]*\.sql$|down/.*\.sql$)
    | (^|/)(\.[^/]*(/.*)?|package|[jt]sconfig[^/]*|[^/]*[.-]lock|(docker-)?compose[^/]*)\.(ya?ml|json)$
    | (^|/)(locales?|i18n|lang|translations)/.*\.(ya?ml|json)$""",
    re.VERBOSE,
)


def kind_of(path: str) -> str:
    """The name of its reader, or nothing."""
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, path)), "")
    return "" if _NO_INTERFACE.search(path) else kind


def is_source(path: str) -> bool:
    """Whether a change to this file may be worth reading."""
    return bool(kind_of(path))
