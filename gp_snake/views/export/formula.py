"""A tree as a formula, for SymPy or for LaTeX. Nothing is simplified, not even a bracket."""

import functools
import keyword
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from deap import gp

from gp_snake.base.files import read_text
from gp_snake.gp.constants import read_number
from gp_snake.gp.language import word_of
from gp_snake.views.latex_text import escaped, with_preamble

# The operator that a function of two arguments is written as, by its name in lower case.
_OPERATORS = {
    name: operator
    for operator, names in {
        "+": "+ add plus sum",
        "-": "- sub subtract minus difference",
        "*": "* mul mult multiply times product",
        "/": "/ div divide truediv true_divide quotient",
        "**": "** ^ pow power",
    }.items()
    for name in names.split()
}
# How tightly a term holds together.
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_TIGHTNESS = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "**": _POWER}
# The functions that mean to SymPy what they mean in a primitive set, by their number of arguments.
_SAME_IN_SYMPY = {
    1: "sin cos tan asin acos atan sinh cosh tanh exp log ln sqrt cbrt abs sign floor erf",
    2: "min max atan2",
}
_NOT_DEFINED_EVERYWHERE = ("/", "**", "log", "ln", "sqrt", "asin", "acos")


class _Term(NamedTuple):
    text: str
    tightness: int = _ATOM


Writer = Callable[[str, Sequence[_Term]], _Term]  # takes a node's word and its arguments


def _written(tree: gp.PrimitiveTree, write: Writer) -> str:
    finished: list[_Term] = []
    for node in reversed(tree):
        arguments = [finished.pop() for _ in range(node.arity)]
        finished.append(write(word_of(node), arguments))
    return finished[0].text


def _operator_of(word: str, arguments: Sequence[_Term]) -> str | None:
    return _OPERATORS.get(word.lower()) if len(arguments) == 2 else None


def _operands(
    operator: str, arguments: Sequence[_Term], bracketed: Callable[[str], str]
) -> list[str]:
    """Return an operator's two arguments, with the brackets that keep the tree's own order."""
    own = _TIGHTNESS[operator]
    # An equal operator needs brackets on the right, as in a - (b - c). A power needs both.
    least = (own + (own == _POWER), own + 1)
    pairs = zip(arguments, least, strict=True)
    return [
        term.text if term.tightness >= needed else bracketed(term.text) for term, needed in pairs
    ]


def _sign_or_square(
    word: str, arguments: Sequence[_Term], bracketed: Callable[[str], str], squared: str
) -> _Term | None:
    if len(arguments) != 1 or word not in ("neg", "negative", "square"):
        return None
    inner = arguments[0].text if arguments[0].tightness == _ATOM else bracketed(arguments[0].text)
    return _Term(inner + squared, _POWER) if word == "square" else _Term(f"-{inner}", _SUM)


@functools.cache
def _taken_in_sympy() -> set[str]:
    """Return the names that SymPy 1.14 reads as objects of its own, such as `E` and `gamma`."""
    return {*read_text(Path(__file__).with_name("sympy_names.txt")).split(), *keyword.kwlist}


def _for_sympy(word: str, arguments: Sequence[_Term]) -> _Term:
    if term := _sign_or_square(word, arguments, "({})".format, " ** 2"):
        return term
    if operator := _operator_of(word, arguments):
        operands = _operands(operator, arguments, "({})".format)
        return _Term(f" {operator} ".join(operands), _TIGHTNESS[operator])
    if not arguments and (number := read_number(word)) is not None:
        return _Term(repr(+number), _SUM if word.startswith("-") else _ATOM)
    is_plain = re.fullmatch(r"[A-Za-z]\w*", word, re.ASCII) and word not in _taken_in_sympy()
    if not is_plain and word not in _SAME_IN_SYMPY.get(len(arguments), "").split():
        word = f"{'Function' if arguments else 'Symbol'}({word!r})"
    return _Term(f"{word}({', '.join(each.text for each in arguments)})" if arguments else word)


def often_protected(tree: gp.PrimitiveTree) -> list[str]:
    """Return the functions that get their usual meaning, though a set may protect them."""
    words = dict.fromkeys(word_of(node) for node in tree if node.arity)
    return [word for word in words if _OPERATORS.get(word.lower(), word) in _NOT_DEFINED_EVERYWHERE]


def as_text(tree: gp.PrimitiveTree) -> str:
    return _written(tree, _for_sympy) + "\n"


def _in_brackets(latex: str) -> str:
    """Only a fraction needs tall brackets, within which LaTeX cannot break a line."""
    return rf"\left({latex}\right)" if r"\frac{" in latex else f"({latex})"


def _leaf_in_latex(word: str) -> _Term:
    if (number := read_number(word)) is not None and not isinstance(number, bool):
        digits, _, power = repr(number).partition("e")
        text = rf"{digits} \times 10^{{{int(power)}}}" if power else digits
        return _Term(text, _SUM if text.startswith("-") else _PRODUCT if power else _ATOM)
    if letter := re.fullmatch(r"([A-Za-z])([0-9]*)", word):
        return _Term(f"{letter[1]}_{{{letter[2]}}}" if letter[2] else word)
    return _Term(rf"\textit{{{escaped(word)}}}")


def _for_latex(word: str, arguments: Sequence[_Term]) -> _Term:
    texts = [each.text for each in arguments]
    if not arguments:
        return _leaf_in_latex(word)
    if word == "sqrt" and len(texts) == 1:
        return _Term(rf"\sqrt{{{texts[0]}}}", _POWER)
    if term := _sign_or_square(word, arguments, _in_brackets, "^{2}"):
        return term
    if not (operator := _operator_of(word, arguments)):
        return _Term(rf"\textrm{{{escaped(word)}}}{_in_brackets(', '.join(texts))}")
    if operator == "/":
        return _Term(rf"\frac{{{texts[0]}}}{{{texts[1]}}}", _POWER)
    left, right = _operands(operator, arguments, _in_brackets)
    if operator == "**":
        return _Term(f"{left}^{{{texts[1]}}}", _POWER)
    sign = r"\cdot" if operator == "*" else operator
    return _Term(f"{left} {sign} {right}", _TIGHTNESS[operator])


def as_latex(tree: gp.PrimitiveTree) -> str:
    """Return a formula for `\\input`. It is inline, so that LaTeX can break it over lines."""
    return with_preamble(rf"$\displaystyle {_written(tree, _for_latex)}$" + "\n")
