"""Runs each `hivemind open` as a fork of one process, which has the imports and the compiled templates.

Those are most of what a test's server costs. It reads one JSON request a line, and answers with one line.
"""

import gc
import importlib
import json
import mimetypes
import os
import signal
import sys

from hivemind_helper.__main__ import main
from hivemind_helper.dashboard import rendering

_IMPORTED_LATE = (
    "anyio._backends._asyncio",
    "hivemind_helper.cli.dashboard",
    "hivemind_helper.cli.main",
    "hivemind_helper.dashboard.server",
    "uvicorn.protocols.http.auto",
)


def warm_up():
    for module in _IMPORTED_LATE:
        importlib.import_module(module)
    for name in rendering.environment.list_templates():
        rendering.environment.get_template(name)
    mimetypes.init()
    gc.freeze()


def start(argv, cwd, env, output):
    streams = [os.open(os.devnull, os.O_RDONLY)]
    streams += [os.open(f"{output}/{name}", os.O_WRONLY | os.O_CREAT) for name in ("stdout", "stderr")]
    if pid := os.fork():
        for stream in streams:
            os.close(stream)
        return pid
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it as ignored.
    sys.argv = ["hivemind", *argv]
    try:
        main()
    except SystemExit as ending:
        sys.stdout.flush()
        os._exit(ending.code or 0)  # Taking the modules apart would copy every shared page.


if __name__ == "__main__":
    warm_up()
    for request in map(json.loads, sys.stdin):
        reply = os.waitstatus_to_exitcode(os.waitpid(request["wait"], 0)[1]) if "wait" in request else start(**request)
        print(reply, flush=True)
