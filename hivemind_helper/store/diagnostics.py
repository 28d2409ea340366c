"""Diagnostic log files: rotated, redacted, and never a cause of failure themselves."""

import os
import time
import traceback
from contextlib import suppress

from hivemind_helper import __version__
from hivemind_helper.local import files
from hivemind_helper.local.clone import Clone
from hivemind_helper.store.redaction import redact

_ROTATE_BYTES = 512 * 1024


def write_log(clone: Clone, name: str, message: str) -> None:
    path = clone.path(f"{name}.log")
    with suppress(OSError):
        if os.path.exists(path) and os.path.getsize(path) > _ROTATE_BYTES:
            os.replace(path, f"{path}.1")
        line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} [{__version__}] {redact(message[:8000])[0]}\n"
        files.append(path, line.encode(errors="replace"))


def log_exception(clone: Clone, name: str, doing: str) -> None:
    write_log(clone, name, f"{doing} failed\n{traceback.format_exc()[-7000:]}")
