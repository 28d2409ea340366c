import re
from pathlib import Path

from hivemind_helper.clone.settings import NAMES, Settings
from scripts import command_reference

ROOT = Path(__file__).parents[1]


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text(encoding="utf-8") == command_reference.page()


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(r"^\| `(\w+)` \| `?(\w+)`? \|", (ROOT / "docs/settings.md").read_text(encoding="utf-8"), re.M)
    assert dict(rows) == {name: str(getattr(Settings, name)).lower() or "empty" for name in NAMES}


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    targets = {
        page: {(page.parent / link).resolve() for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))}
        for page in [ROOT / "README.md", *pages]
    }
    assert [target for found in targets.values() for target in found if not target.exists()] == []
    assert targets[ROOT / "README.md"] >= set(pages)


def test_the_python_example_runs(alice, bob, monkeypatch, capsys):
    monkeypatch.chdir(alice.path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.S)[1], {})
    assert sorted(capsys.readouterr().out.splitlines()) == ["contract User.id open", "task schema doing"]
    bob.sync()
    assert bob.entries()["schema"].owner == alice.name
