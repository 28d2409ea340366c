"""A running `hivemind open`, and plain HTTP to it."""

import http.client
import json
import time
from contextlib import closing
from urllib.parse import urlencode, urlsplit


class Served:
    def __init__(self, member, *options, **env):
        self.member, self.errors = member, ""
        self.process = member.start("open", *options, **env)
        greeting = self.process.stdout.readline()
        assert greeting, self.process.stderr.read()
        self.url = greeting.split()[-1]
        self.port, self.root = urlsplit(self.url).port, urlsplit(self.url).path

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

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            self.errors = self.process.communicate(timeout=60)[1]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result
