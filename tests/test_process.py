"""Both ways of running a program, subprocess and `sh`, behave alike."""

import os
import subprocess
import sys

import pytest

from hivemind_helper.clone import files, process
from tests.rigs.loopback import wait_for

pytestmark = pytest.mark.parametrize("may_hang", [False, True], ids=["subprocess", "sh"])


def shell(script, folder, may_hang, timeout=60, **options):
    return process.run(
        ["sh", "-c", script], cwd=str(folder), env=os.environ, timeout=timeout, may_hang=may_hang, **options
    )


def test_bytes_and_the_exit_status_come_through(tmp_path, may_hang):
    data = bytes(range(256)) * 4000
    result = shell("cat; echo oops >&2; exit 3", tmp_path, may_hang, stdin=data)
    assert (result.returncode, result.stdout, result.stderr) == (3, data, b"oops\n")


def test_nothing_can_prompt(tmp_path, may_hang):
    script = "for n in 0 1 2; do [ -t $n ] && echo tty; done; (: </dev/tty) && echo tty; read -r _ || echo closed"
    assert shell(script, tmp_path, may_hang).stdout == b"closed\n"


def test_a_timeout_ends_the_whole_group_even_if_it_ignores_the_signal(tmp_path, may_hang):
    lock = tmp_path / "lock"
    holds = "import fcntl, signal; signal.signal(15, signal.SIG_IGN); fcntl.flock(3, fcntl.LOCK_EX); signal.pause()"
    with pytest.raises(subprocess.TimeoutExpired):
        shell(f"'{sys.executable}' -S -c '{holds}' 3>lock & wait", tmp_path, may_hang, timeout=2)
    assert lock.exists()
    wait_for(lambda: not files.is_locked(str(lock)), "the grandchild to end")


def test_a_missing_program_or_folder_is_named(tmp_path, may_hang):
    for program, folder, missing in (("no-such-program", "/", "no-such-program"), ("sh", "/no/such", "/no/such")):
        with pytest.raises(FileNotFoundError) as error:
            process.run([program], cwd=folder, env=os.environ, timeout=60, may_hang=may_hang)
        assert error.value.filename == missing
