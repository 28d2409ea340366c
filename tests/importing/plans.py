"""Small plans in each format, and short ways to import them."""

import json

from hivemind_helper.clone.location import Clone
from hivemind_helper.importing import reading
from hivemind_helper.importing.fitting import fit
from hivemind_helper.importing.updating import import_rows
from hivemind_helper.plan.member import people_called, slug


def save(member, path, content):
    file = member.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def bring(member, content, path="TODO.md", *options, code=0):
    return member.run("import", save(member, path, content), *options, code=code)


def take_in(writer, content, path="TODO.md"):
    """The same for a plan in memory. With no path it is piped in. Returns the summary and the remarks."""
    clone = Clone(str(writer.path), f"{writer.path}/.git", f"{writer.path}/.git")
    if path:
        rows = reading.from_path(clone, str(writer.path / save(writer, path, content)), "origin")
    else:
        rows = reading.from_data(content.encode(), "origin")
    fit(rows, clone, lambda name: people_called(slug(name), writer.plan.team()))
    report = writer.write(import_rows, rows, lambda name: (writer.path / name).exists())
    return "\n".join([report.summary, *report.remarks()])


def field(member, name):
    return {key: getattr(entry, name) for key, entry in member.entries().items()}


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def bead(id_, title, *blockers, **fields):
    links = [{"issue_id": id_, "depends_on_id": other, "type": "blocks"} for other in blockers]
    return {"id": id_, "title": title, "status": "open", "issue_type": "task", "dependencies": links, **fields}
