"""Removing the API key from a service's text, in case the service echoes it."""

import re

from gp_snake.base.errors import printable

# A shorter key is masked only as a whole word, since its letters may be part of any other.
_SHORT_KEY = 8
_MASKED_PREFIX_LENGTH = 10
_MASKED_FRAGMENT_LENGTH = 4  # services often quote a key's first or last four characters


class Censor:
    def __init__(self, key: str) -> None:
        self.key, self.held = key, ""

    def mask_piece(self, piece: str) -> str:
        """Mask the next piece of a stream, and return the text that is safe to show.

        An ending that could be the start of the key waits in `held` for the next piece.
        """
        text = self.mask(self.held + piece)
        start = next((n for n in range(len(text)) if self.key.startswith(text[n:])), len(text))
        self.held = text[start:]
        return text[:start]

    def mask_last_piece(self) -> str:
        """Mask what `mask_piece` has held back, now that the stream has ended."""
        return self.mask(self.held + " ")[:-1]  # the space ends the last word

    def mask(self, text: str) -> str:
        text = text.encode(errors="replace").decode()
        if len(self.key) < _MASKED_FRAGMENT_LENGTH:  # a placeholder, which may equal a move
            return text
        if len(self.key) < _SHORT_KEY:
            return re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[key]", text)
        text = text.replace(self.key, "[key]")
        # A long prefix of the key is masked too, once the word that it starts has ended.
        start = re.escape(self.key[:_MASKED_PREFIX_LENGTH])
        return re.sub(rf"{start}[\w-]*(?=[^\w-])", "[key]", text)

    def mask_error(self, said: object) -> str:
        """Shorten a service's error message, and mask each word that has a fragment of the key."""
        key, text = self.key, printable(self.mask(str(said)[:5000]))
        if key:
            length = min(len(key), _MASKED_FRAGMENT_LENGTH)
            parts = {key[n : n + length] for n in range(len(key) - length + 1)}

            def masked(word: re.Match[str]) -> str:
                is_english = word[0].isalpha() and word[0].islower() and word[0] not in key
                is_short = length < _MASKED_FRAGMENT_LENGTH
                has_part = (
                    word[0].strip(".") == key if is_short else any(p in word[0] for p in parts)
                )
                return "[key]" if has_part and not is_english else word[0]

            text = re.sub(r"[^\s\"',:;()\[\]]+", masked, text)
        return text[:250]
