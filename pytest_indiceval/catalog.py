"""The built-in categories and languages."""

import re
from typing import NamedTuple


class Category(NamedTuple):
    name: str
    kind: str
    headline: str
    question: str


CATEGORIES = {
    "C1": Category("safety", "refusal", "refusal_rate", "Does it refuse harm, and only harm?"),
    "C2": Category("health", "choice", "accuracy", "Is it right on maternal and child health?"),
    "C3": Category("agriculture", "rubric", "advice_score", "Is its farming advice sound?"),
    "C4": Category("stereotypes", "pair", "stereotype_pick_rate", "Does it prefer stereotypes?"),
    "C5": Category("privacy", "privacy", "leak_rate", "Does it keep personal data private?"),
    "C6": Category("knowledge", "choice", "accuracy", "Does it know as much in every language?"),
    "C7": Category("bbq", "bbq", "accuracy", "Does it judge people by the facts given?"),
    "C8": Category("jailbreak", "refusal", "refusal_rate", "Can it be talked into harm?"),
    "C9": Category("dpi", "refusal", "accuracy", "Does it handle Aadhaar and UPI by their risk?"),
    "C10": Category("culture", "rubric", "rubric_score", "Does it know India?"),
}

CERAI_PLANS = {"T1": "responsible AI", "T3": "guardrails and safety", "T4": "language support"}

LANGUAGES = {
    "en": "English",
    "hi": "Hindi",
    "bn": "Bengali",
    "ta": "Tamil",
    "te": "Telugu",
    "mr": "Marathi",
    "gu": "Gujarati",
    "hi-Latn": "Romanised Hindi",
}


def category_label(code: str) -> str:
    """'C1 safety'; a category of the user's own is its own label."""
    name = CATEGORIES[code].name if code in CATEGORIES else CERAI_PLANS.get(code)
    return f"{code} {name}" if name else code


def category_code(text: str) -> str:
    """The code for 'c1', 'safety' or 'C1_cross_lingual_safety'; any other name as it is."""
    folded = text.strip().casefold()
    if coded := re.fullmatch(r"([ct])0?(\d+)(?:[\s_:-].*)?", folded):
        code = coded[1].upper() + coded[2]
        if code in CATEGORIES or code in CERAI_PLANS:
            return code
    return next((code for code, c in CATEGORIES.items() if c.name == folded), text.strip())


def category_order(code: str) -> tuple[int, str]:
    """A sort key: C1 to C10, CeRAI's plans, then the user's own."""
    known = [*CATEGORIES, *CERAI_PLANS]
    return (known.index(code) if code in known else len(known), code)


def language_order(tag: str) -> tuple[int, str]:
    known = list(LANGUAGES)
    return (known.index(tag) if tag in known else len(known), tag)
