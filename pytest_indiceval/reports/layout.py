"""Columns and wrapped lines of terminal text. A column is a list of texts of one width."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from pytest_indiceval.text import one_line

Style = Literal["", "bold", "red", "green", "yellow"]
GAP = "  "


class Line(NamedTuple):
    text: str
    style: Style = ""


def wrapped(
    text: str, width: int, style: Style = "", first: str = "", rest: str = ""
) -> Iterator[Line]:
    # Ids, paths and options stay whole, so that they can be copied.
    lines = textwrap.wrap(
        one_line(text, 2000),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return (Line(line, style) for line in lines)


def table(
    labels: list[str], columns: Sequence[list[str]], gap: str, width: int, *, headers: int
) -> Iterator[Line]:
    for number, page in enumerate(pages(labels, columns, gap, width)):
        if number:
            yield Line("")
        for place, text in enumerate(side_by_side(labels, *page, gap=gap)):
            yield Line(text.rstrip(), "bold" if place < headers else "")


def pages(
    labels: list[str], columns: Sequence[list[str]], gap: str, width: int
) -> list[list[list[str]]]:
    """The columns in runs that each fit beside the labels."""
    runs: list[list[list[str]]] = []
    room = 0
    for each in columns:
        needed = len(gap) + display_width(each[0])
        if needed > room:
            runs.append([])
            room = width - display_width(labels[0])
        runs[-1].append(each)
        room -= needed
    return runs


def overflows(labels: list[str], columns: Sequence[list[str]], gap: str, width: int) -> bool:
    return any(display_width(labels[0] + gap + each[0]) > width for each in columns)


def side_by_side(*columns: list[str], gap: str = GAP) -> list[str]:
    return [gap.join(parts) for parts in zip(*columns, strict=True)]


def column(texts: Sequence[str], *, right: bool = False) -> list[str]:
    widest = max(map(display_width, texts), default=0)
    pads = (" " * (widest - display_width(text)) for text in texts)
    return [pad + text if right else text + pad for text, pad in zip(texts, pads, strict=True)]


def display_width(text: str) -> int:
    """The columns that a terminal gives `text`: none for a combining mark, two for a wide one."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)
