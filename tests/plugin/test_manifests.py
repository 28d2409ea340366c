import hashlib
import json
import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import hivemind_helper
from tests.rigs.claude import Claude
from tests.rigs.plugin import copy_tracked_files
from tests.rigs.tools import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def pins(lock):
    text = (ROOT / "requirements" / f"{lock}.txt").read_text(encoding="utf-8")
    return set(re.findall(r"^([\w-]+)==(\S+)", text, re.MULTILINE))


@pytest.mark.parametrize("target", [".", ".claude-plugin/plugin.json"])
@pytest.mark.slow
def test_claude_code_validates_the_plugin(tmp_path, target):
    with Claude(tmp_path / "home", copy_tracked_files(tmp_path / "plugin")) as claude:
        result = claude.cli("plugin", "validate", "--strict", target)
    assert result.returncode == 0, result.stdout


def test_the_plugin_has_the_version_of_the_package():
    assert json.loads((ROOT / "plugin.json").read_bytes())["version"] == hivemind_helper.__version__


def test_the_stamp_matches_the_lock():
    first_line, _, body = (ROOT / "requirements" / "runtime.txt").read_bytes().partition(b"\n")
    assert first_line.decode() == f"# stamp {hashlib.sha256(body).hexdigest()[:12]}", "run scripts/lock"


@pytest.mark.parametrize(
    ("lock", "requirements"),
    [
        ("runtime", PYPROJECT["project"]["dependencies"]),
        ("dev", PYPROJECT["project"]["optional-dependencies"]["dev"]),
        ("build", PYPROJECT["build-system"]["requires"]),
    ],
)
def test_the_lock_satisfies_pyproject(lock, requirements):
    for requirement in map(Requirement, requirements):
        versions = [version for name, version in pins(lock) if name == canonicalize_name(requirement.name)]
        assert versions and all(v in requirement.specifier for v in versions), f"run scripts/lock for {requirement}"


def test_tests_run_on_the_versions_that_users_get():
    assert pins("runtime") <= pins("dev")


def test_lock_files_name_no_registry():
    for path in [*(ROOT / "requirements").iterdir(), ROOT / "tests" / "tools" / "package-lock.json"]:
        assert b"://" not in path.read_bytes(), path
