"""Opening the dashboard without showing its token to the machine's other users."""

import html
import os
import subprocess
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hivemind_helper.clone.location import Clone

# These choose a program by the file's type, and for a developer's .html that is often an editor.
_FILE_OPENERS = ("open", "xdg-open")
_DESKTOP_BROWSER = 'browser=$(xdg-settings get default-web-browser) && [ "$browser" ] && gtk-launch "$browser" "$0"'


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
        threading.Thread(target=_show, args=(url, Path(file.name).as_uri()), daemon=True).start()
        yield


def _show(url: str, redirect: str) -> None:
    for name in os.environ.get("BROWSER", "").split(os.pathsep):
        with suppress(webbrowser.Error):
            if name.strip() and Path(name.split()[0]).name not in _FILE_OPENERS and webbrowser.get(name).open(redirect):
                return
    if sys.platform == "darwin":
        # Only an http address is sure to get the browser. On standard input, `ps` does not show it.
        _succeeds("osascript", stdin=f'open location "{url}"')
    elif not _succeeds("/bin/sh", "-c", _DESKTOP_BROWSER, redirect):
        webbrowser.open(redirect)


def _succeeds(*argv: str, stdin: str = "") -> bool:
    """In a session of its own, or Ctrl-C would also end a browser that this started."""
    quiet = subprocess.DEVNULL
    with suppress(OSError):
        ended = subprocess.run(argv, input=stdin.encode(), stdout=quiet, stderr=quiet, start_new_session=True)
        return ended.returncode == 0
    return False
