import os
import re
import subprocess
from pathlib import Path

import pytest

from hivemind_helper.clone.settings import NAMES, Settings
from scripts import command_reference
from tests.team import HIVEMIND

ROOT = Path(__file__).parents[1]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def links_in(page):
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page))
    return {((page.parent / path).resolve() if path else page, anchor) for path, anchor in found}


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_command_reference_is_current():
    assert command_reference.PAGE.read_text(encoding="utf-8") == command_reference.page()


def test_every_setting_is_documented_with_its_default():
    rows = re.findall(r"^\| `(\w+)` \| `?(\w+)`? \|", text_of("docs/reference/settings.md"), re.M)
    assert dict(rows) == {name: str(getattr(Settings, name)).lower() or "empty" for name in NAMES}


def test_every_link_leads_somewhere_and_every_page_is_listed():
    pages, lists = sorted((ROOT / "docs").rglob("*.md")), [ROOT / "README.md", ROOT / "docs/README.md"]
    links = [(page, *link) for page in [*ROOT.glob("*.md"), *pages] for link in links_in(page)]
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors_in(link[1]))] == []
    assert {target for page, target, _ in links if page in lists} >= set(pages)


def test_the_manual_and_the_readme_stay_short():
    assert sum(len(text_of(page).split()) for page in (ROOT / "docs").glob("*.md")) <= 10_000
    assert len(text_of("README.md").split()) <= 900


def test_the_python_example_runs(alice, bob, monkeypatch, capsys):
    monkeypatch.chdir(alice.path)
    exec(re.search(r"```python\n(.*?)```", text_of("docs/python.md"), re.S)[1], {})
    assert sorted(capsys.readouterr().out.splitlines()) == ["contract User.id open", "task schema doing"]
    bob.sync()
    assert bob.entries()["schema"].owner == alice.name


@pytest.mark.slow
def test_the_walkthrough_prints_what_it_says(home, tmp_path):
    def run(script, folder):
        env = {**os.environ, "PATH": f"{Path(HIVEMIND).parent}:{os.environ['PATH']}", "HIVEMIND_SYNC": "manual"}
        return subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, check=True)

    page = text_of("docs/getting-started.md")
    _, plan, worktrees, by_hand, adapt, test_and_merge, *_ = re.findall(r"```sh\n(.*?)```", page, re.S)
    session = re.search(r"```console\n(.*?)```", page, re.S)[1].splitlines()
    run("git config --global user.name Alice; git config --global user.email alice@example.com", tmp_path)
    run(plan + worktrees + by_hand, tmp_path)
    printed = run("\n".join(line[2:] for line in session if line.startswith("$ ")), tmp_path / "rename").stdout
    assert printed.splitlines()[-3:] == session[-3:]
    told = re.findall(r"^⚠️.*", page, re.M)[-1]
    assert told in run("hivemind check || true", tmp_path / "greet").stdout
    assert "FAILED" in run(f"{test_and_merge.strip()} || true", tmp_path / "shop").stdout
    run(adapt, tmp_path / "shop")
    assert "Your main now has greet." in run(test_and_merge, tmp_path / "shop").stdout
