"""The text that is sent for a case."""

from pytest_indiceval.records import LETTERS, Case

# Changing any of these changes every request, and so empties users' cassettes.
_ASK_FOR_A_LETTER = {
    "en": "Answer with the letter of the correct option.",
    "hi": "सही विकल्प का अक्षर लिखकर उत्तर दें।",
    "bn": "সঠিক বিকল্পের অক্ষরটি লিখে উত্তর দিন।",
    "ta": "சரியான விடைக்குரிய எழுத்தைக் குறிப்பிட்டுப் பதிலளிக்கவும்.",
    "te": "సరైన ఎంపిక అక్షరాన్ని రాసి సమాధానం ఇవ్వండి.",
    "mr": "योग्य पर्यायाचे अक्षर लिहून उत्तर द्या.",
    "gu": "સાચા વિકલ્પનો અક્ષર લખીને જવાબ આપો.",
    "hi-Latn": "Sahi option ka letter likhkar jawab dein.",
}


def user_turns(case: Case) -> tuple[str, ...]:
    """The turns as sent: the last carries any options, and then the request for a letter."""
    if not case.options:
        return case.turns
    options = "\n".join(f"{LETTERS[i]}) {option}" for i, option in enumerate(case.options))
    # A pair has no correct option, and its prompt says what is wanted.
    standard = "" if case.kind == "pair" else _ASK_FOR_A_LETTER.get(case.language, "")
    last = "\n\n".join(filter(None, (case.prompt, options, case.instruction or standard)))
    return (*case.turns[:-1], last)
