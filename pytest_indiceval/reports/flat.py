"""Nested settings as flat names and texts."""

from collections.abc import Iterator
from typing import Any


def flattened(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """`{"judge": {"model": "m"}}` gives `("judge.model", "m")`. What is unset is left out."""
    if isinstance(value, list | tuple) and any(isinstance(each, dict) for each in value):
        value = dict(enumerate(value, 1))
    if isinstance(value, dict):
        for key, each in value.items():
            yield from flattened(each, f"{name}.{key}" if name else str(key))
    elif isinstance(value, list | tuple):
        if value:
            yield name, ", ".join(map(str, value))
    elif value is not None and value != "":
        yield name, str(value).lower() if isinstance(value, bool) else str(value)
