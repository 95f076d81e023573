"""Start the dashboard's server, and see that it stops when told to."""

import asyncio
import socket
from functools import cache
from pathlib import Path

import uvicorn

from adaptive_core.engine.jobs import cancel_all

_GRACE_SECONDS = 3


def serve(app_file: Path, port: int | None) -> None:
    """Streamlit reads the `.streamlit` folder beside `app_file`, whatever the working directory."""
    from streamlit.web.cli import main as streamlit

    bound_shutdown()
    streamlit(["run", str(app_file), *([] if port is None else ["--server.port", str(port)])])


@cache
def bound_shutdown() -> None:
    """Uvicorn waits for every connection, and Python for all work. Streamlit has no setting."""
    shutdown = uvicorn.Server.shutdown

    async def bounded(self: uvicorn.Server, sockets: list[socket.socket] | None = None) -> None:
        def drop_connections() -> None:
            for connection in list(self.server_state.connections):
                connection.transport.abort()

        cancel_all()
        # Dropped first, since a request that Uvicorn cancels prints a traceback.
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, drop_connections)
        self.config.timeout_graceful_shutdown = 3 * _GRACE_SECONDS
        await shutdown(self, sockets)

    uvicorn.Server.shutdown = bounded  # type: ignore[method-assign]
