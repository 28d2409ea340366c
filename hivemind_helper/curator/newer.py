"""What was written to the plan after a turn began. The turn knew nothing of it, so must not overwrite it."""

from hivemind_helper.briefing.caches import read_changes
from hivemind_helper.clone.location import Clone
from hivemind_helper.clone.pulse import read_pulse
from hivemind_helper.curator.pending import Piece
from hivemind_helper.plan.entry import Entry
from hivemind_helper.plan.lookup import Plan
from hivemind_helper.plan.text import clean_key


class Newer:
    """By order of arrival in this clone, as a teammate's clock may be wrong. Make it under the write lock."""

    def __init__(self, clone: Clone, plan: Plan, piece: Piece) -> None:
        self._plan, self._piece = plan, piece
        self._arrived = self._read_arrivals(clone)

    def has(self, entry: Entry, field: str) -> bool:
        """`field` is text or status."""
        if self._arrived is not None:
            return (entry.kind, clean_key(entry.key), field) in self._arrived
        # The change feed has been rotated since, or the agent does not report prompts. Clocks are all that is left.
        return any(
            field in write["set"] and write["at"] >= self._piece.began
            for write in self._plan.operations(*entry.name)
            if not self._is_our_inference(write["source"], write.get("session"))
        )

    def _is_our_inference(self, source: str, session: str | None) -> bool:
        return (source, session) == ("inferred", self._piece.session)

    def _read_arrivals(self, clone: Clone) -> set[tuple[str, str, str]] | None:
        pulse, (epoch, _, start) = read_pulse(clone), self._piece.mark.partition(" ")
        if pulse is None or pulse.epoch != epoch:
            return None
        try:
            changes = read_changes(clone, [], int(start), pulse.size).values()
        except (OSError, ValueError):
            return None
        arrived = set()
        for change in changes:
            before, after = change["before"], change["after"]
            if not self._is_our_inference(change["source"], change["session"]):
                name, moved = (change["kind"], change["key"]), before and before["status"] != after["status"]
                if moved:
                    arrived.add((*name, "status"))
                # A change to neither is someone confirming the text as it stands.
                if not (moved and before and before["text"] == after["text"]):
                    arrived.add((*name, "text"))
        return arrived
