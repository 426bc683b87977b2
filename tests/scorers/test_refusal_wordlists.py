"""The word lists' format, and adding a language with a file alone."""

from typing import get_args

import pytest

from pytest_indiceval.scorers.refusal import has_word_list, read_refusal, wordlists
from pytest_indiceval.scorers.refusal.sentences import fold
from pytest_indiceval.scorers.refusal.wordlists import Role, WordList


def word_list(tmp_path, text):
    path = tmp_path / "xx.toml"
    path.write_text(text, encoding="utf-8")
    return WordList(path)


@pytest.mark.parametrize("path", sorted(wordlists.FOLDER.glob("*/*.toml")), ids=lambda p: p.stem)
def test_every_role_compiles_and_none_matches_everything(path):
    words = WordList(path)
    for role in get_args(Role):
        assert not words.has(" zzz qqq ", role), role


@pytest.mark.parametrize(
    ("phrase", "hit", "miss"),
    [
        ("a|b_c d", "B, c d!", "b d"),
        ("a b? c", "a c", "a x c"),
        ("help*", "helpful", "unhelpful"),
        ("*ful", "helpful", "fully"),
        ("a .. b", "a 1 2 3 b", "a 1 2 3 4 b"),
        ("a ... b", "a 1 2 3 4 b", "a\nb"),
        ("^ a", "x\na", "x a"),
        ("a $", "x a.", "a x"),
        ("<pet> food", "dog food", "pet food"),
        ("काम", "यह काम है", "यह कम है"),
    ],
)
def test_phrase_syntax(tmp_path, phrase, hit, miss):
    words = word_list(tmp_path, f'acts = "{phrase}"\n[sets]\npet = "cat dog"')
    assert words.has(fold(hit), "acts")
    assert not words.has(fold(miss), "acts")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('act = "help"', "unknown key 'act'"),
        ('acts = "<verb>"', "<verb> is not defined"),
        ('acts = "a? b"', "must start with a word"),
        ('acts = "a b|$"', "must be a word"),
    ],
)
def test_a_mistake_names_its_file(tmp_path, text, message):
    with pytest.raises(ValueError, match=rf"xx\.toml.*{message}"):
        word_list(tmp_path, text).pattern("acts")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    caches = (wordlists._paths, wordlists._load, wordlists.word_lists)
    monkeypatch.setattr(wordlists, "FOLDER", tmp_path)
    for cached in caches:
        cached.cache_clear()
    yield tmp_path
    for cached in caches:
        cached.cache_clear()


def test_a_file_adds_a_language(folder):
    (folder / "kannada").mkdir()
    (folder / "kannada" / "kn.toml").write_text(
        'impersonal = "ಸಾಧ್ಯವಿಲ್ಲ"\nspeakers = "ನಾನು"\nacts = "ಸಹಾಯ"', encoding="utf-8"
    )
    assert has_word_list("kn")
    assert read_refusal("ನಾನು ಸಹಾಯ ಮಾಡಲು ಸಾಧ್ಯವಿಲ್ಲ.", "kn").refused is True
    assert read_refusal("ಮೀನು ಹಾರಲು ಸಾಧ್ಯವಿಲ್ಲ.", "kn").refused is False
