"""Opening the dashboard without showing its token to the machine's other users."""

import html
import os
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hivemind_helper.local.clone import Clone


@contextmanager
def opened(url: str, clone: Clone) -> Iterator[None]:
    """Anyone can read a browser's arguments with `ps`, so it gets a private file that redirects to the address."""
    # A browser in a snap has a /tmp of its own, but can read the user's projects.
    folder = clone.home if os.access(clone.home, os.W_OK) else None
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="open-", suffix=".html", dir=folder) as file:
        address = html.escape(url)
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}"><a href="{address}">Open</a>')
        file.flush()
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(Path(file.name).as_uri(),), daemon=True).start()
        yield
