"""Replies that were given earlier, standing in for a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pytest_indiceval.clients.endpoints import NO_STORED_REPLY, Request
from pytest_indiceval.errors import NoReply
from pytest_indiceval.records import Reply


@dataclass(frozen=True, slots=True)
class Stored:
    """What is known of one case: its replies in order, and the error that ended them, if any."""

    replies: Sequence[Reply] = ()
    error: str | None = None


class StoredReplies:
    def __init__(self, by_case: Mapping[tuple[str, int], Stored]) -> None:
        """Keyed by case id and repeat."""
        self._by_case = by_case

    def reply_to(self, request: Request) -> Reply:
        stored = self._by_case.get((request.case_id or "", request.repeat), Stored())
        if request.position is None:
            prompt = request.messages[-1]["content"]
            found = [reply for reply in stored.replies if reply.prompt == prompt]
        else:
            found = list(stored.replies[request.position :])
        if found:
            return found[0]
        if stored.error:
            raise NoReply("stored_error", f"The stored call failed: {stored.error}", is_error=True)
        raise NoReply(NO_STORED_REPLY, "No reply is stored for this prompt.")
