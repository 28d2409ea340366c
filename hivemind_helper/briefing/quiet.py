"""The hook's early exits. A step that said and changed nothing does so again until an input changes, and an edit that
nothing could stop is let through.

Nothing that this module imports may import `typing`, which alone takes a fifth as long as starting Python.
"""

import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress

from hivemind_helper import __version__
from hivemind_helper.agents.payloads import PATH_FIELDS, patch_in
from hivemind_helper.agents.revisions import PATCH_HEADERS
from hivemind_helper.clone import files, stamps
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.clone.pulse import ACTIVE, DAEMON_LOCK, PRESENCE, PULSE, Pulse, settings_stamps
from hivemind_helper.clone.session import binding_file, safe_name, session_file

# These differ from call to call. Any other field tells steps apart, so an unknown one can only cost time.
_PASSING_FIELDS = ("tool_", "duration", "context_window", "error", "is_interrupt", "mcp_", "request_id", "timestamp")
_MAX_STEPS = 50


def _named_file(tool_input: object) -> str | None:
    fields = tool_input if isinstance(tool_input, dict) else {}
    return next((str(fields[name]) for name in PATH_FIELDS if name in fields), None)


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
        marks = settings_stamps(clone), files.modified(clone.path(PRESENCE)), files.is_locked(clone.path(DAEMON_LOCK))
        code = files.modified(clone.path(stamps.CHECKOUTS)), stamps.head_stamp(clone)
        forecast = files.modified(stamps.forecast_file(clone))
        return _checksum([__version__, sorted(os.environ.items()), contents, marks, code, forecast])

    def _files(self, watched_tools: str) -> set[object]:
        """The file of each call that is more than a step, or None where it names none."""
        batch = self._payload.get("tool_calls")
        calls = [self._payload, *(batch if isinstance(batch, list) else ())]
        named = [(str(call.get("tool_name")), call.get("tool_input")) for call in calls if isinstance(call, dict)]
        return {_named_file(given) for name, given in named if re.fullmatch(watched_tools, name)}

    def _gist(self, watched_tools: str) -> int:
        fields = {name: value for name, value in self._payload.items() if not name.startswith(_PASSING_FIELDS)}
        return _checksum([fields, sorted(map(str, self._files(watched_tools)))])

    def note_as_quiet(self, pulse: Pulse, watched_tools: str, edited: set[str]) -> None:
        """After a full answer with nothing in it. `edited` is what the agent's own module read from the payload."""
        if _lacks_its_daemon(self._clone, pulse):
            return
        if self._files(watched_tools) == edited and self._read_inputs() == self._inputs:
            earlier = files.read_json(self._path)
            steps = earlier["steps"][-_MAX_STEPS:] if earlier.get("inputs") == self._inputs else []
            note = {"inputs": self._inputs, "tools": watched_tools, "awake": pulse.awake}
            files.write_json(self._path, {**note, "steps": [*steps, self._gist(watched_tools)]})

    def repeat(self) -> bool:
        """Whether it is known to be quiet. If so it counts as a sign of life, which is all that a full answer does."""
        note = files.read_json(self._path)
        if note.get("inputs") != self._inputs or self._gist(note["tools"]) not in note["steps"]:
            return False
        if note["awake"]:
            _show_life(self._clone, self._session, self._payload)
        return True


class Clearance:
    """A full answer's word that a reader may make any edit that has no removed name and causes no conflict.

    It lasts while the plan and the session stay as they are, whatever happens to presence and the checkout.
    """

    def __init__(self, clone: Clone, session: str) -> None:
        self._clone, self._session, self._binding = clone, session_file(clone, session), binding_file(session)
        self._path = self._session.removesuffix(".json") + ".cleared"
        self._pulse = files.read_bytes(clone.path(PULSE))

    def _inputs(self, session: bytes, subagent: object) -> int:
        clone, settings = self._clone, sorted(pair for pair in os.environ.items() if pair[0].startswith("HIVEMIND_"))
        marks = settings_stamps(clone), files.modified(self._binding), files.is_locked(clone.path(DAEMON_LOCK))
        return _checksum([__version__, settings, clone.root, subagent, zlib.crc32(self._pulse + session), marks])

    def give(self, pulse: Pulse, session: bytes | None, subagent: str) -> None:
        """`session` is as the answer has left it, if that opened it."""
        stored = files.read_bytes(self._session).rstrip() if session is None else session
        note = {"inputs": self._inputs(stored, subagent), "awake": pulse.awake, "words": list(pulse.removed)}
        if not _lacks_its_daemon(self._clone, pulse) and note != files.read_json(self._path):
            files.write_json(self._path, note)

    def covers(self, payload: dict[str, object], would_conflict: Callable[[Clone], bool]) -> bool:
        note, given = files.read_json(self._path), payload.get("tool_input")
        if any(word in str(payload.get("tool_name")).lower() for word in ("mcp", "hivemind")):
            return False
        if note.get("inputs") != self._inputs(files.read_bytes(self._session).rstrip(), payload.get("agent_id") or ""):
            return False
        patch = patch_in(given).split("\n")
        paths = [line.partition(": ")[2].strip() for line in patch if line.startswith(PATCH_HEADERS)]
        paths += filter(None, [_named_file(given)])
        inside, text = [self._own_file(path, str(payload.get("cwd"))) for path in paths], str(given).lower()
        if not (inside and all(inside)) or any(word in text for word in note["words"]):
            return False
        rivals = files.read_bytes(stamps.rivals_file(self._clone))
        if any(stamps.may_be_contested(rivals, path) for path in inside) and would_conflict(self._clone):
            return False
        if note["awake"]:
            _show_life(self._clone, self._session, payload)
        return True

    def _own_file(self, path: str, cwd: str) -> str:
        """Empty for one outside the worktree, or in a repository within it."""
        inside = self._clone.relative(path, cwd) if os.path.isabs(os.path.join(cwd, path)) else None
        holder = locate(os.path.dirname(f"{self._clone.root}/{inside}"))
        return inside if inside and holder and holder.root == self._clone.root else ""


def _lacks_its_daemon(clone: Clone, pulse: Pulse) -> bool:
    return pulse.awake and pulse.settings.sync == "auto" and not files.is_locked(clone.path(DAEMON_LOCK))


def _show_life(clone: Clone, session: str, payload: dict[str, object]) -> None:
    files.touch(session)
    files.touch(clone.path(ACTIVE))
    if stamps.may_follow_a_change(payload):
        files.touch(stamps.maybe_dirty_marker(clone))


def is_quiet(payload: dict[str, object], would_conflict: Callable[[Clone], bool]) -> bool:
    """A wrong guess at the clone or the session finds no note of this step, and so gets the full answer."""
    roots = payload.get("workspace_roots")
    with suppress(OSError, ValueError):
        clone = locate(str(roots[0] if isinstance(roots, list) and roots else payload.get("cwd")))
        session = safe_name(
            str(payload.get("conversation_id") or payload.get("parent_agent_id") or payload.get("session_id"))
        )
        if clone and str(payload.get("hook_event_name")).lower() in ("pretooluse", "beforetool"):
            return Clearance(clone, session).covers(payload, would_conflict)
        return clone is not None and Step(clone, session, payload).repeat()
    return False


def _checksum(value: object) -> int:
    return zlib.crc32(ascii(value).encode())
