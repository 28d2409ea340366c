"""A copy of the plugin, started the way Claude Code starts it, for tests of the launchers alone."""

import fcntl
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager

from tests.rigs.loopback import wait_for
from tests.rigs.plugin import PackageIndex, copy_tracked_files
from tests.rigs.tools import once_for_the_run, require

# All that the launchers may expect of a machine. There is no flock, setsid, uv or Python among them.
PROGRAMS = ("awk", "cat", "dirname", "find", "git", "mkdir", "mv", "rm", "sed", "sh", "sleep", "touch", "tr")


class Plugin:
    def __init__(self, folder, index):
        self.root = copy_tracked_files(folder / "plugin's root")
        self.data = folder / 'plugin "data"'
        self.bin = folder / "bin"
        self.cwd = folder / "elsewhere"
        for path in (self.bin, self.cwd):
            path.mkdir()
        for name in PROGRAMS:
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "python3").symlink_to(os.path.realpath(sys.executable))
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(folder / "home"),
            "CLAUDE_PLUGIN_ROOT": str(self.root),
            "CLAUDE_PLUGIN_DATA": str(self.data),
            **index.env,
        }
        self.commands = {
            event: groups[0]["hooks"][0]["command"]
            for manifest in (self.root / "hooks").glob("*.json")
            for event, groups in json.loads(manifest.read_bytes())["hooks"].items()
        }

    @property
    def environment(self):
        return self.data / f"env-{(self.root / 'requirements' / 'runtime.txt').read_bytes().split()[2].decode()}"

    def change_lock(self, stamp):
        lock = self.root / "requirements" / "runtime.txt"
        lock.write_bytes(f"# stamp {stamp}\n".encode() + lock.read_bytes().partition(b"\n")[2])

    def hook(self, event, shell="/bin/sh", **fields):
        """The hook's reply, which on every path must be one JSON object with exit status 0."""
        payload = {"session_id": "s1", "cwd": str(self.cwd), **fields, "hook_event_name": event}
        result = self.run(shell, "-c", self.commands[event], stdin=json.dumps(payload))
        assert result.returncode == 0, result.stderr
        reply = json.loads(result.stdout)
        assert isinstance(reply, dict)
        return reply

    def run(self, *command, stdin=""):
        return subprocess.run(
            command, cwd=self.cwd, env=self.env, input=stdin, capture_output=True, encoding="utf-8", timeout=240
        )

    def is_building(self):
        if not (self.data / "build.lock").exists():
            return False
        with (self.data / "build.lock").open("rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def wait_until_ready(self):
        paths = (self.environment / "ready", self.environment / "bin" / "python")
        wait_for(lambda: all(path.exists() for path in paths) and not self.is_building(), "the build", timeout=240)

    def wait_for_problem(self):
        problem = self.environment.with_suffix(".problem")
        wait_for(lambda: problem.exists() and not self.is_building(), "the build to fail", timeout=240)

    def let_time_pass(self):
        for path in self.data.glob("env-*.attempt"):
            os.utime(path, (0, 0))

    @contextmanager
    def server(self):
        entry = json.loads((self.root / "mcp" / "servers.json").read_bytes())["mcpServers"]["hivemind"]
        command = [entry["command"], *(arg.replace("${CLAUDE_PLUGIN_ROOT}", str(self.root)) for arg in entry["args"])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.cwd, env=self.env, encoding="utf-8", **pipes) as process:
            connection = Connection(process)
            try:
                yield connection
            finally:
                process.stdin.close()
                process.wait(timeout=60)
                connection.reader.join(timeout=60)


class Connection:
    def __init__(self, process):
        self.process = process
        self.lines = queue.Queue()
        self.reader = threading.Thread(target=lambda: [self.lines.put(line) for line in process.stdout], daemon=True)
        self.reader.start()

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def receive(self):
        return json.loads(self.lines.get(timeout=240))

    def ask(self, method, request_id=1, **params):
        self.send(method=method, params=params, id=request_id)
        reply = self.receive()
        assert reply["id"] == request_id
        return reply

    def handshake(self, version="2025-11-25"):
        client = {"name": "test", "version": "1"}
        reply = self.ask("initialize", 0, protocolVersion=version, capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")
        return reply["result"]


def build_once(tmp_path_factory):
    """The plugin's environment, for tests that are not about building it."""

    def build(folder):
        with PackageIndex() as index:
            plugin = Plugin(folder, index)
            (plugin.bin / "uv").symlink_to(require("uv"))
            plugin.hook("SessionStart")
            plugin.wait_until_ready()

    return next(once_for_the_run(tmp_path_factory, "plugin", build).glob("*/env-*/ready")).parent
