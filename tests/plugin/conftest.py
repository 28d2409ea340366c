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
def empty_packages(plugin, index, tmp_path):
    """For tests of when a build runs. Compiling the real packages takes ten seconds each time."""
    lock = plugin.root / "requirements" / "runtime.txt"
    lines = lock.read_text(encoding="utf-8").splitlines()[:1]
    for name in ("click", "mcp", "pydantic"):
        path = index.wheels[f"{name}-0-py3-none-any.whl"] = tmp_path / f"{name}-0-py3-none-any.whl"
        with ZipFile(path, "w") as wheel:
            wheel.writestr(f"{name}/__init__.py", "")
            wheel.writestr(f"{name}-0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n")
            wheel.writestr(f"{name}-0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{name}-0.dist-info/RECORD", "")
        lines.append(f"{name}==0 --hash=sha256:{sha256(path.read_bytes()).hexdigest()}")
    lock.write_text("\n".join(lines), encoding="utf-8")


@pytest.fixture(scope="session")
def built_environment(tmp_path_factory):
    return build_once(tmp_path_factory)


@pytest.fixture
def ready_plugin(plugin, built_environment):
    plugin.data.mkdir()
    plugin.environment.symlink_to(built_environment)
    return plugin
