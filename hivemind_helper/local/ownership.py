"""What root writes into someone else's clone must stay that person's, or one `sudo` would lock them out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hivemind_helper.local.clone import Clone


@contextmanager
def handing_back(clone: Clone) -> Iterator[None]:
    try:
        yield
    finally:
        hand_back(clone)


def hand_back(clone: Clone) -> None:
    if os.geteuid() != 0:
        return
    with suppress(OSError):
        owner = os.stat(clone.common_dir)
        # By descriptor, following no link, so that nothing outside our folder can be given away.
        for _, _, names, folder in os.fwalk(clone.home) if owner.st_uid != 0 else ():
            for name in (".", *names):
                with suppress(OSError):  # Scratch files come and go.
                    found = os.stat(name, dir_fd=folder, follow_symlinks=False)
                    if found.st_uid == 0 and (name == "." or found.st_nlink == 1):
                        os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=False)
