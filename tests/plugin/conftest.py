import pytest

from tests.plugin.launcher import Plugin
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


@pytest.fixture(scope="session")
def built_environment(tmp_path_factory):
    with PackageIndex() as index:
        plugin = Plugin(tmp_path_factory.mktemp("built"), index)
        (plugin.bin / "uv").symlink_to(require("uv"))
        plugin.hook("SessionStart")
        plugin.wait_until_ready()
    return plugin.environment


@pytest.fixture
def ready_plugin(plugin, built_environment):
    plugin.data.mkdir()
    plugin.environment.symlink_to(built_environment)
    return plugin
