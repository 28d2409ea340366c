"""Finding edits again after their file has been renamed."""

from collections.abc import Callable, Sequence

from hivemind_helper.briefing.evidence import ABSENT, NEW, share, state
from hivemind_helper.checkout.trees import ContentOf
from hivemind_helper.plan.operation import Trace

_MAX_CANDIDATES = 50


def relocated(
    traces: list[Trace], candidates: Callable[[], Sequence[str]], read: Callable[[Sequence[str]], ContentOf]
) -> list[Trace]:
    """Those whose file is missing go to the candidate that has their lines, if one does."""
    content = read([trace["path"] for trace in traces])
    known = {trace["path"] for trace in traces}
    missing = {t["path"] for t in traces if t["new"] != ABSENT and (found := content(t["path"])) and found.text is None}
    if not missing:
        return traces
    names = [name for name in candidates() if name not in known][:_MAX_CANDIDATES]
    content, moved = read(names), {}
    for path in missing:
        own = [trace for trace in traces if trace["path"] == path]
        fits = (
            name for name in names if has_most_of(own, content, name) and NEW in {state(t, content(name)) for t in own}
        )
        moved[path] = next(fits, path)
    return [{**trace, "path": moved.get(trace["path"], trace["path"])} for trace in traces]


def has_most_of(traces: Sequence[Trace], content_of: ContentOf, path: str, least: float = 0.75) -> bool:
    """Half would not do: two migrations, or two files with one licence, have that much in common."""
    content = content_of(path)
    return content is not None and share("".join(trace["new"] for trace in traces), content.hashes) >= least
