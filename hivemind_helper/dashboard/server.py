"""The loopback socket and the web server on it."""

import secrets
import socket

import uvicorn

from hivemind_helper.clone.location import Clone
from hivemind_helper.dashboard import routes
from hivemind_helper.dashboard.guard import Guard
from hivemind_helper.errors import Refusal

_LOOPBACK = "127.0.0.1"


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
        app = Guard(routes.build(clone, token, stopping=lambda: self._server.should_exit), token, port)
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
