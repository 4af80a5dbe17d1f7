"""The entries of `train` and `tests`. Each entry's rules are merged over the config's `rules`."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from gp_snake.base.errors import InputError
from gp_snake.config.checking import checked
from gp_snake.config.layers import Draft, Setting
from gp_snake.config.options import Options
from gp_snake.config.schema import MAX_GAMES_PER_GENERATION, Config
from gp_snake.config.yamltext import KeyPath, plain_word

Settings = TypeVar("Settings", bound=Config)

KEYS_WITH_RULES = ("rules", "train", "tests")


def with_files_read(draft: Draft, model: type[Config]) -> Draft:
    """Return the draft with the content of any files that its rules name, such as Snake's maps."""

    def read(setting: Setting) -> Setting:
        if setting.path[0] not in KEYS_WITH_RULES:
            return setting
        last, folder = setting.path[-1], setting.file.parent if setting.file else Path()
        return setting._replace(value=model.with_files_read({last: setting.value}, folder)[last])

    return dataclasses.replace(draft, settings=tuple(map(read, draft.settings)))


def _faults_of_schedule(config: Config) -> list[str]:
    """Return the faults in the number of `train` entries and games that generations would play."""
    faults = []
    for generation in [0, *config.changes_of_entries]:
        count = len(config.entries_in_force(generation))
        games = count * config.population * (config.fitness.games or 1)
        # The trial checks a later generation, if only the real cases tell whether it is reached.
        may_be_unreached = generation and config.stop.games and not config.has_case_for_each_game
        if not count and not may_be_unreached:
            advice = "Extend an entry, or set generations"
            faults.append(f"no entry is in force in generation {generation:,}. {advice}")
        elif games > MAX_GAMES_PER_GENERATION:
            limit = f"the limit of {MAX_GAMES_PER_GENERATION:,}"
            faults.append(f"generation {generation:,} has {games:,} games, past {limit}")
    if config.last_generation < 0:
        faults.append("stop.games does not pay for all the entries of generation 0")
    return faults


def checked_with_entries(
    draft: Draft, model: type[Settings], offered: Mapping[str, Mapping[str, Options]]
) -> Settings:
    """Check a draft as `checked` does, and also check each entry of `train` and `tests`.

    An entry is checked by checking the whole config with the entry's rules merged in.

    Raises:
        InputError: The settings have faults. The message has a line for each.
    """
    config, faults = checked(draft, model, offered), list[str]()

    def rules_of(given: Any, title: str, *path: str | int) -> Any:
        inner: list[KeyPath] = [(), *((key,) for key in given)] if isinstance(given, dict) else [()]
        places = {("rules", *keys): draft.place_of((*path, *keys)) for keys in inner}
        changed = draft.without("train", "tests").with_settings(Setting("rules", given, places))
        try:
            return checked(changed, model, offered).rules
        except InputError as error:
            faults.extend(f"{line} (In {title}.)" for line in str(error).split("\n"))

    train = [
        entry.model_copy(
            update={"rules": rules_of(entry.rules, f"train entry {n + 1}", "train", n, "rules")}
        )
        for n, entry in enumerate(config.train)
    ]
    tests = {
        name: rules_of(rules, f"the test {name}", "tests", plain_word(name).replace("-", "_"))
        for name, rules in config.tests.items()
    }
    if train:
        place = draft.place_of(("train",))
        faults += [f"{place}: train: {fault}." for fault in _faults_of_schedule(config)]
    if faults:
        raise InputError("\n".join(faults))
    return config.model_copy(update={"train": train, "tests": tests})
