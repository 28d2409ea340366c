from hashlib import sha256
from zipfile import ZipFile

import pytest

from tests.plugin.launcher import Plugin, build_once
from tests.rigs.loopback import wait_for
from tests.rigs.plugin import PackageIndex
from tests.rigs.tools import require


@pytest.fixture
def index():
    with PackageIndex() as index:
        yield index


@pytest.fixture
def plugin(tmp_path, index):
    """The plugin before its first use, on a machine with uv."""
    plugin = Plugin(tmp_path, index)
    (plugin.bin / "uv").symlink_to(require("uv"))
    yield plugin
    index.down = True
    index.open.set()
    wait_for(lambda: not plugin.is_building(), "the build to end", timeout=240)


@pytest.fixture
def lock_only(plugin, index, tmp_path):
    """Replaces the plugin's packages with one that has these files. Compiling the real ones takes ten seconds."""

    def replace(files):
        path = index.wheels["small-0-py3-none-any.whl"] = tmp_path / "small-0-py3-none-any.whl"
        with ZipFile(path, "w") as wheel:
            for name, text in files.items():
                wheel.writestr(name, text)
            wheel.writestr("small-0.dist-info/METADATA", "Metadata-Version: 2.1\nName: small\nVersion: 0\n")
            wheel.writestr("small-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr("small-0.dist-info/RECORD", "")
        lock = plugin.root / "requirements" / "runtime.txt"
        stamp = lock.read_text(encoding="utf-8").partition("\n")[0]
        lock.write_text(f"{stamp}\nsmall==0 --hash=sha256:{sha256(path.read_bytes()).hexdigest()}", encoding="utf-8")

    return replace


@pytest.fixture
def empty_packages(lock_only):
    """For tests of when and how a build runs."""
    lock_only({f"{name}/__init__.py": "" for name in ("click", "mcp", "pydantic")})


@pytest.fixture
def borrowed_packages(lock_only, built_environment):
    """For a build after which the server must run."""
    lock_only({"borrowed.pth": str(next(built_environment.glob("lib/python*/site-packages")))})


@pytest.fixture(scope="session")
def built_environment(tmp_path_factory):
    return build_once(tmp_path_factory)


@pytest.fixture
def ready_plugin(plugin, built_environment):
    plugin.data.mkdir()
    plugin.environment.symlink_to(built_environment)
    return plugin
