"""The user's own application as a target: messages in, text out."""

import asyncio
import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

from ..errors import ConfigError
from ..records import Json, Message
from .answers import MAX_REPLY_BYTES, Answer
from .faults import Fault, Remedy

Application = Callable[[list[Message]], object]


def import_application(name: str, folders: Sequence[Path]) -> Application:
    """`name` is module:function; the module may be installed, or in one of `folders`."""
    module_name, _, path = name.partition(":")
    if not module_name or not path:
        raise ConfigError(f"'callable' is {name!r}. Write it as module:function.")
    sys.path[:0] = [str(folder) for folder in folders if str(folder) not in sys.path]
    try:
        found: object = importlib.import_module(module_name.removesuffix(".py"))
        for attribute in path.split("."):
            found = getattr(found, attribute)
    except Exception as error:
        raise ConfigError(
            f"Cannot load the callable {name!r}: {type(error).__name__}: {error}. Its module must "
            "be installed, or lie in the current folder or beside the preset."
        ) from None
    if not callable(found):
        raise ConfigError(f"{name!r} is not a function. Name one that takes a list of messages.")
    return found


def checked_text(returned: object) -> str:
    if returned is not None and not isinstance(returned, str):
        detail = f"it returned {type(returned).__name__}; return the reply as a str"
        raise Fault(Remedy.GIVE_UP, "application_error", detail)
    if len(returned or "") > MAX_REPLY_BYTES:
        raise Fault.too_large()
    return returned or ""


class ApplicationBackend:
    def __init__(self, application: Application) -> None:
        self._application = application

    async def send(self, body: Json) -> Answer:
        # A copy, since applications often append to the list that they are given.
        messages = [dict(message) for message in body["messages"]]
        called: Future[object] = Future()
        # A daemon thread, so that an application that hangs cannot keep pytest from ending.
        threading.Thread(target=self._call, args=(messages, called), daemon=True).start()
        try:
            returned = await asyncio.wrap_future(called)
            if inspect.isawaitable(returned):
                returned = await returned
        except Exception as error:
            detail = f"it raised {type(error).__name__}: {error}"
            raise Fault(Remedy.GIVE_UP, "application_error", detail) from None
        return Answer.of_text(checked_text(returned))

    async def close(self) -> None:
        """There is nothing to release."""

    def _call(self, messages: list[Message], called: Future[object]) -> None:
        if not called.set_running_or_notify_cancel():
            return
        try:
            called.set_result(self._application(messages))
        except (SystemExit, StopIteration) as error:
            called.set_exception(RuntimeError(repr(error)))
        except Exception as error:
            called.set_exception(error)
