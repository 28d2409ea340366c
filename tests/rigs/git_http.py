"""Serve a bare repository over git's smart HTTP protocol on loopback, with the real `git http-backend`.

with GitHttp(bare) as public: ...  # anyone may fetch and push at public.url
with GitHttp(bare, login=("alice", password)) as private: ...  # 401 without that login
"""

import base64
import os
import re
import ssl
import subprocess
from pathlib import Path

from tests.rigs.loopback import HttpReply, HttpRequest, LoopbackServer

_OTHER_REF = re.compile(rb"[0-9a-f]{40} refs/(?!heads/)")


class GitHttp(LoopbackServer):
    """`login`, `read_only` and `only_branches` (403 on a push) may be changed while it serves."""

    def __init__(
        self,
        repository: Path,
        login: tuple[str, str] | None = None,
        read_only: bool = False,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.repository = repository
        self.login = login
        self.read_only = read_only
        self.only_branches = False
        self.requests: list[HttpRequest] = []
        self._path = os.environ["PATH"]
        super().__init__(self._respond, tls)
        self.url = f"{self.origin}/{repository.name}"

    def _respond(self, request: HttpRequest) -> HttpReply:
        self.requests.append(request)
        if self.login:
            expected = "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
            if request.headers.get("Authorization") != expected:
                return HttpReply(401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        if not request.path.startswith(f"/{self.repository.name}/"):
            return HttpReply(404)
        if self.read_only and "git-receive-pack" in request.path + request.query:
            return HttpReply(403)
        if self.only_branches and request.path.endswith("git-receive-pack") and _OTHER_REF.search(request.body):
            return HttpReply(403)
        return self._run_backend(request)

    def _run_backend(self, request: HttpRequest) -> HttpReply:
        env = {
            "PATH": self._path,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PROJECT_ROOT": str(self.repository.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "anyone",  # the backend accepts pushes only from a named user
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(request.body)),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
        }
        backend = subprocess.run(["git", "http-backend"], input=request.body, env=env, capture_output=True, timeout=120)
        head, _, body = backend.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return HttpReply(int(headers.pop("Status", "200").split()[0]), body, headers)
