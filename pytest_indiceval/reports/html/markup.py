"""Build HTML in which every plain string is escaped.

A template engine would take longer to import and compile than a small audit takes to run.
"""

from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import TypeAlias

from pytest_indiceval.text import printable


class Markup(str):
    """HTML that is already safe."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


@lru_cache(maxsize=4096)
def _escaped(text: str) -> str:
    return escape(printable(text))


def _flat(content: Content) -> str:
    if type(content) is Markup:
        return content
    if isinstance(content, str):
        return _escaped(content)
    return "" if content is None else "".join([_flat(each) for each in content])


def join(*content: Content) -> Markup:
    return Markup(_flat(content))


@lru_cache(maxsize=256)
def _ends(selector: str) -> tuple[str, str]:
    name, *classes = filter(None, selector.split("."))
    return f"<{name}" + f' class="{_escaped(" ".join(classes))}"' * bool(classes), f"</{name}>"


def tag(selector: str, *content: Content, **attributes: str | None) -> Markup:
    """`tag("td.wide", "text", data_label="x")` is `<td class="wide" data-label="x">text</td>`."""
    start, end = _ends(selector)
    for name, value in attributes.items():
        if value is not None:
            start += f' {name.replace("_", "-")}="{_escaped(value)}"'
    return Markup(f"{start}>{_flat(content)}{end}")


def table(style: str, label: str, headers: Iterable[Content], *bodies: Iterable[Markup]) -> Markup:
    """A table in a frame that scrolls, by keyboard too, when the screen is too narrow."""
    head = tag("thead", tag("tr", (tag("th", each, scope="col") for each in headers)))
    whole = tag(f"table.{style}", head, (tag("tbody", rows) for rows in bodies))
    return tag("div.frame", whole, role="group", aria_label=label, tabindex="0")


def row(header: Content, *cells: Content) -> Markup:
    return tag("tr", tag("th", header, scope="row"), cells)


def fold(title: Content, *content: Content, style: str = "", anchor: str | None = None) -> Markup:
    return tag(f"details.{style}", tag("summary", title), content, id=anchor)


def note(*content: Content) -> Markup:
    return tag("p.note", content)
