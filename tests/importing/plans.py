"""Small plans in each format, and short ways to import them."""

import json


def save(member, path, content):
    file = member.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def bring(member, content, path="TODO.md", *options, code=0):
    return member.run("import", save(member, path, content), *options, code=code)


def field(member, name):
    return {key: getattr(entry, name) for key, entry in member.entries().items()}


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def bead(id_, title, *blockers, **fields):
    links = [{"issue_id": id_, "depends_on_id": other, "type": "blocks"} for other in blockers]
    return {"id": id_, "title": title, "status": "open", "issue_type": "task", "dependencies": links, **fields}
