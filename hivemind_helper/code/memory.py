"""What this process has worked out from things that never change, such as git objects.

One look at a clone asks much the same as the last, and each answer from git costs a process. So a question must
hold all that its answer depends on. Answers are plain values, kept as bytes: that bounds the daemon's size exactly,
and gives each thread a copy of its own.
"""

import hashlib
import marshal
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

Key = TypeVar("Key")
Answer = TypeVar("Answer")
MAX_BYTES = 4 * 1024 * 1024
_ENTRY_BYTES = 200  # what Python needs for one, apart from the answer


class Memory:
    """It forgets first what has gone unused for longest."""

    def __init__(self, max_bytes: int) -> None:
        self._answers = OrderedDict[bytes, bytes]()
        self._max_bytes, self._bytes = max_bytes, 0
        self._lock = threading.Lock()

    def get(self, question: object) -> Any:
        """None if it is not known."""
        key = _digest(question)
        with self._lock:
            if key not in self._answers:
                return None
            self._answers.move_to_end(key)
            return marshal.loads(self._answers[key])

    def put(self, question: object, answer: Any) -> None:
        key, data = _digest(question), marshal.dumps(answer)
        if len(data) > self._max_bytes // 4:  # It would push out too much else.
            return
        with self._lock:
            if key in self._answers:
                self._bytes -= len(self._answers.pop(key)) + _ENTRY_BYTES
            self._answers[key] = data
            self._bytes += len(data) + _ENTRY_BYTES
            while self._bytes > self._max_bytes:
                self._bytes -= len(self._answers.popitem(last=False)[1]) + _ENTRY_BYTES

    def recall(self, question: object, work_out: Callable[[], Answer]) -> Answer:
        """If `work_out` raises, nothing is kept."""
        answer: Answer | None = self.get(question)
        if answer is None:
            self.put(question, answer := work_out())
        return answer

    def recall_each(
        self, topic: object, keys: Iterable[Key], work_out: Callable[[list[Key]], Mapping[Key, Answer]]
    ) -> dict[Key, Answer]:
        """`work_out` gets all the unknown keys at once, and leaves out those that it cannot answer."""
        known = {key: self.get((topic, key)) for key in keys}
        unknown = [key for key, answer in known.items() if answer is None]
        for key, answer in work_out(unknown).items() if unknown else ():
            self.put((topic, key), answer)
            known[key] = answer
        return {key: answer for key, answer in known.items() if answer is not None}


def _digest(question: Any) -> bytes:
    # Later versions of the format give equal values different bytes.
    return hashlib.blake2b(marshal.dumps(question, 2), digest_size=16).digest()


MEMORY = Memory(MAX_BYTES)
