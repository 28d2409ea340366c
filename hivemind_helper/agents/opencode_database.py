"""OpenCode's turns, which lie in a database that each version lays out in its own way."""

import glob
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from os.path import expanduser
from pathlib import Path

from hivemind_helper.agents.payloads import Payload, ToolNames, child, children, string
from hivemind_helper.agents.transcript import Transcript
from hivemind_helper.clone.files import parse_object, read_text

# Of a session and of its subagents.
_VERSION_2 = """
    WITH RECURSIVE family AS (
        SELECT id, directory FROM session_v2 WHERE id = :session
        UNION SELECT s.id, s.directory FROM session_v2 s JOIN family f ON s.parent_id = f.id)
    SELECT time_created, session_id = :session AS is_main, type, CAST(data AS BLOB) AS message, directory
    FROM session_message JOIN family ON family.id = session_id WHERE time_created >= :start ORDER BY time_created, seq
"""
_VERSION_1 = """
    WITH RECURSIVE family(id) AS (SELECT :session UNION SELECT s.id FROM session s JOIN family f ON s.parent_id = f.id)
    SELECT part.time_created, part.session_id = :session AS is_main, CAST(part.data AS BLOB) AS part,
        CAST(message.data AS BLOB) AS message
    FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id IN family AND part.time_created >= :start ORDER BY part.time_created, part.id
"""
_LEFT_OUT = "(A prompt is left out here, since it may hold a command's output.)"
_FILLED_IN = re.compile(r"!`[^`]+`|\$ARGUMENTS|\$\d+")
_INCLUDED = re.compile(r"\{(file|env):([^}]+)\}")
_FRONT_MATTER = re.compile(r"\A\ufeff?---.*?^---", re.DOTALL | re.MULTILINE)
_TEMPLATE_IN_JSON = re.compile(r'"template"\s*:\s*("(?:[^"\\\n]|\\["\\/bfnrtu])*")')


def read(log: Transcript, tools: ToolNames, settings_folder: str) -> None:
    """`log.path` is the database, a # and the session."""
    messages, parts = _select(log, _VERSION_2), _select(log, _VERSION_1)
    log.is_unreadable = messages is None and parts is None
    for row in log.rows(messages or parts or []):
        if messages:
            _read_message(log, tools, row, settings_folder)
        else:
            _read_part(log, tools._replace(shell="bash"), row)


def _select(log: Transcript, query: str) -> list[tuple[int, Payload]] | None:
    database, _, session = log.path.rpartition("#")
    address = f"{Path(database).absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        return [(row[0], dict(row)) for row in connection.execute(query, {"session": session, "start": log.end})]
    return None


def _read_call(log: Transcript, tools: ToolNames, part: Payload) -> None:
    state, call = child(part, "state"), string(part, "callID", "id")
    log.tool_call(tools, string(part, "tool", "name"), state.get("input"), call)
    if state.get("status") != "completed" or child(state, "metadata").get("exit"):
        log.failed(call)


def _read_part(log: Transcript, tools: ToolNames, row: Payload) -> None:
    part, message = parse_object(row["part"]), parse_object(row["message"])
    is_typed = not (part.get("synthetic") or part.get("ignored") or message.get("summary") is True)
    if part.get("type") == "tool":
        _read_call(log, tools, part)
    elif part.get("type") == "text" and is_typed and row["is_main"]:
        words = string(child(part, "metadata"), "hivemindTyped") or string(part, "text")
        (log.prompt if message.get("role") == "user" else log.reply)(words)


def _read_message(log: Transcript, tools: ToolNames, row: Payload, settings_folder: str) -> None:
    message = parse_object(row["message"])
    if row["type"] == "user" and row["is_main"]:
        log.prompt(_without_output(string(message, "text"), _templates(settings_folder, Path(row["directory"]))))
    elif row["type"] == "idle" and row["is_main"] and message.get("outcome") != "succeeded":
        log.interrupted()
    for part in children(message, "content") if row["type"] == "assistant" else ():
        if part.get("type") == "tool":
            _read_call(log, tools, part)
        elif part.get("type") == "text" and row["is_main"]:
            log.reply(string(part, "text"))


def _without_output(prompt: str, templates: Iterator[str]) -> str:
    """A command's template can run shell lines, and version 2 stores their output as if the user had typed it.

    Nothing marks a prompt as a command's. So one that such a template may have given counts only as the template.
    """
    words = {template: _FILLED_IN.sub(" ", template).split() for template in templates if "!`" in template}
    fitting = [template for template in words if all(word in prompt for word in words[template])]
    if not fitting:
        return prompt
    closest = max(fitting, key=lambda template: len(words[template]))
    return closest if words[closest] else _LEFT_OUT  # One with no words of its own fits every prompt.


def _templates(settings_folder: str, directory: Path) -> Iterator[str]:
    project = [directory, *directory.parents]
    own = filter(None, [expanduser(settings_folder), os.environ.get("OPENCODE_CONFIG_DIR")])
    folders = [*map(Path, own), *(folder / ".opencode" for folder in project)]
    for folder in folders:  # Unlike pathlib's, this `glob` follows links, as OpenCode does.
        for name in glob.iglob("command*/**/*.md", root_dir=folder, recursive=True, include_hidden=True):
            yield _FRONT_MATTER.sub("", read_text(str(folder / name)))
    paths = [f"{folder}/opencode.{ending}" for folder in (*folders, *project) for ending in ("json", "jsonc")]
    for path in (*paths, os.environ.get("OPENCODE_CONFIG", "")):
        yield from _templates_in_settings(read_text(path), Path(path).parent)
    yield from _templates_in_settings(os.environ.get("OPENCODE_CONFIG_CONTENT", ""), directory)


def _templates_in_settings(settings: str, folder: Path) -> Iterator[str]:
    def included(found: re.Match[str]) -> str:
        return os.environ.get(found[2], "") if found[1] == "env" else read_text(str(folder / expanduser(found[2])))

    for template in _TEMPLATE_IN_JSON.findall(settings):
        yield _INCLUDED.sub(included, json.loads(template, strict=False))
