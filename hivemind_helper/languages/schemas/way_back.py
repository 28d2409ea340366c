"""The SQL that undoes migrations or wipes a database. It says nothing of what the schema will be."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hivemind_helper.languages.naming import words

_BACK = {"down", "downs", "downgrade", "downgrades", "rollback", "rollbacks", "revert", "undo"}
_FORWARD = {"up", "ups", "upgrade", "forward", "do", "apply"}
_WIPE = {"reset", "teardown", "drop", "clean", "cleanup", "wipe", "nuke", "destroy", "recreate", "uninstall"}
# What a name or a comment may say beside these, and still be about nothing in particular.
_ABOUT_SCRIPTS = {"sql", "migration", "migrations", "migrate", "script", "scripts", "section", "start", "begin"}
_ABOUT_EVERYTHING = {"db", "database", "all", "tables", "schema", "everything", "dev", "local", "test", "and", "seed"}

_MIGRATIONS_FOLDER = re.compile(r"(?i)migrat|changelog|changeset|evolution|flyway|liquibase|^(deploy|patches|updates)$")
_VERSION = re.compile(r"[Vv]?(\d+(?:[._-]\d+)*)")
_FLYWAY_UNDO = re.compile(r"U\d.*__")
# Of goose, sql-migrate, dbmate, Play, MyBatis and dbdeploy, tern, and Atlas.
_TOOL_SAYS_BACK = re.compile(
    r"(?i)\W*(\+\w+\s+down\b|migrate:down\b|!downs\b|@undo\b|create above / drop below|down\.sql --)"
)
_TOOL_SAYS_FORWARD = re.compile(
    r"(?i)\W*(\+\w+\s+up\b|migrate:up\b|!ups\b|changeset\s+\S+:|up\s+migration|migration\.sql --)"
)
_NODE_PG_MIGRATE_BACK = re.compile(r"(?i)\W*down\s+migration")
_COMMENT_LINES = re.compile(r"(?:\s*(?:--|#).*)*")


def is_among_migrations(path: str) -> bool:
    return any(map(_MIGRATIONS_FOLDER.search, path.split("/")[:-1]))


def is_way_back(path: str, paths: Sequence[str]) -> bool:
    """Whether the whole file is one, by its name among the project's `paths`."""
    *folders, name = path.removesuffix(".sql").split("/")
    if _is_in_folder_for_it(folders) or _FLYWAY_UNDO.match(name) or _BACK.intersection(name.lower().split(".")):
        return True
    version = _VERSION.match(name)
    said = words(name[version.end() if version else 0 :])
    if not (version and is_among_migrations(path)) and _says_only(said, _WIPE, _ABOUT_EVERYTHING):
        # A numbered `cleanup` or `drop_tables` may well be a step forward.
        return not version or not {"reset", "teardown"}.isdisjoint(said)
    if _says_only(said, _BACK) or said[-1] in _BACK - {"down", "downs"}:
        return True
    if _BACK.isdisjoint((said[0], said[-1])):
        return False
    # `7_revert_titles` and `8_thumbs_down` are steps forward, unless another file takes the step with that number.
    return _has_twin(path, version[1], paths) if version else True


def _says_only(said: Sequence[str], wanted: set[str], beside: set[str] = _ABOUT_SCRIPTS) -> bool:
    return not wanted.isdisjoint(said) and set(said) <= wanted | beside


def _is_in_folder_for_it(folders: list[str]) -> bool:
    """Sqitch's `verify` scripts are thrown away too. Above a folder of migrations, such a word names a service."""
    for folder in reversed(folders):
        if _says_only(words(folder), _BACK | {"verify"}):
            return True
        if _MIGRATIONS_FOLDER.search(folder):
            break
    return False


def _has_twin(path: str, version: str, paths: Sequence[str]) -> bool:
    folder = posixpath.dirname(path)
    others = (posixpath.split(other) for other in paths if other.endswith(".sql") and other != path)
    return any(home == folder and (found := _VERSION.match(name)) and found[1] == version for home, name in others)


def turns(comments: Sequence[re.Match[str]]) -> Iterator[tuple[int, bool]]:
    """Of one file's comments, those that start a section: each one's offset, and whether its section goes back."""
    forward = {comment.start() for comment in comments if _starts_way_forward(comment)}
    for comment in comments:
        if comment.start() in forward:
            yield comment.start(), False
        elif (
            _TOOL_SAYS_BACK.match(comment[0])
            or (forward and _NODE_PG_MIGRATE_BACK.match(comment[0]))
            or (_is_title(comment, _BACK) and not _introduces_a_note(comment, forward))
        ):
            yield comment.start(), True


def _starts_way_forward(comment: re.Match[str]) -> bool:
    return bool(_TOOL_SAYS_FORWARD.match(comment[0])) or _is_title(comment, _FORWARD)


def _is_title(comment: re.Match[str], direction: set[str]) -> bool:
    """As in `-- Down` or `-- ==== ROLLBACK (by hand) ====`. One that is indented belongs to a procedure."""
    starts_a_line = comment.string[comment.start() - 1 : comment.start()] in ("", "\n")
    said = re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", comment[0].lower()))
    return starts_a_line and _says_only(said, direction)


def _introduces_a_note(title: re.Match[str], forward: set[int]) -> bool:
    """People write how to roll back under such a title, as a comment, and then go on with the migration."""
    text = title.string
    note = _COMMENT_LINES.match(text, title.end())
    if not (note and re.search(r"\w", note[0])) or max(forward, default=0) > title.start():
        return False
    follows_sql = bool(_COMMENT_LINES.sub("", text[: title.start()]).strip())
    return not follows_sql or (";" in note[0] and not forward)
