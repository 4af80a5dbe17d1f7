"""An instance of a user's problem class, with its primitives and every score checked."""

import keyword
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from deap import gp

from gp_snake.errors import InputError, quoted
from gp_snake.gp import sexpr
from gp_snake.gp.constants import constant, is_constant, is_kind_of_constant
from gp_snake.gp.language import Tree, to_exact_text, word_of
from gp_snake.gp.problem import Games
from gp_snake.gp.scores import Floats, is_finite_number
from gp_snake.parallel.workers import ThreadCache
from gp_snake.plugins.columns import TAKEN_BY_MEASURES, fault_in_names
from gp_snake.plugins.parts import Part
from gp_snake.plugins.randomness import global_generators_seeded

_instances: "ThreadCache[dict[str, Instance]]" = ThreadCache(size=2)  # by run, and then by rules


class Cases(NamedTuple):
    """One tree's scores."""

    scores: Floats
    are_random: bool  # whether anything was drawn from `rng` for them
    measures: dict[str, float]


def copy_for_user(tree: Tree) -> gp.PrimitiveTree:
    """It prints as DEAP does, which `deap.gp.compile` needs. Its constants are its own."""
    return gp.PrimitiveTree(constant(type(n), n.value) if is_constant(n) else n for n in tree)


def _form(node: Any) -> str | int | None:
    return "constant" if is_kind_of_constant(node) else node and node.arity


def _consumed(returned: Any) -> Any:
    """A generator runs the user's code only when it is read."""
    if isinstance(returned, Mapping):
        return {name: _consumed(value) for name, value in returned.items()}
    return list(returned) if isinstance(returned, Iterator) else returned


def _make_compilable(primitives: gp.PrimitiveSetTyped) -> None:
    """`deap.gp.compile` reads a tree as Python, so a name such as `if-then` gets a second one."""
    for number, (word, node) in enumerate(primitives.mapping.items()):
        if isinstance(getattr(node, "value", None), np.generic):
            node.value = node.value.item()
        if primitives.context.get(word) is None or word in ("True", "False"):
            continue
        is_named = isinstance(node, gp.Primitive) or node.conv_fct is str
        if is_named and (not word.isidentifier() or keyword.iskeyword(word)):
            primitives.context[alias := f"node_{number}"] = primitives.context[word]
            if isinstance(node, gp.Primitive):
                node.seq = gp.Primitive(alias, node.args, node.ret).seq
            else:
                node.conv_fct = lambda value, alias=alias: alias


class Instance:
    def __init__(self, part: Part, rules: Mapping[str, Any], token: str) -> None:
        """`token` is the same for all the instances of one run."""
        self.part, self.rules, self.token = part, rules, token
        with global_generators_seeded(0), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Ephemeral .* cannot be pickled")  # we send text
            made = part.with_options(rules)()
            self.primitives = part.guarded(getattr)(made, "primitives", None)
            self._check_primitives()
        _make_compilable(self.primitives)
        self._score = made.score

    def _check_primitives(self) -> None:
        primitives, fault = self.primitives, self.part.fault
        if not isinstance(primitives, gp.PrimitiveSetTyped):
            raise fault("set self.primitives to a deap.gp.PrimitiveSet or PrimitiveSetTyped.")
        functions = [n for n in primitives.mapping.values() if isinstance(n, gp.Primitive)]
        for kind in [primitives.ret, *(kind for f in functions for kind in (f.ret, *f.args))]:
            if not primitives.terminals.get(kind):
                raise fault(f"a tree could not end in type {kind.__name__}. Add a terminal of it.")
        for word, node in primitives.mapping.items():
            if is_kind_of_constant(node):
                self.part.guarded(lambda kind: constant(kind, kind.func()))(node)
            elif word_of(node) != word:
                raise fault(f"the node {quoted(word)} is written {quoted(word_of(node))}.")
            if not sexpr.is_one_word(word):
                raise fault(
                    f"the name {quoted(word)} cannot stand in an S-expression. Give it a `name` "
                    "without spaces, brackets or semicolons."
                )

    def require_primitives(self, wanted: gp.PrimitiveSetTyped) -> None:
        """Refuse rules under which the run's programs could not be read."""
        for word, node in wanted.mapping.items():
            if _form(self.primitives.mapping.get(word)) != _form(node):
                raise self.part.fault(
                    f"with the rules {dict(self.rules)}, it lacks the primitive {quoted(word)}. "
                    "Every entry of train and tests must have all the primitives of the run."
                )

    def adopted(self, tree: Tree) -> Tree:
        """A tree of another instance's nodes, made of this one's."""
        own = self.primitives.mapping
        return Tree(constant(own[n.name], n.value) if is_constant(n) else own[n.name] for n in tree)

    def parse(self, text: str, source: str = "The program") -> Tree:
        return sexpr.read(text, self.primitives, source, keeps_case=True)

    def cases(self, tree: Tree, games: Games) -> Cases:
        bits = np.random.PCG64(seeds := np.random.SeedSequence(games.key))
        unused = bits.state
        try:
            returned = self._score(copy_for_user(tree), np.random.Generator(bits), games.number)
            returned = _consumed(returned)
        except (Exception, SystemExit) as error:
            raise self.part.crash(error, f"It was scoring {quoted(tree, 200)}. ") from error
        scores, measures = np.empty(0), {}
        if isinstance(returned, Mapping):
            measures, returned = self._measures(tree, returned), returned["cases"]
        try:
            if np.asarray(returned).dtype.kind not in "SUc":
                scores = np.array(returned, np.float64, ndmin=1) + 0.0  # which makes -0.0 into 0.0
        except (TypeError, ValueError, OverflowError):
            pass
        if returned is None or scores.ndim != 1 or not len(scores):
            raise self._fault(tree, quoted(repr(returned)), "a list with a number for each case")
        if not (are_valid := np.isfinite(scores) & (scores >= 0)).all():
            wanted = "finite numbers that are not negative, such as 1 / (1 + error)"
            raise self._fault(tree, f"the score {scores[~are_valid][0]:g}", wanted)
        return Cases(scores, bits.state != unused or seeds.n_children_spawned > 0, measures)

    def _measures(self, tree: Tree, returned: Mapping[Any, Any]) -> dict[str, float]:
        if "cases" not in returned:
            wanted = 'the scores under that key, as in {"cases": [...], "distance": 3.5}'
            raise self._fault(tree, "a mapping without 'cases'", wanted)
        given = {name: value for name, value in returned.items() if name != "cases"}
        if fault := fault_in_names(tuple(given), (*TAKEN_BY_MEASURES, "score")):
            raise self.part.fault(f"it gave a measure, and {fault}", "score")
        for name, value in given.items():
            if not is_finite_number(value):
                found = f"{quoted(repr(value))} as the measure {name}"
                raise self._fault(tree, found, "one finite number for each measure")
        return {name.lower(): float(value) for name, value in given.items()}

    def _fault(self, tree: Tree, found: str, wanted: str) -> InputError:
        return self.part.fault(f"it gave {found} for {quoted(tree)}. Return {wanted}.", "score")


class Batch(NamedTuple):
    """Trees to score, here or on a worker."""

    instance: Instance
    trees: Sequence[Tree]
    games: Games

    def __reduce__(self) -> tuple[Any, ...]:
        """Trees travel as text, since a user's nodes need not survive a pickle."""
        texts = list(map(to_exact_text, self.trees))
        own = self.instance
        return _SentBatch, (own.part, own.rules, own.token, texts, self.games)

    def scored(self) -> list[Cases]:
        return [self.instance.cases(tree, self.games) for tree in self.trees]


class _SentBatch(NamedTuple):
    part: Part
    rules: Mapping[str, Any]
    token: str
    texts: list[str]
    games: Games

    def scored(self) -> list[Cases]:
        # Each of a worker's threads has its own instance, as `score` may use it for scratch.
        of_run = _instances.get(self.token, dict)
        if (key := repr(self.rules)) not in of_run:
            of_run[key] = Instance(self.part, self.rules, self.token)
        instance = of_run[key]
        return [instance.cases(instance.parse(text), self.games) for text in self.texts]
