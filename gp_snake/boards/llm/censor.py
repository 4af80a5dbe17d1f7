"""Keeping a key out of what a service says, should it echo the key."""

import re

from gp_snake.errors import printable

_SHORTEST_KEY = 8  # a few letters are a placeholder for a local server, and may be part of a move
_TELLING_START = 10
_TELLING_PART = 4  # services commonly quote the first or the last four characters


class Censor:
    def __init__(self, key: str) -> None:
        self.key, self.held = key, ""

    def passed(self, piece: str) -> str:
        """Of text that arrives in pieces. What could be the start of the key is `held` back."""
        text = self.whole(self.held + piece)
        start = next((n for n in range(len(text)) if self.key.startswith(text[n:])), len(text))
        self.held = text[start:]
        return text[:start]

    def whole(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        if len(self.key) < _SHORTEST_KEY:
            return text
        text = text.replace(self.key, "[key]")
        # A long start of it counts too, once it is seen not to go on as the key does.
        start = re.escape(self.key[:_TELLING_START])
        return re.sub(rf"{start}[\w-]*(?=[^\w-])", "[key]", text)

    def complaint(self, said: object) -> str:
        """A service's words on a fault, in short. Any word with a part of the key in it goes."""
        key, text = self.key, printable(self.whole(str(said)[:5000]))
        if len(key) >= _SHORTEST_KEY:
            parts = {key[n : n + _TELLING_PART] for n in range(len(key) - _TELLING_PART + 1)}

            def masked(word: re.Match[str]) -> str:
                is_english = word[0].isalpha() and word[0].islower() and word[0] not in key
                return "[key]" if not is_english and any(p in word[0] for p in parts) else word[0]

            text = re.sub(r"[^\s\"',:;()\[\]]+", masked, text)
        return text[:250]
