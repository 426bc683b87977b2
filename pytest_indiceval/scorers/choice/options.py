"""Find the options' own words in a reply."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pytest_indiceval.scorers.choice.lexicon import Token, join_phrases, lexicon, split
from pytest_indiceval.scorers.normalise import INDIC, plain

# "Cannot be determined" and its paraphrases, as tags.
UNKNOWN = re.compile("U|n[fiw]{0,3}K(?:[fi]{0,2}K){0,3}|K[Kfiw]{0,3}m")

_MARKS = frozenset("\n?,.:")
_ARTICLES = frozenset(("the", "a", "an"))
# What a suffix replaces: a last vowel sign or nasal, or Tamil's and Telugu's ending -m and -lu.
_INFLECTION = re.compile(
    "(?:ம்|ர்|ன்|లు|[\u093e-\u094c\u09be-\u09cc\u0abe-\u0acc\u0bc1\u0c02\u0c41])$"
)
_INDIC = re.compile(f"[{INDIC}]")
_SHORTEST_SENTENCE = 4


@dataclass(frozen=True, slots=True)
class Quote:
    """Tokens up to `stop` are an option's text or, if not `whole`, the word that sets it apart."""

    option: int
    stop: int
    whole: bool


class Options:
    """A question's options, indexed for matching."""

    def __init__(self, options: tuple[str, ...]) -> None:
        tokens = [split(plain(option)) for option in options]
        self.count = len(options)
        self.words = [_words(each) for each in tokens]
        self.has_numbers = any(token.tag == "#" for each in tokens for token in each)
        self.is_pair = self.count == 2 and min(map(len, self.words)) >= _SHORTEST_SENTENCE
        unknown = [i for i, each in enumerate(tokens) if _means_unknown(each)]
        self.unknown = unknown[0] if len(unknown) == 1 and not self.is_pair else None

        shared = Counter(word for words in self.words for word in set(words))
        self.own_words = [
            {_value(t.key) for t in each if t.tag in "w#" and shared[_value(t.key)] == 1}
            for each in tokens
        ]
        self._by_start: dict[str, list[tuple[list[str], int, bool]]] = defaultdict(list)
        for option, words in enumerate(self.words):
            if words and self.words.count(words) == 1:
                self._by_start[words[0][:2]].append((words, option, True))
        for option, own in enumerate(self.own_words):
            if len(own) == 1 and option != self.unknown and _can_stand_alone(word := min(own)):
                self._by_start[word[:2]].append(([word], option, False))
        for entries in self._by_start.values():
            entries.sort(key=lambda entry: (not entry[2], -len(entry[0])))

    def quote_at(self, tokens: list[Token], at: int) -> Quote | None:
        """The longest option whose words start at this token."""
        first = _value(tokens[at].key)
        best = None
        for words, option, whole in self._by_start.get(first[:2], ()):
            stop = _match(tokens, at, words)
            # Among options that differ only in their endings, the exact one wins.
            if stop and (best is None or (stop == best.stop and whole and words == [first])):
                best = Quote(option, stop, whole)
        return best

    def paraphrased(self, tokens: list[Token]) -> Iterator[int]:
        """The options most of whose own words are among `tokens`."""
        by_start = defaultdict(set)
        for token in tokens:
            by_start[_value(token.key)[:2]].add(_value(token.key))
        for option, own in enumerate(self.own_words):
            found = sum(any(_same(key, word) for key in by_start[word[:2]]) for word in own)
            if found * 2 > len(own) > 1:
                yield option


@functools.lru_cache(maxsize=256)
def indexed(options: tuple[str, ...]) -> Options:
    return Options(options)


def _words(tokens: list[Token]) -> list[str]:
    words = [_value(token.key) for token in tokens if token.tag not in _MARKS]
    return words[1:] if len(words) > 1 and words[0] in _ARTICLES else words


def _value(key: str) -> str:
    """'six' as '6', and "doctor's" as 'doctor'."""
    return lexicon().numbers.get(key) or key.removesuffix("'s")


def _can_stand_alone(word: str) -> bool:
    return word[0].isdigit() or (len(word) > 2 and word not in lexicon().alphabets)


def _means_unknown(tokens: list[Token]) -> bool:
    tags = "".join(token.tag for token in join_phrases(tokens))
    return bool(UNKNOWN.search(tags)) and tags.count("w") <= 3


def _match(tokens: list[Token], at: int, words: list[str]) -> int | None:
    """Where `words` end, if they start here. Marks between them don't matter."""
    for position, word in enumerate(words):
        if position and at < len(tokens) and tokens[at].tag in _MARKS and tokens[at].tag != "\n":
            at += 1
        if at == len(tokens) or not _same(_value(tokens[at].key), word):
            return None
        at += 1
    return at


def _same(key: str, word: str) -> bool:
    """Whether `key` is `word`, perhaps with a plural or case ending."""
    if key == word:
        return True
    if key[:2] != word[:2] or len(word) < 3:
        return False
    if not _INDIC.match(word):
        return word.isalpha() and (key in (word + "s", word + "es") or word == key + "s")
    stem = _INFLECTION.sub("", word)
    return key.startswith(stem) if len(stem) > 3 else key.startswith(word)
