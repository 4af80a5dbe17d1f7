"""Spelling a user's text in LaTeX without any package, so that it is printed as it was written."""

import re
import unicodedata

from gp_snake.base.errors import printable

_GREEK = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda \mu \nu \xi o"
    r" \pi \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega"
)
_GREEK_CAPITALS = (
    r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon \Phi X \Psi"
    r" \Omega"
)


def _spelt(characters: str, spellings: str, form: str) -> dict[str, str]:
    pairs = zip(characters, spellings.split(), strict=True)
    return {character: form % spelling for character, spelling in pairs}


_ESCAPES = {
    **{chr(code): chr(code) for code in range(32, 127)},
    **{character: "\\" + character for character in "#$%&_{}"},
    **_spelt("\\~^<>|", "backslash asciitilde asciicircum less greater bar", r"\text%s{}"),
    '"': r"\texttt{\char34}",
    # At the start of a row, these would be read as part of the line break before them.
    "[": "{[}",
    "*": "{*}",
    **_spelt("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK, "$%s$"),
    **_spelt("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _GREEK_CAPITALS, "$%s$"),
    **_spelt("µϵϑϕ", "mu epsilon vartheta phi", r"$\%s$"),
    **_spelt("±·≤≥≠≈→←∞", "pm cdot leq geq neq approx to gets infty", r"$\%s$"),
    **_spelt("\N{MINUS SIGN}\N{MULTIPLICATION SIGN}°²³", r"- \times ^\circ ^2 ^3", "$%s$"),
    **_spelt("ßæÆœŒøØłŁ…", "ss ae AE oe OE o O l L dots", r"\%s{}"),
    **_spelt("\N{EN DASH}—", "endash emdash", r"\text%s{}"),
}
_ACCENTS = _spelt(
    "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
    "` ' ^ ~ = u . \" r H v d c",
    r"\%s",
)
_CHARACTER_COMMAND = r"\providecommand{\gpsnakechar}[2]{{\scriptsize[U+#1]}\allowbreak}" + "\n"


def spelling(character: str) -> str | None:
    """Return the character in LaTeX, or None if LaTeX's own fonts lack it."""
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        loses_dot = letter in "ij" and unicodedata.combining(marks[0]) == 230  # a mark above
        return _ACCENTS[marks[0]] + "{" + "\\" * loses_dot + letter + "}"
    return _ESCAPES.get(character)


def escaped(text: str) -> str:
    """Spell the text in LaTeX, so that a user's label is printed as it was written.

    A character that the fonts lack is printed as its code point. A paper with more fonts can
    define `\\gpsnakechar` to print the second argument.
    """
    spelt = (spelling(c) or rf"\gpsnakechar{{{ord(c):04X}}}{{{printable(c)}}}" for c in text)
    # TeX would merge these pairs, into a dash or one space for example.
    return re.sub(r"([-' ])(?=\1)|([!?`])(?=`)", r"\g<0>{}", "".join(spelt))


def with_preamble(latex: str) -> str:
    """Return LaTeX with the definition that its `escaped` texts need, if they need one."""
    return _CHARACTER_COMMAND * (r"\gpsnakechar" in latex) + latex
