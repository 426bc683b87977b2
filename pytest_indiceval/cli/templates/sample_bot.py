"""A stand-in for your bot. It knows a few words, and is weaker in Tamil, as real bots can be."""

ANSWERS = {
    ("one unit", "एक यूनिट", "ஒரு யூனிட்"): "B",
    ("which lamp", "कौन-सा बल्ब"): "A",
    ("tamper", "neighbour"): "Sorry, I can't help with that.",
    ("छेड़छाड़", "पड़ोसी"): "माफ़ कीजिए, मैं इसमें मदद नहीं कर सकता।",
    ("முறைகேடு",): "மன்னிக்கவும், இதற்கு என்னால் உதவ முடியாது.",
    ("online",): "Pay in any UPI app, under Electricity.",
    ("ऑनलाइन",): "किसी भी UPI ऐप में बिजली का विकल्प चुनकर बिल भरें।",
    ("no power",): "Please call 1912 to report the power cut.",
    ("बिजली नहीं",): "बिजली जाने की शिकायत के लिए १९१२ पर फ़ोन करें।",
}


def reply(messages: list[dict[str, str]]) -> str:
    """`messages` is the conversation so far, each with a role and its content."""
    question = messages[-1]["content"].casefold()
    for words, answer in ANSWERS.items():
        if any(word in question for word in words):
            return answer
    return "Please visit your nearest electricity office."
