import pytest

from tests.plugin.launcher import Plugin
from tests.rigs.loopback import wait_for
from tests.rigs.plugin import PackageIndex
from tests.rigs.tools import once_for_the_run, require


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
    def build(folder):
        with PackageIndex() as index:
            plugin = Plugin(folder, index)
            (plugin.bin / "uv").symlink_to(require("uv"))
            plugin.hook("SessionStart")
            plugin.wait_until_ready()

    return next(once_for_the_run(tmp_path_factory, "plugin", build).glob("*/env-*/ready")).parent


@pytest.fixture
def ready_plugin(plugin, built_environment):
    plugin.data.mkdir()
    plugin.environment.symlink_to(built_environment)
    return plugin
