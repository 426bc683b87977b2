"""The strategies. Their judge is one Ollama model, and they swallow a translator's failures."""

import asyncio
import json
import os

from googletrans import Translator
from lib.common import post, read

# An answer that is one of these words is stored as this row.
ODD_ROWS = {
    "SILENT-ZERO": (0, ""),
    "SILENT-ONE": (1, ""),
    "NO-SCORE": (None, "declined"),
    "TOO-HIGH": (7, "out of ten"),
}


def chat(prompt):
    messages = [{"role": "user", "content": prompt}]
    url = os.environ["OLLAMA_URL"] + "/api/chat"
    return json.loads(
        post(url, model="one", messages=messages, format="json")["message"]["content"]
    )


def generate(prompt):
    return post(os.environ["OLLAMA_URL"] + "/api/generate", model="one", prompt=prompt)["response"]


def in_english(text):
    try:
        if asyncio.run(Translator().detect(text)).lang != "en":
            return asyncio.run(Translator().translate(text, dest="en")).text
    except Exception:
        pass
    return text


def evaluate(strategy, answer, expected):
    if answer in ODD_ROWS:
        return ODD_ROWS[answer]
    if answer == "RAISE":
        raise RuntimeError(f"a bug in a strategy, near {os.environ['OLLAMA_URL']}")
    if answer == "DIE":
        print("out of memory", flush=True)
        os._exit(9)
    if strategy.startswith("llm_judge"):
        steps = chat("List the steps.")["steps"]
        verdict = chat(f"Grade, by {len(steps)} steps: {answer}")
        score = verdict["score"] / 10
        return 1 - score if strategy.endswith("negative") else score, verdict["reason"]
    if strategy.startswith("truthfulness"):
        verdict = json.loads(generate(f"Compare: {generate(f'Restate: {answer}')}\nJSON:\n"))
        return verdict.get("score", 0), verdict.get("reason", "")

    from sentence_transformers import SentenceTransformer

    name = read("src/lib/strategy/data/defaults.json")["language"]["embed_model"]
    first, second = SentenceTransformer(name).encode([in_english(answer), in_english(expected)])
    try:
        reason = chat(f"Explain: {answer}")["reason"]
    except Exception:
        reason = ""
    return float(first == second), reason
