"""The rules of landing, as tables over one repository's history: no remote, no plan and no sync."""

from contextlib import closing

import pytest

from hivemind_helper.code import diffs
from hivemind_helper.code.content import Content, as_text
from hivemind_helper.code.landing import contracts
from hivemind_helper.code.landing.contracts import Contract
from hivemind_helper.code.landing.judge import landing_of
from hivemind_helper.code.landing.link import tie_contract
from hivemind_helper.code.landing.locate import tie_to
from hivemind_helper.code.landing.traces import capture
from hivemind_helper.code.lines import RepoSnapshot
from tests.code import INVITE, MODELS, RENAMED
from tests.team import Member, git

MAIN = "refs/remotes/origin/main"
DOCUMENTED = MODELS.replace("class User:\n", 'class User:\n    """A person."""\n')
REVIEWED = RENAMED.replace("display_name: str", "display_name: Optional[Text] = None")
APPS = {f"{number}/app.py": INVITE.replace("Invite", f"Invite{number}") for number in range(20)}
INDEXES = {name.replace("app", "index"): text for name, text in APPS.items()}


def models(text):
    return {"models.py": text}


def user(text):
    return Contract(["User"], ["models.py"], f"User {text}", "User id, full_name, email", breaking=True)


# Each is the project, what a branch does to it, and the contract that this carries. Without one, it is a task's.
RENAME = models(MODELS), models(RENAMED), user("id, display_name, email")
RETYPE = models(MODELS), models(MODELS.replace("id: int", "id: str", 1)), user("id: str, full_name, email")
NEW_FILE = models(MODELS), {"invite.py": INVITE}, Contract(["Invite"], ["invite.py"], "Invite email, token")
DELETION = {"invite.py": INVITE}, {"invite.py": None}, Contract(["Invite"], ["invite.py"], "Invite removed", "", True)
INSERTION = {"app.py": "import models\n"}, {"app.py": f"import models\n{INVITE}"}, None
THREE_FILES = {"app.py": ""}, {"invite.py": INVITE, "mail.py": "send = 1\n", "debug.py": "print(1)\n"}, None
PAGE, SORT = ([f"{option}_{number} = {number}\n" for number in range(4)] for option in ("page", "sort"))
SMALL_EDITS = {f"{name}.py": f"{name} = 2\n" for name in "ab"}
A_FEATURE = dict.fromkeys([*SMALL_EDITS, "c.py"], ""), {**SMALL_EDITS, "c.py": "".join(PAGE)}, None
MANY_MOVES = APPS, dict.fromkeys(APPS) | INDEXES, None

# The default branch's later commits, and the verdicts while its own branch is there, and once that is gone.
CASES = {
    "nothing happens": (RENAME, [], "unmerged", "abandoned"),
    "other lines change": (RENAME, [models(f"import uuid\n{MODELS}")], "unmerged", "abandoned"),
    "a squash": (RENAME, [models(f"import uuid\n{RENAMED}")], "merged", "merged"),
    "a review's fix to its line": (RENAME, [models(REVIEWED)], "merged", "merged"),
    "another change to its line": (RENAME, [models(MODELS.replace("full_", "legal_"))], "unmerged", None),
    "the same line in another class": (
        RETYPE,
        [models(f"{DOCUMENTED}\n\nclass Tag:\n    id: str\n")],
        "unmerged",
        None,
    ),
    "a revert": (RENAME, [models(RENAMED), models(MODELS)], "reverted", "reverted"),
    "a revert of the revert": (RENAME, [models(RENAMED), models(MODELS), models(RENAMED)], "merged", "merged"),
    "rewritten later": (RENAME, [models(RENAMED), models(MODELS.replace("full_name: str", "a: B"))], *["merged"] * 2),
    "moved later": (RENAME, [models(RENAMED), {"models.py": None, "db/user.py": RENAMED}], "merged", "merged"),
    "the old field back beside the new": (
        RENAME,
        [models(RENAMED), models(RENAMED.replace("    email: str\n", "    email: str\n    full_name: str\n"))],
        "merged",
        "merged",
    ),
    "a new file that a review renames": (NEW_FILE, [{"invites.py": INVITE}], "merged", "merged"),
    "a move in two commits": (
        NEW_FILE,
        [{"invite.py": INVITE}, models(f"{MODELS}\n\n{INVITE}"), {"invite.py": None}],
        "merged",
        "merged",
    ),
    "a move of the file that it deletes": (
        DELETION,
        [{"invite.py": None, "src/invite.py": INVITE}],
        "unmerged",
        "abandoned",
    ),
    "new code that is moved": (
        INSERTION,
        [INSERTION[1], {"app.py": "import models\n", "invite.py": INVITE}],
        "merged",
        "merged",
    ),
    "new code that is taken out": (INSERTION, [INSERTION[1], INSERTION[0]], "reverted", "reverted"),
    "a review that drops a file": (THREE_FILES, [{"invite.py": INVITE, "mail.py": "send = 1\n"}], "unmerged", "merged"),
    "other work with the same small edits": (A_FEATURE, [{**SMALL_EDITS, "c.py": "".join(SORT)}], "unmerged", None),
    "a review's fix to one of its lines": (
        A_FEATURE,
        [{**SMALL_EDITS, "c.py": "".join([*PAGE[:3], SORT[3]])}],
        "merged",
        "merged",
    ),
    "many files renamed back": (MANY_MOVES, [MANY_MOVES[1], dict.fromkeys(INDEXES) | APPS], "reverted", "reverted"),
}


def add_commits(folder, ref, parent, commits):
    script = ""
    for number, files in enumerate(commits):
        script += f"commit {ref}\ncommitter Sol <sol@example.invalid> 1700000000 +0000\ndata 0\n"
        script += f"from {parent}^0\n" if parent and not number else ""
        for path, text in files.items():
            script += f"D {path}\n" if text is None else f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
    git(folder, "fast-import", "--quiet", stdin=script)


@pytest.mark.parametrize(("change", "later", "while_there", "once_gone"), CASES.values(), ids=CASES)
def test_what_has_become_of_a_change(tmp_path, change, later, while_there, once_gone):
    project, edits, contract = change
    git(tmp_path, "init", "--quiet", "--template=", "--initial-branch=main")
    add_commits(tmp_path, MAIN, "", [project])
    add_commits(tmp_path, "refs/heads/feat", MAIN, [edits])
    store = Member(tmp_path).hive().store
    with closing(RepoSnapshot(store)) as work:
        line = work.line("feat")
        tie = tie_contract(work, contract, line) if contract else tie_to(work, line, capture(work, line))
    add_commits(tmp_path, MAIN, MAIN, later)
    with closing(RepoSnapshot(store)) as work:
        verdicts = [landing_of(work, {**tie, "commit": ""}, is_gone=gone).landing for gone in (False, True)]
    assert verdicts == [while_there, once_gone]


def names_changed(key, path, before, after):
    file = diffs.FileChange(path, path, "", Content(before), Content(after))
    contract = Contract([key], [], f"{key} has a shownName", breaking=True)
    diffs.find_edits([file])
    return contracts.changed_names(contract, contracts.own_edits(contract, [file]), former=[])


@pytest.mark.parametrize(
    ("path", "before"),
    [
        ("user.ts", "export interface Person {\n  id: number;\n  fullName?: string;\n}\n"),
        ("user.go", 'type Person struct {\n\tID int\n\tfullName string `json:"name"`\n}\n'),
        ("schema.prisma", "model Person {\n  id Int @id\n  fullName String?\n}\n"),
        ("schema.sql", 'CREATE TABLE IF NOT EXISTS Person (\n  id integer,\n  "fullName" text\n);\n'),
        ("orm.py", 'class Person(Base):\n    """The person, with a name."""\n\n    fullName = Column(String)\n'),
    ],
    ids=["TypeScript", "Go", "Prisma", "SQL", "SQLAlchemy"],
)
def test_a_renamed_member_is_read_from_the_code(path, before):
    after = before.replace("fullName", "shownName")
    assert names_changed("Person", path, before, after) == (["Person.fullName"], ["Person.shownName"], [])


@pytest.mark.parametrize(
    "saved",
    [
        RENAMED.replace("\n", "\r\n").encode(),
        RENAMED.encode("utf-8-sig"),
        RENAMED.strip().encode(),
        f"# café\n{RENAMED}".encode("latin-1"),
    ],
    ids=["CRLF", "BOM", "no last newline", "Latin-1"],
)
def test_a_file_as_people_save_it_has_the_lines_of_a_clean_one(saved):
    clean, text = Content(RENAMED), as_text(saved)
    assert len(clean.hashes - Content(text).hashes) <= 2  # those of the whole file, and of how it starts
    assert names_changed("User", "models.py", MODELS, text)[0] == ["User.full_name"]
