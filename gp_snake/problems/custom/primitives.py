"""Checks a user's primitive set, and makes it work with `deap.gp.compile`."""

import keyword
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from deap import gp

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.gp import sexpr
from gp_snake.gp.constants import constant, is_kind_of_constant, read_number
from gp_snake.gp.growth import Grower
from gp_snake.gp.language import Node, word_of
from gp_snake.gp.vocabulary import Vocabulary, all_entries, forget_vocabulary, vocabulary_of
from gp_snake.parts.part import Part

_NO_LIMIT = 10**9


def is_python_name(word: str) -> bool:
    return word.isidentifier() and not keyword.iskeyword(word)


def _make_compilable(primitives: gp.PrimitiveSetTyped) -> None:
    """Give an alias to each node whose name, such as `if-then`, is not a Python name.

    `deap.gp.compile` evaluates a tree's text as Python. For the same reason, terminals that are
    NumPy numbers become Python numbers.
    """
    numbers = {word: number for number, word in enumerate(primitives.mapping)}
    for node in all_entries(primitives):
        if is_kind_of_constant(node):
            continue
        if isinstance(getattr(node, "value", None), np.generic):
            node.value = node.value.item()
        word = word_of(node)
        is_named = isinstance(node, gp.Primitive) or node.conv_fct is str
        if is_named and primitives.context.get(word) is not None and not is_python_name(word):
            primitives.context[alias := f"node_{numbers.get(word)}"] = primitives.context[word]
            if isinstance(node, gp.Primitive):
                node.seq = gp.Primitive(alias, node.args, node.ret).seq
            else:
                node.conv_fct = lambda value, alias=alias: alias
    forget_vocabulary(primitives)


def _fault_in_names(primitives: gp.PrimitiveSetTyped) -> str | None:
    """Return why some tree could not be written as text and read back unchanged, or None."""
    meanings: dict[str, set[Any]] = defaultdict(set)
    has_constants = any(map(is_kind_of_constant, primitives.mapping.values()))
    for node in all_entries(primitives):
        word = node.name if is_kind_of_constant(node) else word_of(node)
        if not sexpr.is_one_word(word):
            return (
                f"the name {quoted(word)} cannot stand in an S-expression. Give it a `name` "
                "without spaces, brackets or semicolons."
            )
        if isinstance(node, gp.Primitive) and word not in primitives.context:
            return (
                f"{quoted(word)} is an automatically defined function (ADF), which needs a tree "
                "of its own, and a program here is one tree. Remove it."
            )
        if is_kind_of_constant(node):
            meanings[word].add(node)
        elif not node.arity:
            meanings[word].add((node.name, getattr(node, "conv_fct", None) is repr))
            if has_constants and word in primitives.arguments and read_number(word) is not None:
                meanings[word].add("a constant")
        if len(meanings[word]) > 1:
            return f"two different leaves are both written {quoted(word)}. Rename one of them."
    return None


def checked_vocabulary(primitives: Any, part: Part) -> Vocabulary:
    """Return the vocabulary of a user's primitive set, after making the set compilable.

    Raises:
        InputError: A run could not make, store or read every tree of the set.
    """
    if not isinstance(primitives, gp.PrimitiveSetTyped):
        raise part.fault("set self.primitives to a deap.gp.PrimitiveSet or PrimitiveSetTyped.")
    _make_compilable(primitives)
    if fault := _fault_in_names(primitives):
        raise part.fault(fault)
    for kind in filter(is_kind_of_constant, primitives.mapping.values()):
        part.with_errors_explained(lambda kind: constant(kind, kind.func()))(kind)
    try:
        Grower(primitives, defaultdict(lambda: 1.0), _NO_LIMIT)
    except InputError as error:
        raise part.fault(str(error)) from None
    return vocabulary_of(primitives)


def _node_named(word: str, vocabulary: Vocabulary) -> Node:
    """Return the node that a key of `node_weights` names.

    A key may have lost its capitals, as it does with `--set`. So without an exact match, the one
    node whose name differs only in case, or in `-` and `_`, is taken.
    """
    words = {n.name if is_kind_of_constant(n) else word_of(n): n for n in vocabulary.nodes}
    matches = [
        own for own in words if own.lower().replace("-", "_") == word.lower().replace("-", "_")
    ]
    if word not in words and len(matches) != 1:
        hint = suggestion(word, words)
        raise InputError(f"node_weights: the problem has no node {quoted(word)}. {hint}")
    return words[word if word in words else matches[0]]


def weights_by_name(
    given: Mapping[str, float], primitives: gp.PrimitiveSetTyped
) -> Mapping[str, float]:
    """Return the config's `node_weights`, keyed by each node's `name` in DEAP.

    A renamed input keeps its original `name` in DEAP, such as `ARG0`.

    Raises:
        InputError: A key names no node of the set, or the weights leave some type without a way to
            end a tree.
    """
    vocabulary, weights = vocabulary_of(primitives), defaultdict[str, float](lambda: 1.0)
    before = Grower(primitives, weights, _NO_LIMIT).smallest
    weights.update((_node_named(word, vocabulary).name, odds) for word, odds in given.items())
    try:
        after = Grower(primitives, weights, _NO_LIMIT).smallest
    except InputError:
        after = {}
    if lost := [
        kind
        for kind in (primitives.ret, *primitives.terminals)
        if kind in before and kind not in after
    ]:
        raise InputError(
            f"node_weights: a tree could not end in type {lost[0].__name__}. Give one of its "
            "terminals a weight above 0."
        )
    return weights
