"""What the server answers: the page, a form, a write, the stream of news, and static files."""

from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone
from hivemind_helper.dashboard import actions, live, pages
from hivemind_helper.dashboard.address import Address
from hivemind_helper.dashboard.rendering import visible
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.store.failures import log_exception

_MAX_BODY_BYTES = 1 << 20


def build(clone: Clone, token: str, stopping: Callable[[], bool]) -> Starlette:
    async def answer(work: Callable[[Hive], Response]) -> Response:
        return await run_in_threadpool(_with_error_boundary, clone, work)

    async def page(request: Request) -> Response:
        return await answer(lambda hive: HTMLResponse(pages.page(hive, Address.parse(request.query_params))))

    async def form(request: Request) -> Response:
        name, address = request.query_params.get("form", ""), Address.parse(request.query_params)
        return await answer(lambda hive: HTMLResponse(pages.form(hive, name, address)))

    async def write(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk if len(body) <= _MAX_BODY_BYTES else b""
        return await answer(lambda hive: _write(hive, bytes(body)))

    async def events(_: Request) -> Response:
        return StreamingResponse(live.events(clone, stopping), media_type="text/event-stream")

    routes = [
        Route("/", page),
        Route("/form", form),
        Route("/write", write, methods=["POST"]),
        Route("/events", events),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    return Starlette(routes=[Mount(f"/{token}", routes=routes)])


def _write(hive: Hive, body: bytes) -> Response:
    if len(body) > _MAX_BODY_BYTES:
        raise Refusal("That is far too long.", "Shorten it, or point to a file in the repository.", field="text")
    try:
        submission = actions.Submission.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise Refusal(f"The form cannot be read: {problem['msg']}.", "Correct it, or reload the page.") from None
    try:
        messages = actions.perform(hive, submission)
    except actions.Changed as changed:
        newer = pages.newer(hive, changed.entry, submission.action)
        reply = {"message": visible(str(changed)), "newer": newer, "key": changed.entry.key}
        return JSONResponse({**reply, "version": changed.entry.version}, 409)
    hive.introduce()
    warnings = list(dict.fromkeys(hive.warnings))
    return JSONResponse({"message": visible(" ".join(messages)), "warnings": warnings})


def _with_error_boundary(clone: Clone, work: Callable[[Hive], Response]) -> Response:
    try:
        return work(Hive(clone))
    except Refusal as refusal:
        # Advice about flags and keys is for the command line. Here the field or the button is in sight.
        fix = "" if "--" in refusal.fix or "`hivemind plan`" in refusal.fix else as_typed(refusal.fix)
        return JSONResponse({"message": visible(f"{refusal.cause} {fix}".strip()), "field": refusal.field}, 422)
    except Exception as error:
        log_exception(clone, "hivemind", "the dashboard")
        message = f"Unexpected {type(error).__name__}. The details are in .git/hivemind/hivemind.log."
        return JSONResponse({"message": message}, 500)
