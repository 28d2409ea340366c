"""The only module that runs git: read-only in the user's repository but for `change`, and freely in our own."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path

from hivemind_helper.clone import process
from hivemind_helper.clone.files import make_folder, modified, read_bytes, read_text, remove, replace
from hivemind_helper.clone.location import Clone, locate
from hivemind_helper.errors import Refusal

Config = list[tuple[str, str]]
NO_ANSWER = "no answer within"
_LOCAL_TIMEOUT = 300
_LOCK_PATIENCE = 1.0
_CONFIG_SECONDS = 60
_MAX_LOOSE_OBJECTS, _MAX_PACKS = 1500, 50
_REF_LINE = re.compile(r"^([0-9a-f]{40,64}) (refs/.+)$", re.MULTILINE)
# These would point git at another repository, and GIT_DIR beats every option.
_INHERITED = re.compile(
    r"GIT_(DIR|WORK_TREE|IMPLICIT_WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|CONFIG|GRAFT_FILE|SHALLOW_FILE"
    r"|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|NO_REPLACE_OBJECTS|REPLACE_REF_BASE"
    r"|INTERNAL_SUPER_PREFIX|DEFAULT_HASH|DEFAULT_REF_FORMAT|TEMPLATE_DIR|TRACE.*|CURL_VERBOSE)"
)
_STORE_CONFIG: Config = [
    ("core.fsync", "committed,reference"),  # By default git syncs neither.
    ("core.fsyncMethod", "fsync"),  # On macOS its default leaves a write in the drive's cache.
    ("core.hooksPath", os.devnull),
    ("core.bigFileThreshold", "4m"),
    ("core.deltaBaseCacheLimit", "16m"),
    ("pack.windowMemory", "16m"),
    ("gc.auto", str(_MAX_LOOSE_OBJECTS)),
    ("gc.autoPackLimit", str(_MAX_PACKS)),
    ("gc.autoDetach", "false"),
    ("gc.pruneExpire", "1.hour.ago"),
    ("maintenance.auto", "false"),
    ("maintenance.autoDetach", "false"),
]
_MERGE_SETTINGS = re.compile(
    r"core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|attributesfile)"
    r"|(merge|diff)\.(renames|renamelimit)|merge\.(directoryrenames|renormalize)"
)
_READING_OPTIONS = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "color.ui=false")
_NO_PROMPT = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
# An editor's askpass and a macOS dialog need no display of ours.
_OPENS_A_WINDOW = re.compile(rb"VSCODE_GIT|INTELLIJ_|git4idea|osascript|git-gui")


class GitError(Exception):
    def __init__(self, message: str, stdout: str = "") -> None:
        super().__init__(message)
        self.stdout = stdout


def unbound_environment() -> dict[str, str]:
    """Ours, without what ties git to one repository, as in a hook."""
    return {name: value for name, value in os.environ.items() if not _INHERITED.fullmatch(name)}


def _environment() -> dict[str, str]:
    env = unbound_environment()
    # GIT_OPTIONAL_LOCKS keeps `git status` from rewriting the user's index.
    return env | {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}


def _run(argv: list[str], cwd: str, env: Mapping[str, str], stdin: bytes, timeout: float, may_hang: bool) -> bytes:
    try:
        result = process.run(["git", *argv], cwd=cwd, env=env, stdin=stdin, timeout=timeout, may_hang=may_hang)
    except subprocess.TimeoutExpired:
        raise GitError(f"{NO_ANSWER} {timeout:g} s") from None
    except FileNotFoundError as error:
        if error.filename == cwd:
            raise Refusal(f"The folder {cwd} is gone.", "Run this inside a clone.") from None
        raise Refusal("git is not on PATH.", "Install git 2.32 or later.") from None
    if result.returncode:
        raise GitError(result.stderr.decode(errors="replace").strip(), result.stdout.decode(errors="replace"))
    return result.stdout


def ask(clone: Clone, *arguments: str, stdin: bytes = b"", timeout: float = 10, borrowed: str = "") -> str:
    """Run a read-only command in the user's worktree. It also sees the objects in the folder `borrowed`."""
    argv = [*_READING_OPTIONS, *arguments]
    return _run(argv, clone.root, _reading(borrowed), stdin, timeout, may_hang=False).decode(errors="replace")


def change(clone: Clone, *arguments: str, stdin: bytes = b"") -> None:
    """Run a command that writes to the user's repository, without their hooks. Only for `queue --merge`."""
    argv = ["-c", f"core.hooksPath={os.devnull}", "-c", "maintenance.auto=false", *arguments]
    _run(argv, clone.root, _fetching_lazily(_environment()), stdin, _LOCAL_TIMEOUT, may_hang=False)


def in_scratch(folder: str, config: Config, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run a command in a checkout of our own, with these settings and no others."""
    env = _fetching_lazily(_sealed([*config, ("maintenance.auto", "false"), ("gc.auto", "0")]))
    return _run(list(arguments), folder, env, stdin, _LOCAL_TIMEOUT, may_hang=False)


def _fetching_lazily(env: dict[str, str]) -> dict[str, str]:
    """To check a commit out, a partial clone needs the files that it lacks."""
    return {name: value for name, value in env.items() if name != "GIT_NO_LAZY_FETCH"}


def _reading(borrowed: str) -> dict[str, str]:
    # No protocol is allowed, for a git that is too old to be told not to fetch what a partial clone lacks.
    env = _environment() | {"GIT_ALLOW_PROTOCOL": "none"}
    return env | ({"GIT_ALTERNATE_OBJECT_DIRECTORIES": json.dumps(borrowed, ensure_ascii=False)} if borrowed else {})


def user_objects(clone: Clone, borrowed: str) -> "Objects":
    return Objects(["git", "-C", clone.root, "cat-file", "--batch"], _reading(borrowed))


def compare(folder: str, old: str, new: str) -> str:
    """A patch without context between two folders in this one, as git makes it with none of the user's settings."""
    options = "--no-index", "--no-renames", "--text", "--histogram", "--no-indent-heuristic", "--unified=0"
    argv = ["diff", *options, "--", old, new]
    env = _sealed([]) | {"GIT_DIR": os.devnull}
    env = {name: value for name, value in env.items() if name not in ("GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS")}
    try:
        return _run(argv, folder, env, b"", 30, may_hang=False).decode(errors="replace")
    except GitError as error:  # It also fails when they differ.
        if not error.stdout:
            raise
        return error.stdout


def user_config(clone: Clone) -> Config:
    """Every setting as git resolves it here, includes and all, in order and with repeats.

    Git is asked again when one of its files has changed, and always if they include others.
    """
    variables = tuple(pair for pair in os.environ.items() if pair[0].startswith(("GIT_", "HOME", "XDG_")))
    with suppress(OSError):  # Git will say which file it cannot read.
        versions = tuple((modified(path), read_bytes(path)) for path in _config_files(clone))
        if not any(b"include" in content.lower() for _, content in versions):
            # Some builds of git keep the system's file elsewhere, so no answer is kept for long.
            return list(_remembered_config(clone.root, variables, versions, time.monotonic() // _CONFIG_SECONDS))
    return _read_config(clone.root)


def _config_files(clone: Clone) -> list[str]:
    home = os.path.expanduser("~")
    return [
        os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"),
        os.environ.get("GIT_CONFIG_GLOBAL", f"{home}/.gitconfig"),
        f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config",
        f"{clone.common_dir}/config",
        f"{clone.git_dir}/config.worktree",
    ]


@lru_cache(maxsize=32)
def _remembered_config(root: str, *_made_from: object) -> Config:
    return _read_config(root)


def _read_config(root: str) -> Config:
    try:
        listing = _run([*_READING_OPTIONS, "config", "-z", "--list"], root, _reading(""), b"", 10, may_hang=False)
    except GitError as error:
        raise Refusal(f"git cannot read its settings: {error}.", "Correct that file.") from None
    items = [item.partition("\n") for item in listing.decode(errors="replace").split("\0") if item]
    return [(key, value if separator else "true") for key, separator, value in items]


def distrust(clone: Clone) -> str:
    """Git's complaint, if it ignores this clone's settings because someone else owns it."""
    with suppress(OSError):
        if {os.stat(path).st_uid for path in (clone.root, clone.git_dir)} == {os.geteuid()}:
            return ""
    try:
        ask(clone, "rev-parse", "--git-dir")
    except GitError as error:
        return " ".join(str(error).removeprefix("fatal: ").split()) if "safe.directory" in str(error) else ""
    return ""


def not_ignored(clone: Clone, paths: list[str]) -> list[str]:
    """The paths that git vouches for. What it cannot be asked about, or fails on, counts as ignored."""
    # One path inside a submodule would fail the whole call.
    holder_of = cache(locate)
    holders = {path: holder_of(os.path.dirname(f"{clone.root}/{path}")) for path in paths if "\0" not in path}
    ours = [path for path, holder in holders.items() if holder and holder.root == clone.root]
    if not ours:
        return []
    listed = "".join(f"./{path}\0" for path in ours).encode(errors="replace")
    try:
        output = ask(clone, "check-ignore", "-z", "--stdin", "--verbose", "--non-matching", stdin=listed)
    except GitError as error:  # It also fails when nothing is ignored.
        output = error.stdout
    fields = output.split("\0")
    rules = dict(zip(fields[3::4], fields[2::4], strict=False))
    return [path for path in ours if rules.get(f"./{path}", "unanswered")[:1] in ("", "!")]


def ask_anonymously(config: Config, cwd: str, *arguments: str, timeout: float, stdin: bytes = b"") -> str:
    """The HTTP headers of a network command, run with these settings and no login that git could find."""
    import tempfile  # It would add a twentieth to the time of `add`.

    # The home holds .netrc.
    env = _sealed(config) | {"GIT_DIR": os.devnull, "HOME": os.devnull}
    for name in ("NETRC", "GIT_SSL_CERT", "GIT_SSL_KEY"):
        env.pop(name, None)
    with tempfile.NamedTemporaryFile(prefix="hivemind-") as trace:
        env |= {"GIT_TRACE_CURL": trace.name, "GIT_TRACE_CURL_NO_DATA": "1"}
        _run(list(arguments), cwd, env, stdin, timeout, may_hang=True)
        return read_text(trace.name)


def _sealed(config: Config) -> dict[str, str]:
    """The settings are in the environment, so that a token among them reaches neither the disk nor `ps`."""
    env = _environment()
    env.pop("GIT_CONFIG_PARAMETERS", None)
    for number, (key, value) in enumerate(config):
        env[f"GIT_CONFIG_KEY_{number}"], env[f"GIT_CONFIG_VALUE_{number}"] = key, value
    only_these = {"GIT_CONFIG_COUNT": str(len(config)), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return env | only_these | _NO_PROMPT


def silent_askpass(config: Config) -> str:
    """The user's askpass program, if without a terminal and a display it has no way to show a prompt."""
    program = os.environ.get("GIT_ASKPASS", os.path.expanduser(dict(config).get("core.askpass", "")))
    with suppress(OSError), open(shutil.which(program) or program, "rb") as file:
        start = file.read(8192)
        is_native_app = sys.platform == "darwin" and not start.startswith(b"#!")
        return "" if is_native_app or _OPENS_A_WINDOW.search(start) else program
    return ""


def branch(clone: Clone) -> str | None:
    head = read_text(f"{clone.git_dir}/HEAD").strip()
    if head.endswith("/.invalid"):  # The reftable format keeps only a placeholder there.
        head = "ref: refs/heads/" + ask(clone, "branch", "--show-current").strip()
    name = head.removeprefix("ref: refs/heads/")
    return name.encode(errors="replace").decode() if name and name != head else None


def version() -> tuple[int, ...]:
    return _version(os.environ.get("PATH"))


@cache
def _version(_path: str | None) -> tuple[int, ...]:
    output = _run(["version"], "/", _sealed([]), b"", 10, may_hang=False)
    return tuple(map(int, re.findall(rb"\d+", output)[:2]))


class BareRepository:
    """store.git, or our cache of code. It sees none of the user's configuration but what a caller passes."""

    def __init__(self, clone: Clone, name: str = "store.git") -> None:
        self.clone = clone
        self.path = clone.path(name)
        self._readers: dict[int, Objects] = {}  # by thread

    @property
    def exists(self) -> bool:
        return all(os.path.exists(f"{self.path}/{part}") for part in ("HEAD", "config", "objects", "refs"))

    def create(self, object_format: str) -> None:
        make_folder(self.path)  # Git would also make its parents, in a clone that has just been deleted.
        remove(f"{self.path}/config.lock")
        remove(f"{self.path}/HEAD.lock")
        self.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        if version() < (2, 36):
            self.run("config", "core.fsyncObjectFiles", "true")

    def _env(self, config: Config) -> dict[str, str]:
        env = _sealed([*config, *_STORE_CONFIG]) | {"GIT_DIR": self.path}  # `sh` can pass only UTF-8 arguments.
        env["GIT_DEFAULT_REF_FORMAT"] = "files"  # Those can be listed without starting git.
        if askpass := dict(config).get("core.askpass"):
            env |= {"GIT_ASKPASS": askpass, "DISPLAY": "", "WAYLAND_DISPLAY": os.devnull}
        if trusted := [value for key, value in config if key == "safe.directory"]:
            env["GIT_CONFIG_GLOBAL"] = self._trust_file(trusted)
        return env

    def _trust_file(self, folders: list[str]) -> str:
        """Git keeps settings in the environment from the process that serves a local remote, so these need a file."""
        path = self.clone.path("safe.gitconfig")
        content = "".join(f"[safe]\n\tdirectory = {json.dumps(folder, ensure_ascii=False)}\n" for folder in folders)
        if read_text(path) != content:
            replace(path, content.encode(errors="surrogateescape"))
        return path

    def run(
        self, *arguments: str, stdin: bytes = b"", config: Config | None = None, timeout: float = 0, trace: str = ""
    ) -> bytes:
        """A `timeout` marks a command that uses the network. It runs in the worktree, where relative URLs resolve.

        What it and the remote say to each other, short of any objects, is added to the file `trace`.
        """
        env, limit = self._env(config or []), timeout or _LOCAL_TIMEOUT
        env |= {"GIT_TRACE_PACKET": trace} if trace else {}
        attempt = partial(_run, list(arguments), self.clone.root, env, stdin, limit, may_hang=bool(timeout))
        try:
            return attempt()
        except GitError as error:
            if "File exists" not in str(error) or not self._clear_stale_locks():
                raise
        return attempt()

    def _clear_stale_locks(self) -> bool:
        """A live git holds a lock for moments, so one that outlasts our patience was left by a killed one."""
        store = Path(self.path)
        locks = {}
        for path in [*store.glob("*.lock"), *store.glob("refs/**/*.lock"), *store.glob("packed-refs.new")]:
            with suppress(FileNotFoundError):
                locks[path] = path.stat().st_mtime_ns
        if locks:
            time.sleep(_LOCK_PATIENCE)
        for path, time_before in locks.items():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime_ns == time_before:
                    path.unlink()
        return bool(locks)

    def refs(self, folder: str = "") -> dict[str, str]:
        """Object ids, by name within the folder. Each read of the plan needs them, so they come from git's files."""
        if not self.exists:
            return {}
        if os.path.isdir(f"{self.path}/reftable"):
            listing = os.fsdecode(self.run("for-each-ref", "--format=%(objectname) %(refname)"))
        else:
            loose = [*self._loose_refs(folder or "refs/")]
            # Read last, since git packs a ref before it removes the file. A loose ref overrides a packed one.
            listing = "\n".join([read_text(f"{self.path}/packed-refs"), *loose])
        found = {name.removeprefix(folder): oid for oid, name in _REF_LINE.findall(listing) if name.startswith(folder)}
        return dict(sorted(found.items()))

    def _loose_refs(self, folder: str) -> Iterator[str]:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(f"{self.path}/{folder}") as entries:
            for entry in entries:
                if entry.is_dir():
                    yield from self._loose_refs(f"{folder}{entry.name}/")
                elif not entry.name.endswith(".lock"):
                    yield f"{read_text(entry.path).strip()} {folder}{entry.name}"

    def tip(self, ref: str) -> str | None:
        folder, _, name = ref.rpartition("/")
        return self.refs(f"{folder}/").get(name)

    def fingerprint(self, *prefixes: str) -> bytes:
        """Differs whenever a ref with one of these prefixes has moved."""
        return ascii([pair for pair in self.refs().items() if pair[0].startswith(prefixes)]).encode()

    def update_refs(self, targets: Mapping[str, str | None]) -> None:
        """None deletes a ref."""
        if targets:
            lines = (f"update {ref} {oid}\n" if oid else f"delete {ref}\n" for ref, oid in targets.items())
            self.run("update-ref", "--stdin", stdin="".join(lines).encode(errors="surrogateescape"))

    def is_ancestor(self, older: str, newer: str) -> bool:
        try:
            self.run("merge-base", "--is-ancestor", older, newer)
        except GitError:
            return False
        return True

    def commit(self, ref: str, parent: str | None, files: Mapping[str, bytes], committer: str, *, force: bool) -> str:
        """Write files over the parent's. Unless forced, it fails if the ref has moved on from the parent."""
        parts = [f"commit {ref}\nmark :1\ncommitter {committer} now\ndata 9\nhivemind\n".encode(errors="replace")]
        parts += [f"from {parent}\n".encode()] if parent else []
        parts += [f"M 100644 inline {name}\ndata {len(data)}\n".encode() + data + b"\n" for name, data in files.items()]
        options = ["--quiet", "--done", "--date-format=now", *(["--force"] if force else [])]
        try:
            output = self.run("fast-import", *options, stdin=b"".join([*parts, b"\nget-mark :1\ndone\n"]))
        except GitError:
            for report in Path(self.path).glob("fast_import_crash_*"):
                report.unlink(missing_ok=True)
            raise
        return output.decode().strip()

    def pack_if_needed(self) -> None:
        """Git is started only if it may agree. It too estimates the loose objects from one of their 256 folders."""
        objects = Path(self.path, "objects")
        loose, packs = 256 * len([*objects.glob("17/*")]), len([*objects.glob("pack/*.pack")])
        if loose > _MAX_LOOSE_OBJECTS or packs > _MAX_PACKS:
            self.run("gc", "--quiet", "--auto")

    @contextmanager
    def objects(self) -> Iterator["Objects"]:
        """Nested blocks share one git process, which also finds the objects that are added meanwhile."""
        if (thread := threading.get_ident()) in self._readers:
            yield self._readers[thread]
            return
        reader = self._readers[thread] = Objects(["git", "cat-file", "--batch"], self._env([]))
        try:
            yield reader
        finally:
            del self._readers[thread]
            reader.close()


def merge_settings(clone: Clone) -> Config:
    """Those of the user's that decide how files are stored and merged. None of them names a program."""
    return [pair for pair in user_config(clone) if _MERGE_SETTINGS.fullmatch(pair[0])]


class ScratchRepository:
    """An empty one in a temporary folder. It reads the user's objects and files, and runs no filter, driver or hook."""

    def __init__(self, clone: Clone, borrowed: str) -> None:
        import tempfile  # It would add a twentieth to the time of `add`.

        self._folder = tempfile.TemporaryDirectory(prefix="hivemind-")
        path, object_format = self._folder.name, dict(user_config(clone)).get("extensions.objectformat") or "sha1"
        author = [("user.name", "hivemind"), ("user.email", "hivemind@invalid")]
        self._env = _sealed([*merge_settings(clone), *author, ("core.bare", "false")]) | {"GIT_DIR": path}
        options = "--quiet", "--bare", "--template=", f"--object-format={object_format}"
        _run(["init", *options], path, self._env, b"", 10, may_hang=False)
        folders = filter(None, (f"{clone.common_dir}/objects", borrowed))
        Path(path, "objects/info/alternates").write_bytes(b"\n".join(map(os.fsencode, folders)))
        Path(path, "info").mkdir()
        for name in ("shallow", "info/attributes"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{clone.common_dir}/{name}", f"{path}/{name}")

    def run(self, root: str, *arguments: str, stdin: str = "") -> str:
        """With that folder as its work tree."""
        env = self._env | {"GIT_WORK_TREE": root}
        return _run(list(arguments), root, env, stdin.encode(errors="replace"), 30, False).decode(errors="replace")

    def close(self) -> None:
        self._folder.cleanup()


class Objects:
    """Reads many objects through one git process, which starts at the first read."""

    def __init__(self, argv: list[str], env: dict[str, str]) -> None:
        self._argv, self._env = argv, env
        self._git: subprocess.Popen[bytes] | None = None

    def read(self, name: str, type_: str, limit: int) -> bytes | None:
        """None if the object is missing, of another type or over the limit."""
        return self.find(name, type_, limit)[1]

    def find(self, name: str, type_: str, limit: int) -> tuple[str, bytes | None]:
        """As `read`, with its id, which is known also when it is over the limit."""
        oid, found_type, content = self._ask(name, limit)
        return (oid, content) if found_type == type_ else ("", None)

    def type_of(self, oid: str) -> str:
        """Empty if it is missing."""
        return self._ask(oid, limit=4096)[1]

    def _ask(self, name: str, limit: int) -> tuple[str, str, bytes | None]:
        """The object's id, its type, and its content unless that is over the limit."""
        if self._git is None:
            pipe = subprocess.PIPE
            self._git = subprocess.Popen(self._argv, env=self._env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        assert self._git.stdin and self._git.stdout
        self._git.stdin.write(os.fsencode(name) + b"\n")
        self._git.stdin.flush()
        header = self._git.stdout.readline().decode(errors="replace").split()
        if not header:
            self.close()
            raise GitError(f"cannot read {name} from the store")
        if header[-1] in ("missing", "ambiguous") or len(header) != 3:
            return "", "", None
        oid, type_, size = header
        if int(size) > limit:
            self.close()  # Cheaper than reading past it.
            return oid, type_, None
        return oid, type_, self._git.stdout.read(int(size) + 1)[:-1]

    def close(self) -> None:
        if self._git:
            with suppress(BrokenPipeError), self._git as git:
                git.kill()
            self._git = None
