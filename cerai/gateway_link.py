"""The launcher's line to the audit that started it."""

import contextlib
import http.client
import json
import threading
from collections.abc import Callable
from typing import Any


class GatewayLink:
    def __init__(self, port: int, token: str) -> None:
        self.token = token
        self.url = f"http://127.0.0.1:{port}/{token}"
        self._port = port

    def post(self, route: str, **body: object) -> dict[str, Any]:
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        with contextlib.closing(connection):
            connection.request("POST", f"/{self.token}/{route}", json.dumps(body))
            answer: dict[str, Any] = json.load(connection.getresponse())
        if "error" in answer:
            raise ConnectionError(answer["error"])
        return answer

    def when_lost(self, callback: Callable[[], None]) -> threading.Thread:
        """The gateway holds this request open for as long as the audit lives."""

        def wait() -> None:
            with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
                self.post("lifeline")
            callback()

        thread = threading.Thread(target=wait, daemon=True)
        thread.start()
        return thread
