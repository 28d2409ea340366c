"""What kind of file a path is, and which module reads it. Importing it loads no parser."""

import importlib
import re
from os.path import splitext
from types import ModuleType

# Each is a folder here. By a file's ending: the function of `tree_sitter_<language>` that gives its grammar.
LANGUAGES = {
    "python": {".py": "language", ".pyi": "language"},
    "go": {".go": "language"},
    "typescript": dict.fromkeys((".ts", ".mts", ".cts", ".vue", ".svelte"), "language_typescript")
    | dict.fromkeys((".tsx", ".js", ".jsx", ".mjs", ".cjs"), "language_tsx"),  # That of TSX reads JavaScript too.
}
_LANGUAGE_BY_ENDING = {ending: language for language, grammars in LANGUAGES.items() for ending in grammars}
# Each is a module of `schemas/`.
_SCHEMAS = {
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
_CODE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kts?|scala|cs|swift|dart|rb|php|exs?|c|cc|cpp|h|hpp|sh|sql|s?css|html"
    r"|prisma|graphql|proto|tf)$"
)
_WITHOUT_DECLARATIONS = re.compile(
    r"""(?ix) (^|/)\.?[^./]*$ | (^|/)(\.env|dockerfile|makefile|requirements)[^/]*$
    | \.(md|mdx|rst|txt|adoc|tex|org|po|pot|csv|tsv|jsonl?|jsonc|ya?ml|toml|ini|cfg|conf|properties|xml|plist|lockb?
        |mod|sum|log|snap|map|patch|diff|in|typed|example|sample|sh|bash|zsh|bat|ps1|mk|cmake|s?css|sass|less|html?
        |tf|tfvars|svg|png|jpe?g|gif|webp|avif|ico|bmp|pdf|woff2?|[ot]tf|eot|mp[34]|wav|ogg|webm
        |zip|gz|tar|jar|bin|pem|crt)$"""
)


def is_code(path: str) -> bool:
    """In any language, read here or not."""
    return bool(_CODE.search(path))


def has_no_reader(path: str) -> bool:
    """Whether it may declare or use interfaces in a way that nothing here understands."""
    is_known = language_of(path) or any(re.search(pattern, path) for pattern in _SCHEMAS.values())
    return not (is_known or _WITHOUT_DECLARATIONS.search(path))


def language_of(path: str) -> str:
    """One of `LANGUAGES`, or nothing. JavaScript counts as `typescript`."""
    return _LANGUAGE_BY_ENDING.get(splitext(path)[1], "")


def kind_of(path: str) -> str:
    """Its language or its kind of schema. Nothing for a file that defines no interface, such as a test."""
    schemas = (kind for kind, pattern in _SCHEMAS.items() if re.search(pattern, path))
    return "" if _NO_INTERFACE.search(path) else language_of(path) or next(schemas, "")


def is_source(path: str) -> bool:
    """Whether a change to this file may be worth reading."""
    return bool(kind_of(path))


def load(kind: str, part: str) -> ModuleType:
    """A part of a language's folder, or a schema's module. Only when a file needs it, as parsers are slow to load."""
    module = f"{kind}.{part}" if kind in LANGUAGES else f"schemas.{kind}"
    return importlib.import_module(f"{__package__}.{module}")
