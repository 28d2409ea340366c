"""A real Gitea on loopback, over http and ssh. It takes some seconds to start, so share one among tests.

    with Gitea() as gitea:
        repo = gitea.create_repo("app")  # private, with one commit on main
        git("clone", repo.url_with(gitea.token))  # http, may push
        git("clone", repo.url_with(gitea.create_token(read_only=True)))
        git("-c", f"core.sshCommand={gitea.ssh_command(folder)}", "clone", repo.ssh_url)

There is one account, `gitea.user`. A token is its password for git over http.
"""

import json
import os
import pwd
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tests.rigs.loopback import wait_for
from tests.rigs.tools import require

_SETTINGS = """\
RUN_USER = {account}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {http_port}
DOMAIN = 127.0.0.1
ROOT_URL = http://127.0.0.1:{http_port}/
OFFLINE_MODE = true
START_SSH_SERVER = true
BUILTIN_SSH_SERVER_USER = git
SSH_LISTEN_HOST = 127.0.0.1
SSH_PORT = {ssh_port}
SSH_LISTEN_PORT = {ssh_port}
SSH_SERVER_HOST_KEYS = {host_key}
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Warn
"""


@dataclass(frozen=True)
class Repo:
    name: str
    user: str
    http_url: str
    ssh_url: str

    def url_with(self, token: str) -> str:
        """The http URL with a login in it."""
        return self.http_url.replace("://", f"://{self.user}:{token}@", 1)


class Gitea:
    """Runs from construction until `close`, which also deletes its files."""

    user = "team"

    def __init__(self) -> None:
        program = require("gitea")
        require("ssh")
        # Gitea refuses to run as root. Its folder is not pytest's, which other accounts cannot enter.
        self._account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self._folder = Path(tempfile.mkdtemp(prefix="gitea-", dir="/tmp"))
        self._server: subprocess.Popen[str] | None = None
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self.http_port, self.ssh_port = _free_ports()
        self.origin = f"http://127.0.0.1:{self.http_port}"
        try:
            self._prepare(program)
            self._admin("migrate")
            login = ["--username", self.user, "--email", "team@example.invalid", "--random-password"]
            self._admin("admin", "user", "create", *login, "--must-change-password=false")
            self.token = self.create_token()
            self._serve()
        except BaseException:
            self.close()
            raise

    def create_repo(self, name: str, private: bool = True, empty: bool = False) -> Repo:
        """A new repository; unless `empty`, with one commit on main."""
        settings = {"name": name, "private": private, "auto_init": not empty, "default_branch": "main"}
        created = self.api("POST", "/user/repos", settings)
        return Repo(name, self.user, created["clone_url"], created["ssh_url"])

    def create_token(self, read_only: bool = False) -> str:
        """A new token. A read-only one can fetch, and gets 403 on a push."""
        scopes = "read:repository" if read_only else "all"
        options = ["--username", self.user, "--token-name", secrets.token_hex(4), "--scopes", scopes, "--raw"]
        return self._admin("admin", "user", "generate-access-token", *options).split()[-1]

    def ssh_command(self, folder: Path, passphrase: str = "") -> str:
        """Register a new key, kept in `folder`, and return a `core.sshCommand` that uses it and knows this host."""
        folder.mkdir(parents=True, exist_ok=True)
        key = folder / f"key-{secrets.token_hex(4)}"
        self.api("POST", "/user/keys", {"title": key.name, "key": _generate_key(key, passphrase)})
        known_hosts = folder / f"{key.name}.known_hosts"
        known_hosts.write_text(f"[127.0.0.1]:{self.ssh_port} {self._host_key}", encoding="utf-8")
        options = ["-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none", "-o", f'UserKnownHostsFile="{known_hosts}"']
        return shlex.join([str(require("ssh")), "-F", os.devnull, "-i", str(key), *options])

    def api(self, method: str, path: str, body: object = None) -> Any:
        """Call `/api/v1{path}` as the user and return the parsed answer."""
        headers = {"Authorization": f"token {self.token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.origin}/api/v1{path}", data, headers, method=method)
        with self._opener.open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def close(self) -> None:
        if self._server and self._server.poll() is None:
            os.killpg(self._server.pid, signal.SIGKILL)
            self._server.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self, program: Path) -> None:
        # A copy, because the checkout may lie in a home that the server's account cannot read.
        shutil.copy(program, self._folder / "gitea")
        host_key = self._folder / "host-key"
        self._host_key = _generate_key(host_key, "")
        settings = self._folder / "custom" / "conf" / "app.ini"
        settings.parent.mkdir(parents=True)
        ports = {"http_port": self.http_port, "ssh_port": self.ssh_port}
        settings.write_text(_SETTINGS.format(account=self._account.pw_name, host_key=host_key, **ports), "utf-8")
        if os.geteuid() == 0:
            for path in (self._folder, *self._folder.rglob("*")):
                os.chown(path, self._account.pw_uid, self._account.pw_gid)

    def _start(self, *args: str, output: int) -> subprocess.Popen[str]:
        folder, account = str(self._folder), self._account
        env = {"PATH": os.environ["PATH"], "HOME": folder, "GITEA_WORK_DIR": folder, "USER": account.pw_name}
        as_account: dict[str, Any] = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        return subprocess.Popen(
            [self._folder / "gitea", *args],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
            **(as_account if os.geteuid() == 0 else {}),
        )

    def _admin(self, *args: str) -> str:
        process = self._start(*args, output=subprocess.PIPE)
        output, _ = process.communicate(timeout=120)
        if process.returncode:
            raise RuntimeError(f"gitea {' '.join(args)} failed:\n{output}")
        return output

    def _serve(self) -> None:
        log = self._folder / "web.log"
        with log.open("wb") as output:
            server = self._server = self._start("web", output=output.fileno())

        def listening() -> bool:
            if server.poll() is not None:
                raise RuntimeError(f"gitea web stopped:\n{log.read_text(encoding='utf-8')}")
            return _accepts(self.http_port) and _accepts(self.ssh_port)

        wait_for(listening, "Gitea to listen", timeout=120)


def _generate_key(path: Path, passphrase: str) -> str:
    """Write a private key and return its public half."""
    keygen = require("ssh").with_name("ssh-keygen")
    subprocess.run([keygen, "-q", "-t", "ed25519", "-C", "test", "-N", passphrase, "-f", path], check=True)
    return Path(f"{path}.pub").read_text(encoding="utf-8")


def _free_ports() -> tuple[int, int]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
