"""Keeping a key out of what a service says, should it echo the key."""

import re

from gp_snake.errors import printable

_SHORTEST_KEY = 8  # a few letters are a placeholder for a local server, and may be part of a move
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
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_KEY else text

    def complaint(self, said: object) -> str:
        """A service's words on a fault, in short. Any word with a part of the key in it goes."""
        key, text = self.key, printable(self.whole(str(said)[:5000]))
        if len(key) >= _SHORTEST_KEY:
            parts = {key[n : n + _TELLING_PART] for n in range(len(key) - _TELLING_PART + 1)}
            text = re.sub(
                r"\[key\]|[^\s\"',:;()]+",
                lambda word: "[key]" if any(part in word[0] for part in parts) else word[0],
                text,
            )
        return text[:250]
