"""Warnings about settings that are allowed, but are probably not what the user meant."""

import contextlib
import functools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gp_snake.config.idle import idle_settings
from gp_snake.config.layers import Draft, Setting
from gp_snake.config.problems import PROBLEMS
from gp_snake.config.spec import Spec, offered_options
from gp_snake.gp.scores import measure_key
from gp_snake.parts.collection import Parts

_KEYS_OF_SEARCH = (
    *("selection", "crossover", "mutation", "initialisation"),
    *("distinct", "islands", "elitism", "fitness.games"),
)

log = logging.getLogger(__name__)


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        log.warning("Warning: %s.", warning)


@contextlib.contextmanager
def each_warning_once() -> Iterator[None]:
    """Drop repeated warnings inside this context, such as one for each of a study's benchmarks."""
    counts = Counter[str]()

    def is_new(record: logging.LogRecord) -> bool:
        counts[record.getMessage()] += 1
        return counts[record.getMessage()] == 1

    log.addFilter(is_new)
    try:
        yield
    finally:
        log.removeFilter(is_new)


def _set_by_user(spec: Spec, parts: Parts, draft: Draft, keys: Iterable[str]) -> Iterator[str]:
    """Yield each dotted path of attributes that the user has given another value than the default.

    What a shipped config has set is skipped, since the user did not ask for it.
    """
    config, offered = spec.config, offered_options(spec.parts, parts.options)
    needed = {key: spec.settings[key] for key in ("problem", "rules")}
    usual = type(config).model_validate(needed, context=offered)
    for key in keys:
        path = tuple(key.split("."))
        value, default = (functools.reduce(getattr, path, each) for each in (config, usual))
        written = config.written_path(path)
        is_users_own = any(draft.given(written[0])) and not draft.is_shipped(written, type(config))
        if value != default and is_users_own:
            yield key


def keys_for_algorithm(
    spec: Spec, parts: Parts, draft: Draft, varied: Sequence[Setting] = ()
) -> dict[str, str]:
    """Return the place of each key of the search that the user has set for this very algorithm.

    Rival algorithms share a base config, so a key that the algorithm inherits is skipped. So is a
    key that a study gives to all its variants, if this variant has an algorithm of its own.
    """
    places, chosen = {}, [*draft.given("algorithm")]
    for key in _set_by_user(spec, parts, draft, _KEYS_OF_SEARCH) if chosen else ():
        *_, given = draft.given(key.partition(".")[0])
        is_shared = chosen[-1] in varied and given not in varied
        if not is_shared and not draft.inherits(given, chosen[-1]):
            places[key] = draft.place_of((key,))
    return places


def _ineffective_settings(
    spec: Spec, parts: Parts, draft: Draft, varied: Sequence[Setting]
) -> Iterator[str]:
    config = spec.config
    ignored = list(config.algorithm.ignores)
    if config.algorithm.chooses_games and not config.fitness.is_plugin:
        ignored.append("fitness.games")
    reasons = {
        key: f"has no effect with the algorithm {config.algorithm.name!r}"
        for key in keys_for_algorithm(spec, parts, draft, varied)
        if key in ignored
    }
    of_problem = config.ineffective_settings(spec.names_of("sensor"))
    for key, reason in (*idle_settings(config), *of_problem):
        reasons.setdefault(key, reason)
    for key in _set_by_user(spec, parts, draft, reasons):
        written = config.written_path(tuple(key.split(".")))
        yield f"{draft.place_of(written)}: {'.'.join(written)} {reasons[key]}"


def shadowing_warnings(spec: Spec, parts: Parts) -> Iterator[str]:
    """Yield a warning for each user's part that has the name of a built-in one."""
    config = spec.config
    built_in: dict[str, Any] = {each.kind: each.built_in for each in config.operator_sections()}
    built_in |= {"sensor": config.sensors, "problem": PROBLEMS, "measure": config.optional_measures}
    for part in parts:
        if part.name in built_in[part.kind]:
            yield f"{part.place()} shadows the built-in {part.kind} {part.name!r}"


def unused_plugins(experiments: Iterable[tuple[Spec, Parts]]) -> Iterator[str]:
    """Yield a warning for each plug-in or passed function that none of the specs uses."""
    loaded: dict[str, None] = {}
    used: set[str] = set()
    for spec, parts in experiments:
        loaded |= dict.fromkeys(part.origin for part in parts)
        used |= {part.origin for part in parts.as_recorded(spec.used_parts)}
    return (
        f"{each} is loaded, but no setting names any of it" for each in loaded if each not in used
    )


def _unread_copies(spec: Spec, parts: Parts) -> Iterator[str]:
    """Yield a warning if the plug-ins read a listed file from the current folder, not its copy."""
    plugins = [part.file for part in parts.as_recorded(spec.used_parts) if part.file]
    data = [file.name for file in parts.files if not file.is_module]
    if data and plugins and not any(plugin.can_find_itself for plugin in plugins):
        yield (
            f"the run's copy of {data[0]} is not the one that is read, so a change to that "
            f"file changes the run. Open it as Path(__file__).parent / {data[0]!r}"
        )


def config_warnings(
    spec: Spec, parts: Parts, draft: Draft, varied: Sequence[Setting] = ()
) -> Iterator[str]:
    """Yield all the warnings on one spec that need none of its parts to be run.

    In a study, `varied` has those of the draft's settings that are the variant's own.
    """
    yield from _ineffective_settings(spec, parts, draft, varied)
    yield from shadowing_warnings(spec, parts)
    yield from _unread_copies(spec, parts)
    config = spec.config
    if config.algorithm.chooses_games and draft.last_value("resample") is not None:
        yield f"{draft.place_of(('resample',))}: resample has no effect beside a method games"
    if config.goal and (front := config.algorithm.objectives):
        for name, sign in zip(front.names, front.signs, strict=True):
            if measure_key(name) == config.measure and sign == config.sign:
                yield f"the objective {name} goes against the problem's goal, {config.goal!r}"
