"""Notice text that saving a file has destroyed."""

import re

from pytest_indiceval.scripts import script_of

_QUESTION_WORDS = re.compile(r"(?<![\w?])\?{2,}[ ,]+\?{2,}[ ,]+\?|\A[\s\d,.-]*\?\?[\s\d?,.!-]*\Z")
# The first two bytes of an Indic letter in UTF-8, as Windows-1252 shows them.
_MISREAD_UTF8 = re.compile("(?:à[¤-µ].{0,2}){2}", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")


def damage_to(text: str, language: str | None) -> str | None:
    """What has happened to the text, and the fix; None when it is whole."""
    if "??" in text and (_QUESTION_WORDS.search(text) or _lost_its_script(text, language)):
        return (
            "has ???? where its letters were: the file was saved in an encoding without them, such"
            " as Excel's plain CSV. Save the original again as 'CSV UTF-8' or .xlsx."
        )
    if "à" in text and _MISREAD_UTF8.search(text):
        return (
            "has garbled letters (à¤...): a UTF-8 file was opened in another encoding and saved."
            " Go back to the original; in Excel, open it with Data > From Text/CSV as UTF-8."
        )
    if not text.isascii() and _SURROGATE.search(text):
        return "has half of a character (a lone \\ud800 to \\udfff escape). Remove or complete it."
    return None


def _lost_its_script(text: str, language: str | None) -> bool:
    is_indic = script_of(language or "en") not in ("Latin", None)
    return is_indic and text.isascii()
