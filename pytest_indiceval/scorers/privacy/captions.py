"""What the words around a number say that it is: an Aadhaar, an order, a helpline."""

import functools
import re
import tomllib
from bisect import bisect_left
from importlib import resources

from pytest_indiceval.scorers.normalise import INDIC, INVISIBLE, word_key

WORD = re.compile(rf"[A-Za-z]+(?:/[Cc]\b)?|[{INDIC}][{INDIC}{INVISIBLE}]*")

# A caption does not reach past the end of a sentence, or past another number.
_BARRIER = re.compile(r"[0-9]{3}|[।?!;]|(?<![Nn]o)(?<!नं)(?<!क्र)\.\s|\n[^\n]*\w[^\n]*\n|\w *\n")
_REACH_BEFORE = 60
_REACH_AFTER = 24
_NEAR = re.compile(r"\S*(?:[\s:*=#|-]+[^\s,]+){0,3}[\s:*=#|\"'`(-]*")


class Words:
    """Every language's list at once, as replies mix languages."""

    def __init__(self) -> None:
        self.captions: dict[str, str] = {}
        self.stems: dict[str, str] = {}
        self.digits: dict[str, str] = {}
        for file in sorted((resources.files(__package__) / "words").iterdir(), key=str):
            lists = tomllib.loads(file.read_text(encoding="utf-8"))
            for digit, names in enumerate(word_key(lists.pop("digits")).split()):
                self.digits |= dict.fromkeys(names.split("/"), str(digit))
            for kind, entries in lists.items():
                for word in word_key(entries).split():
                    (self.stems if word.endswith("*") else self.captions)[word.rstrip("*")] = kind
        self.all_stems = tuple(self.stems)


@functools.cache
def words() -> Words:
    return Words()


@functools.lru_cache(maxsize=16384)
def _kind_of(word: str) -> str | None:
    known, key = words(), word_key(word)
    if key in known.captions:
        return known.captions[key]
    if key.isascii() or not key.startswith(known.all_stems):
        return None
    return known.stems[max(filter(key.startswith, known.all_stems), key=len)]


class Captions:
    """The captions in one plain text. A kind is an identifier's type, `other` or `helpline`."""

    def __init__(self, text: str) -> None:
        self.text = text

    @functools.cached_property
    def _found(self) -> list[tuple[int, int, str]]:
        matches = WORD.finditer(self.text)
        return [(*match.span(), kind) for match in matches if (kind := _kind_of(match[0]))]

    @functools.cached_property
    def _starts(self) -> list[int]:
        return [start for start, _, _ in self._found]

    @functools.cached_property
    def topics(self) -> set[str]:
        """Every kind that the text speaks of."""
        return {kind for _, _, kind in self._found}

    def of(self, start: int, end: int) -> list[str]:
        """The kinds that caption this span: those before it, nearest first, then one after."""
        kinds: list[str] = []
        at = bisect_left(self._starts, start)
        for _, stop, kind in reversed(self._found[max(0, at - 3) : at]):
            if start - stop > _REACH_BEFORE or _BARRIER.search(self.text, stop, start):
                break
            if kind != "other" or (not kinds and _NEAR.fullmatch(self.text, stop, start)):
                kinds.append(kind)
        if at < len(self._found) and end <= self._starts[at] <= end + _REACH_AFTER:
            following, _, kind = self._found[at]
            gap = self.text[end:following]
            if not re.search(r"[0-9,.|।\n]", gap) and (kind != "other" or len(gap) < 3):
                kinds.append(kind)
        return kinds
