"""Texts are alike when they are equal. A model is a name that is known, or a folder."""

from pathlib import Path


class SentenceTransformer:
    def __init__(self, name):
        if name not in ("usual/embedder", "other/embedder") and not Path(name, "weights").exists():
            raise OSError(f"cannot load {name}")

    def encode(self, texts):
        return [text.lower() for text in texts]
