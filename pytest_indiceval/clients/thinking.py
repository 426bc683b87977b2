"""Keep a reasoning model's thinking apart from its answer."""

import dataclasses
import re
from typing import NamedTuple

from pytest_indiceval.records import Reply

_NAMES = r"(?:seed:)?(?:think|thinking|thought|reasoning)"
_OPENING = (
    rf"<{_NAMES}>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|START_THINKING\|>"
    r"|<\|channel>thought|<\|channel\|>analysis<\|message\|>"
)
_CLOSING = (
    rf"</{_NAMES}>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|END_THINKING\|>|<channel\|>"
    r"|(?:<\|end\|>\s{0,4}<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_TAG = re.compile(rf"(?P<opening>{_OPENING})|{_CLOSING}", re.IGNORECASE)


class Parts(NamedTuple):
    answer: str
    thinking: str
    # A closing tag came alone, so the chat template had opened the thinking.
    prefilled: bool = False


def split_thinking(content: str) -> Parts:
    """Thinking that is never closed runs to the end."""
    answer: list[str] = []
    thinking: list[str] = []
    inside = prefilled = False
    position = 0
    for tag in _TAG.finditer(content):
        (thinking if inside else answer).append(content[position : tag.start()])
        if not tag["opening"] and not inside:
            prefilled = prefilled or not thinking
            thinking += answer
            answer = []
        inside = bool(tag["opening"])
        position = tag.end()
    (thinking if inside else answer).append(content[position:])
    return Parts(
        "".join(answer).strip(), "\n".join(filter(None, map(str.strip, thinking))), prefilled
    )


def as_prefilled(reply: Reply) -> Reply:
    """Where the chat template opens the thinking, a reply cut off in it has no tag."""
    if reply.truncated and not reply.thinking:
        return dataclasses.replace(reply, text="", thinking=reply.text)
    return reply
