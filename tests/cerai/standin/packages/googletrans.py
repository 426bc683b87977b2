"""It makes no request. Words in the text choose how it fails."""

from types import SimpleNamespace


class Translator:
    raise_exception = False

    async def detect(self, text):
        if "UNREACHABLE" in text:
            raise ConnectionError("no route")
        if "THROTTLED" in text and self.raise_exception:
            raise ConnectionError("status 429")
        return SimpleNamespace(lang="en" if text.isascii() else "hi")

    async def translate(self, text, dest):
        return SimpleNamespace(text={"पानी": "water", "जल": "water"}.get(text, "something"))
