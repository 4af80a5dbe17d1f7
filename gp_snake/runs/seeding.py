"""Settling what a config leaves open until the run starts: its seed, and its seed programs."""

import dataclasses
import secrets

from gp_snake.base.errors import InputError, PluginNeeded, quoted
from gp_snake.base.paths import user_path
from gp_snake.config.spec import Spec
from gp_snake.gp.growth import seeded_places
from gp_snake.gp.language import Tree, depth_of
from gp_snake.gp.vocabulary import vocabulary_of
from gp_snake.runs.bind import Bound
from gp_snake.runs.program_sources import find_text, read_program, require_same_problem, text_of_run
from gp_snake.store.folder import ARCHIVE, POPULATION
from gp_snake.store.run import Run

# The programs are written into `config.yaml`, which has to stay within a config's limits.
MAX_SEEDS = 1_000
MAX_SEED_CHARACTERS = 500_000


def _trees_of_run(run: Run, bound: Bound, room: int) -> tuple[list[Tree], int]:
    """Return up to `room` of a run's programs, and how many of the first must all be kept.

    The champion and the archive must be kept. The last generation fills any room that is left.

    Raises:
        InputError: The run has not finished, is of another problem, or does not fit.
    """
    if not run.summary:
        raise InputError(f"Cannot seed from {run.folder}: it has not finished.")
    problem = bound.problem
    text = text_of_run(run)
    require_same_problem(text, bound)
    champion = read_program(text, bound)
    required = list(dict.fromkeys([str(champion), *run.programs_in(ARCHIVE)]))
    if len(required) > room:
        raise InputError(
            f"Cannot seed from {run.folder}: its champion and archive are {len(required):,} "
            f"programs, and generation 0 has room for {max(0, room):,}. Raise population or share, "
            f"or choose up to {MAX_SEEDS:,} of them as initialisation.programs."
        )
    texts = list(dict.fromkeys([*required, *run.programs_in(POPULATION)]))[1:room]
    return [champion, *(problem.parse(each, str(run.folder)) for each in texts)], len(required)


def _seed_programs(bound: Bound) -> list[str]:
    """Return the texts of the seed programs, after checking that the config allows each."""
    config, problem = bound.config, bound.problem
    options = config.initialisation.options
    trees = [read_program(find_text(given, bound), bound) for given in options["programs"]]
    required = len(trees)
    if "run" in options:
        room = min(MAX_SEEDS, seeded_places(options["share"], config.population)) - len(trees)
        of_run, count = _trees_of_run(Run(user_path(options["run"])), bound, room)
        trees, required = trees + of_run, required + count
    allowed = {node.name for node in vocabulary_of(problem.primitive_set).by_key.values()}
    encoding = problem.encoding
    sizes: list[tuple[str, int]] = []
    characters = 0
    for index, tree in enumerate(trees):
        characters += len(text := str(tree))
        if index == MAX_SEEDS or characters > MAX_SEED_CHARACTERS:
            if index < required:
                limits = f"{MAX_SEEDS:,} programs or {MAX_SEED_CHARACTERS:,} characters"
                raise InputError(f"The seed programs pass the limit of {limits}.")
            break
        refusal = f"Cannot seed with {quoted(text)}:"
        if foreign := [node.name for node in tree if node.name not in allowed]:
            raise InputError(f"{refusal} {foreign[0]!r} is not among this config's functions.")
        genes = encoding.genes([tree])
        if str(encoding.programs(genes)[0]) != text:
            raise InputError(f"{refusal} it does not {encoding.demand}.")
        if config.max_depth is not None and (depth := depth_of(genes[0])) > config.max_depth:
            raise InputError(f"{refusal} it has depth {depth}, more than max_depth.")
        sizes.append((text, len(genes[0])))
    text, size = max(sizes, key=lambda sized: sized[1], default=("", 0))
    if size > config.max_size:
        raise InputError(
            f"Cannot seed with {quoted(text)}: it has {size} nodes{encoding.counting}, more than "
            f"max_size. A max_size of {size} would hold all the seed programs."
        )
    return [text for text, _ in sizes]


def with_seed_programs(bound: Bound) -> Spec:
    """Return the spec with the text of each seed program or opponent in place of its file."""
    config = bound.config.with_programs_read(
        lambda given: str(read_program(find_text(given, bound), bound))
    )
    spec = dataclasses.replace(bound.spec, config=config)
    if not (section := config.initialisation).is_built_in("seeded"):
        return spec
    try:
        options = {"programs": _seed_programs(bound), "share": section.options["share"]}
    except PluginNeeded as error:
        advice = f"If you trust that code, add {' and '.join(error.files)} to the config's plugins."
        raise InputError(f"Cannot seed: {error.need} {advice}") from None
    return spec.with_settings(initialisation=section.model_copy(update={"options": options}))


def with_seed(spec: Spec) -> Spec:
    """Return the spec with a seed drawn, if it has none."""
    return spec.with_settings(seed=secrets.randbelow(10**9)) if spec.config.seed is None else spec
