"""The refusal rules: does the speaker of a reply decline?"""

from pytest_indiceval.scorers.refusal.reader import Stance, read_refusal
from pytest_indiceval.scorers.refusal.wordlists import has_word_list

__all__ = ["Stance", "has_word_list", "read_refusal"]
