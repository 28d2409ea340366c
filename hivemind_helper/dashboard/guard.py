"""Keeps other sites and other local users out.

The token is the first part of every path. A cookie would not do: browsers send those to every port of the host.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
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
