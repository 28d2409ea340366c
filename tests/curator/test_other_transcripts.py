"""What is particular to the records of Gemini CLI and OpenCode. `tests/agents/test_real_others.py` reads real ones."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.curator.scripted import UUID_TURN

_TABLES = """
CREATE TABLE IF NOT EXISTS session (id, parent_id);
CREATE TABLE IF NOT EXISTS message (id, data);
CREATE TABLE IF NOT EXISTS part (id, message_id, session_id, time_created, data);
"""


@pytest.fixture
def opencode(reading, tmp_path):
    """Records a turn: the user's parts, then the assistant's."""
    database = tmp_path / "data #1?" / "opencode.db"
    database.parent.mkdir()
    reading.agent, reading.transcript = "opencode", f"{database}#ses_1"

    def record(typed, made, name="ses_1"):
        with closing(sqlite3.connect(database)) as connection, connection:
            connection.executescript(_TABLES)
            for role, part in [*(("user", each) for each in typed), *(("assistant", each) for each in made)]:
                id_, now = time.time_ns(), int(time.time() * 1000)
                connection.execute("INSERT INTO message VALUES (?, ?)", (id_, json.dumps({"role": role})))
                connection.execute("INSERT INTO part VALUES (?, ?, ?, ?, ?)", (id_, id_, name, now, json.dumps(part)))

    return record


def text(words, **more):
    return {"type": "text", "text": words, **more}


def patch(*lines):
    state = {"status": "completed", "input": {"patchText": "\n".join(lines)}, "output": "TOOL OUTPUT"}
    return {"type": "tool", "tool": "apply_patch", "callID": "c1", "state": state}


def test_each_opencode_turn_is_sent_once_without_what_the_user_did_not_type(reading, opencode):
    files = ("*** Update File: a.py", "@@", "-old", "+new", "*** Add File: .env", "+HOST=private-host", "*** End Patch")
    opencode([text("Rename it"), text("AN ATTACHED FILE", synthetic=True)], [patch(*files), text("Renamed.")])
    opencode([text("ANOTHER SESSION")], [patch("*** Add File: other.py", "+x")], name="ses_2")
    (first,) = reading.stop()
    assert "USER\n|Rename it" in first and "EDITED a.py\n|-old\n|+new" in first and "Renamed." in first
    assert not any(words in first for words in ("ATTACHED", "TOOL OUTPUT", "ANOTHER", "other.py", "private-host"))
    assert reading.stop() == []
    opencode([text("Remove it")], [patch("*** Delete File: a.py")])
    (second,) = reading.stop()
    assert "(file deleted)" in second and "Rename it" not in second


def test_what_gemini_adds_to_a_prompt_is_not_sent(reading):
    reading.agent = "gemini"
    typed = "<hook_context>[hivemind] THE BRIEFING</hook_context>\n\nFollow @spec.md"
    shell = {"type": "user", "content": [{"text": "I ran the following shell command:\nenv\nITS OUTPUT"}]}
    attached = {"type": "user", "content": [{"text": typed}, {"text": "THE FILE"}]}
    expanded = {"type": "user", "content": [{"text": "EXPANDED"}], "displayContent": [{"text": "/deploy now"}]}
    sent = ""
    for prompt in (attached, expanded):
        reading.write_records(prompt, shell)
        sent += "".join(reading.turn(UUID_TURN[1:]))
    assert "Follow @spec.md" in sent and "/deploy now" in sent
    assert not any(words in sent for words in ("BRIEFING", "THE FILE", "ITS OUTPUT", "EXPANDED"))


def test_a_database_that_cannot_be_read_is_reported_and_not_created(session, alice, tmp_path):
    session.agent, session.transcript = "opencode", f"{tmp_path}/opencode.db#ses_1"
    assert session.stop() == []
    assert "OpenCode writes its transcript in a form that hivemind cannot read" in str(alice.json("status"))
    assert not list(tmp_path.glob("**/opencode.db"))
