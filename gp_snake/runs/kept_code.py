"""Writing the copies of a run's plug-ins, and `plugins.json`, which also records their changes."""

from collections.abc import Sequence
from pathlib import Path

from gp_snake.base.files import write_atomically
from gp_snake.config.checking import to_yaml
from gp_snake.parts.collection import Plugins
from gp_snake.parts.loading import COPIES
from gp_snake.parts.part import Part
from gp_snake.parts.record import parts_to_json
from gp_snake.runs.experiment import Experiment
from gp_snake.store import folder as layout
from gp_snake.store.run import replaced_code


def _write_record(folder: Path, plugins: Plugins, **more: object) -> None:
    layout.write_json(folder / layout.PLUGINS, {"parts": parts_to_json(plugins), **more})


def _keep_copies(folder: Path, plugins: Plugins) -> None:
    copies = {part.kept_at: part.file.data for part in plugins if part.kept_at and part.file}
    copies |= {f"{COPIES}/{f.name}": f.data for f in plugins.files if f.data is not None}
    for copy, data in copies.items():
        layout.make_folder((folder / copy).parent)
        write_atomically(folder / copy, data)


def keep_plugins(folder: Path, plugins: Plugins) -> None:
    """Write a new run's `plugins.json`, and then the copies of its plug-ins.

    `plugins.json` comes first, because `is_unused` takes it as proof that the copies are ours.
    """
    (folder / layout.PLUGINS).unlink(missing_ok=True)  # an interrupted start may have left one
    if plugins:
        _write_record(folder, plugins)
        _keep_copies(folder, plugins)


def record_change(
    folder: Path, replaced: Sequence[Part], experiment: Experiment, generation: int
) -> None:
    """Record that the `replaced` parts were changed at `generation`.

    Earlier copies and descriptions are kept, so the folder shows which code ran when.
    """
    earlier = replaced_code(folder) + [
        entry | {"until_generation": generation}
        for entry in parts_to_json(replaced)
        if entry["sha256"]
    ]
    _keep_copies(folder, experiment.plugins)
    _write_record(folder, experiment.plugins, earlier=earlier)
    write_atomically(folder / layout.CONFIG, to_yaml(experiment.config, repeats=not earlier))
