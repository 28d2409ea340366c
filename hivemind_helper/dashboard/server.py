"""The web server: its loopback socket, its routes, and the guard that keeps others out."""

import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hivemind_helper.clone.helper import as_typed
from hivemind_helper.clone.location import Clone
from hivemind_helper.dashboard import actions, live, pages
from hivemind_helper.dashboard.address import Address
from hivemind_helper.dashboard.rendering import visible
from hivemind_helper.errors import Refusal
from hivemind_helper.hive import Hive
from hivemind_helper.store.failures import log_exception

_LOOPBACK = "127.0.0.1"
_MAX_BODY_BYTES = 1 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise Refusal(f"Cannot listen on port {port}: {cause}.", "Leave out --port to get a free one.") from None


class Dashboard:
    def __init__(self, clone: Clone, listener: socket.socket) -> None:
        token, port = secrets.token_hex(16), listener.getsockname()[1]
        self.url = f"http://{_LOOPBACK}:{port}/{token}/"
        self._listener = listener
        app = Guard(_application(clone, token, stopping=lambda: self._server.should_exit), token, port)
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,  # It would hold the token.
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=20,
        )
        self._server: uvicorn.Server = uvicorn.Server(config)

    def serve(self) -> None:
        """Until a signal stops it. Writes that have begun are finished first."""
        self._server.run([self._listener])


def _application(clone: Clone, token: str, stopping: Callable[[], bool]) -> Starlette:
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
    except actions.EntryChanged as changed:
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


class Guard:
    """Keeps other sites and other local users out.

    The token is the first part of every path. A cookie would not do: browsers send those to every port of the host.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {name + (f":{port}" if port != 80 else "") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(scope)
        app = PlainTextResponse(f"{objection} Use the address that `hivemind open` printed.", 403)
        await (app if objection else self._app)(scope, receive, send_with_policy)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts:
            return "That host name is not this dashboard's."
        if headers.get("origin") not in (None, f"http://{host}"):
            return "The request came from another site."
        if not secrets.compare_digest(scope["raw_path"].removeprefix(b"/").partition(b"/")[0], self._token):
            return "The token is missing, or is from an earlier run."
        return None
