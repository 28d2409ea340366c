"""A running `hivemind open`, and plain HTTP to it."""

import atexit
import functools
import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from tests.rigs.loopback import wait_for


@functools.cache
def _forker():
    pipe, script = subprocess.PIPE, Path(__file__).with_name("forker.py")
    forker = subprocess.Popen([sys.executable, "-P", script], stdin=pipe, stdout=pipe, text=True)
    atexit.register(forker.communicate)
    return forker


def _ask_forker(**request):
    print(json.dumps(request), file=_forker().stdin, flush=True)
    return json.loads(_forker().stdout.readline())


class Served:
    def __init__(self, member, *options, **env):
        self.member, self.returncode = member, None
        self._output = Path(tempfile.mkdtemp(dir=member.path.parent))
        env = {**os.environ, **member.env, **env}
        self._pid = _ask_forker(argv=["open", *options], cwd=str(member.path), env=env, output=str(self._output))
        wait_for(lambda: "\n" in self._printed("stdout") or self.errors, "the dashboard's address")
        assert self._printed("stdout"), self.errors
        self.url = self._printed("stdout").splitlines()[0].split()[-1]
        self.port, self.root = urlsplit(self.url).port, urlsplit(self.url).path

    def _printed(self, stream):
        return (self._output / stream).read_text(encoding="utf-8")

    @property
    def errors(self):
        return self._printed("stderr")

    def request(self, path, body=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def page(self, **query):
        response = self.request(f"{self.root}?{urlencode(query)}")
        assert response.status == 200, response.text + self.member.log()
        return response.text

    def write(self, action, entry=None, **fields):
        seen = {"kind": entry.kind, "key": entry.key, "version": entry.version} if entry else {}
        response = self.request(f"{self.root}write", json.dumps({"action": action, **seen, **fields}))
        return response.status, json.loads(response.text)

    def stop(self, how=signal.SIGTERM):
        if self.returncode is None:
            os.kill(self._pid, how)
            self.returncode = _ask_forker(wait=self._pid)
