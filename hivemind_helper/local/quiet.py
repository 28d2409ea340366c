"""The hook's early exit. It knows no rule: a step that said and changed nothing does so again until an input changes.

Nothing that this module imports may import `typing`, which alone takes a fifth as long as starting Python.
"""

import os
import re
import zlib
from contextlib import suppress

from hivemind_helper import __version__
from hivemind_helper.local import checkouts, files
from hivemind_helper.local.clone import Clone, locate
from hivemind_helper.local.pulse import ACTIVE, DAEMON_LOCK, PRESENCE, PULSE, Pulse, stamps
from hivemind_helper.local.session import binding_file, safe_name, session_file

# These differ from call to call. Any other field tells steps apart, so an unknown one can only cost time.
_PASSING_FIELDS = ("tool_", "duration", "context_window", "error", "is_interrupt", "mcp_server", "request_id")
_MAX_STEPS = 50


class Step:
    """One payload, and everything else that the answer to it depends on, as of now."""

    def __init__(self, clone: Clone, session: str, payload: dict[str, object]) -> None:
        self._clone, self._payload, self._session = clone, payload, session_file(clone, session)
        self._path = self._session.removesuffix(".json") + ".quiet"
        self._binding = binding_file(session)
        self._inputs = self._read_inputs()

    def _read_inputs(self) -> int:
        clone = self._clone
        contents = files.read_bytes(clone.path(PULSE)), files.read_bytes(self._session), files.modified(self._binding)
        marks = stamps(clone), files.modified(clone.path(PRESENCE)), files.is_locked(clone.path(DAEMON_LOCK))
        code = files.modified(clone.path(checkouts.CHECKOUTS)), checkouts.head_stamp(clone)
        return _checksum([__version__, sorted(os.environ.items()), contents, marks, code])

    def _files(self, watched_tools: str) -> set[object]:
        """The file of each call that is more than a step, or None where it names none."""
        batch = self._payload.get("tool_calls")
        calls = [self._payload, *(batch if isinstance(batch, list) else ())]
        named = [(str(call.get("tool_name")), call.get("tool_input")) for call in calls if isinstance(call, dict)]
        inputs = [given for name, given in named if re.fullmatch(watched_tools, name)]
        return {str(given.get("file_path")) if isinstance(given, dict) else None for given in inputs}

    def _gist(self, watched_tools: str) -> int:
        fields = {name: value for name, value in self._payload.items() if not name.startswith(_PASSING_FIELDS)}
        return _checksum([fields, sorted(map(str, self._files(watched_tools)))])

    def note_as_quiet(self, pulse: Pulse, watched_tools: str, edited: set[str]) -> None:
        """After a full answer with nothing in it. `edited` is what the agent's own module read from the payload."""
        wants_daemon = pulse.awake and pulse.settings.sync == "auto"
        if wants_daemon and not files.is_locked(self._clone.path(DAEMON_LOCK)):
            return
        if self._files(watched_tools) == edited and self._read_inputs() == self._inputs:
            earlier = files.read_json(self._path)
            steps = earlier["steps"][-_MAX_STEPS:] if earlier.get("inputs") == self._inputs else []
            note = {"inputs": self._inputs, "tools": watched_tools, "awake": pulse.awake, "words": pulse.removed}
            files.write_json(self._path, {**note, "steps": [*steps, self._gist(watched_tools)]})

    def repeat(self) -> bool:
        """Whether it is known to be quiet. If so it counts as a sign of life, which is all that a full answer does."""
        note = files.read_json(self._path)
        if note.get("inputs") != self._inputs or self._gist(note["tools"]) not in note["steps"]:
            return False
        if note["words"] and self._files(note["tools"]):
            text = str(self._payload.get("tool_input")).lower()
            if any(word in text for word in note["words"]):
                return False
        if note["awake"]:
            files.touch(self._session)
            files.touch(self._clone.path(ACTIVE))
            if checkouts.may_follow_a_change(self._payload):
                files.touch(checkouts.stirred_file(self._clone))
        return True


def repeats_a_quiet_step(payload: dict[str, object]) -> bool:
    """A wrong guess at the clone or the session finds no note of this step, and so gets the full answer."""
    roots = payload.get("workspace_roots")
    with suppress(OSError, ValueError):
        clone = locate(str(roots[0] if isinstance(roots, list) and roots else payload.get("cwd")))
        session = safe_name(str(payload.get("conversation_id") or payload.get("session_id")))
        return clone is not None and Step(clone, session, payload).repeat()
    return False


def _checksum(value: object) -> int:
    return zlib.crc32(ascii(value).encode())
