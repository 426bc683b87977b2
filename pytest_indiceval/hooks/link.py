"""A runner's line to the controller: a direct call, or an execnet channel under xdist."""

import contextlib
import itertools
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

import pytest

from pytest_indiceval.clients.endpoints import Request, not_run
from pytest_indiceval.errors import NoReply
from pytest_indiceval.records import Json, Reply

T = TypeVar("T")


class Link(Protocol):
    def collected(self, collection: Json) -> None:
        """Tell the controller which items were selected."""

    def ask(self, request: Request) -> Future[Reply]: ...

    def call(self, service: str, payload: Json) -> Future[Json]: ...


LINK = pytest.StashKey[Link]()


class WorkerLink:
    """Messages are JSON text, since execnet carries only some types and only valid Unicode."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._waiting: dict[int, tuple[Future[Any], Callable[[Json], Any]]] = {}
        self._is_stopped = False
        self._on_announce: Callable[[list[int]], None] = lambda indices: None
        self._on_stop: Callable[[], None] = lambda: None
        channel.setcallback(self._receive, endmarker='["stop"]')

    def listen(self, announce: Callable[[list[int]], None], stop: Callable[[], None]) -> None:
        """`announce` gets the items that this worker will run; `stop` means to run no more."""
        self._on_announce, self._on_stop = announce, stop

    def collected(self, collection: Json) -> None:
        self._channel.send(json.dumps(["collected", collection]))

    def ask(self, request: Request) -> Future[Reply]:
        return self._request("ask", request.to_json(), Reply.from_json)

    def call(self, service: str, payload: Json) -> Future[Json]:
        return self._request("call", [service, payload], dict)

    def _request(self, verb: str, content: object, read: Callable[[Json], T]) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            if self._is_stopped:
                future.set_exception(not_run())
                return future
            number = next(self._numbers)
            self._waiting[number] = (future, read)
        try:
            self._channel.send(json.dumps([verb, number, content]))
        except OSError:
            self._stop()
        return future

    def _receive(self, text: str) -> None:
        verb, *rest = json.loads(text)
        if verb == "announce":
            self._on_announce(rest[0])
        elif verb == "stop":
            self._stop()
        else:
            with self._lock:
                future, read = self._waiting.pop(rest[0], (Future(), dict))
            if verb == "done":
                future.set_result(read(rest[1]))
            else:
                future.set_exception(NoReply(**rest[1]))

    def _stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            abandoned, self._waiting = self._waiting, {}
        self._on_stop()
        for future, _ in abandoned.values():
            future.set_exception(not_run())


class WorkerLine:
    """The controller's end of one worker's channel."""

    def __init__(self, channel: Any, controller: Link) -> None:
        self._channel = channel
        self._controller = controller
        channel.setcallback(self._receive)

    def send(self, *message: object) -> None:
        # A worker that has died needs no answer, and its items go to another.
        with contextlib.suppress(OSError):
            self._channel.send(json.dumps(message))

    def _receive(self, text: str) -> None:
        verb, *rest = json.loads(text)
        if verb == "collected":
            self._controller.collected(rest[0])
            return
        number, content = rest
        future: Future[Any]
        if verb == "ask":
            future = self._controller.ask(Request(**content))
        else:
            future = self._controller.call(*content)
        future.add_done_callback(lambda done: self._answer(number, done))

    def _answer(self, number: int, future: Future[Any]) -> None:
        error = future.exception()
        if error is None:
            value = future.result()
            self.send("done", number, value.to_json() if isinstance(value, Reply) else value)
            return
        if not isinstance(error, NoReply):
            error = NoReply("exception", f"{type(error).__name__}: {error}", is_error=True)
        self.send("failed", number, error.to_json())
