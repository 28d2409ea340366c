"""Doing work again only when what it is made from has changed."""

from collections.abc import Callable


class Staleness:
    """Stale at first, and from each change of its inputs until the work has been done to its end."""

    def __init__(self, read_inputs: Callable[[], object]) -> None:
        """`read_inputs` must be cheap. Its results are only compared with each other."""
        self._read_inputs = read_inputs
        self._inputs: object = None
        self._is_fresh = False

    def is_stale(self) -> bool:
        if (latest := self._read_inputs()) != self._inputs:
            self._inputs, self._is_fresh = latest, False
        return not self._is_fresh

    def mark_fresh(self) -> None:
        """For the inputs that `is_stale` last saw, so a change during the work is not missed."""
        self._is_fresh = True

    def mark_stale(self) -> None:
        self._is_fresh = False

    def has_changed(self) -> bool:
        """Since the last call. For work that cannot fail."""
        was_stale = self.is_stale()
        self.mark_fresh()
        return was_stale
