"""Training a network in a folder, such that the same command continues after an interruption."""

import contextlib
import dataclasses
import json
import math
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from gp_snake.base.errors import InputError
from gp_snake.base.files import write_atomically
from gp_snake.gp.streams import stream_key
from gp_snake.problems.boards.chess import accuracy, dataset, model
from gp_snake.problems.boards.chess.dataset import (
    PARTS,
    TEST,
    TRAINING,
    VALIDATION,
    Filter,
    PositionFile,
)
from gp_snake.problems.boards.chess.networks import DESIGNS, Batch
from gp_snake.problems.boards.chess.positions import NOWHERE, POSITION
from gp_snake.store import folder as folders
from gp_snake.version import __version__

RECIPE, CENSUS, CHECKPOINT = "recipe.json", "census.json", "checkpoint.safetensors"
CURVES, PLOT = "training.csv", "training.png"
CHECKPOINT_SECONDS = 20.0
_CURVE_POINTS = 20  # the number of points on the training curves
_WARM_UP, _WEIGHT_DECAY = 0.02, 0.05
# One training position in this many has its last moves hidden, since a game from a FEN has none.
_WITHOUT_HISTORY = 32

Point = dict[str, float]


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The settings of a training, which must be the same for the training to be continued."""

    network: str
    epochs: float
    seed: int
    keep: Filter
    paths: Sequence[Path]

    def as_dict(self) -> dict[str, Any]:
        settings = {"network": self.network, "epochs": self.epochs, "seed": self.seed}
        files = [dataset.identity(path) for path in self.paths]
        return {**settings, **dataclasses.asdict(self.keep), "files": files}


@contextlib.contextmanager
def claim_folder(folder: Path, recipe: Recipe) -> Iterator[None]:
    """Lock `folder`, which must be new or have been started with the same recipe."""
    wanted = recipe.as_dict()
    if not folders.is_unused(folder) and not (folder / RECIPE).is_file():
        raise InputError(f"{folder} already exists and is never overwritten. Choose another.")
    folders.make_folder(folder)
    with folders.locked(folder):
        if not (folder / RECIPE).is_file():
            folders.write_json(folder / RECIPE, wanted)
        begun = folders.read_json(folder / RECIPE)
        if changed := [key for key, value in wanted.items() if begun.get(key) != value]:
            raise InputError(
                f"{folder} was begun with other {' and '.join(changed)}: see its {RECIPE}. "
                "Give the same settings to continue, or choose another folder."
            )
        yield


def _positions_path(folder: Path, part: str) -> Path:
    return folder / f"{part}.positions"


def release_if_unstarted(folder: Path) -> None:
    """Remove our files if conversion did not finish, so a corrected command can use the folder."""
    if not (folder / CENSUS).exists():
        for name in (RECIPE, folders.LOCK, *(_positions_path(folder, part).name for part in PARTS)):
            (folder / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            folder.rmdir()


def prepare(
    folder: Path, recipe: Recipe, jobs: int | None, on_bytes: Callable[[int], None]
) -> dataset.Census:
    """Convert the games to position files, unless a saved census shows that this has been done."""
    with contextlib.suppress(OSError, InputError, KeyError):
        saved = folders.read_json(folder / CENSUS)
        census = dataset.Census()
        for name, counts in vars(census).items():
            counts.update(saved[name])
        sizes = (_positions_path(folder, part).stat().st_size for part in PARTS)
        if sum(sizes) == census.positions.total() * POSITION.itemsize:
            return census
    with contextlib.ExitStack() as stack:
        outputs = {
            part: stack.enter_context(_positions_path(folder, part).open("wb")) for part in PARTS
        }
        census = dataset.convert(recipe.paths, recipe.keep, outputs, jobs, on_bytes)
    if not census.games[TRAINING]:
        raise InputError("All the games were held out, so none is left to train on. Give more.")
    folders.write_json(folder / CENSUS, vars(census))
    return census


def _device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class Training:
    def __init__(self, folder: Path, recipe: Recipe, census: dataset.Census) -> None:
        self.folder, self.recipe, self.census, self.device = folder, recipe, census, _device()
        self._design = DESIGNS[recipe.network]
        self._batch_size = min(self._design.batch_size, census.positions[TRAINING])
        self.steps = math.ceil(recipe.epochs * census.positions[TRAINING] / self._batch_size)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(stream_key(recipe.seed, "weights"))
            self.network = self._design.network().to(self.device)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), betas=(0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True
        )
        self.step, self.points = 0, list[Point]()
        self._losses = [0.0, 0]  # the sum and count of the losses since the last curve point
        if (folder / CHECKPOINT).exists():
            self._restore()

    def _save(self) -> None:
        tensors = dict(self.network.state_dict())
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        progress = {"progress": json.dumps([self.step, self.points, self._losses])}
        content = safetensors.torch.save(model.storable_tensors(tensors), progress)
        write_atomically(self.folder / CHECKPOINT, content)

    def _restore(self) -> None:
        path, state = self.folder / CHECKPOINT, self._optimiser.state_dict()
        try:
            with safe_open(path, "pt") as file:
                self.step, self.points, self._losses = json.loads(file.metadata()["progress"])
            tensors = safetensors.torch.load(path.read_bytes())
            for key in [key for key in tensors if key.startswith("optimiser/")]:
                _, index, name = key.split("/")
                state["state"].setdefault(int(index), {})[name] = tensors.pop(key)
            self.network.load_state_dict(tensors)
            self._optimiser.load_state_dict(state)
        except (SafetensorError, ValueError, LookupError, TypeError, RuntimeError):
            raise folders.damaged(path, "cannot be read") from None

    def _train_step(self, file: PositionFile) -> None:
        places = range(self.step * self._batch_size, (self.step + 1) * self._batch_size)
        positions = file.shuffled(stream_key(self.recipe.seed, "order"), places).copy()
        positions["history"][1::_WITHOUT_HISTORY] = NOWHERE
        share = (self.step + 0.5) / self.steps
        rate = self._design.learning_rate * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        self._optimiser.param_groups[0]["lr"] = rate
        loss = self.network.train()(Batch.of(positions, self.device)).loss.mean()
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self.step += 1
        self._losses = [self._losses[0] + loss.item(), self._losses[1] + 1]

    def _measure(self, part: str, limit: int) -> accuracy.Accuracy | None:
        with _positions_path(self.folder, part).open("rb") as stream:
            file, size = PositionFile(stream), accuracy.BATCH_SIZE
            places = range(min(limit, file.count))
            batches = (file.shuffled(0, places[n : n + size]) for n in places[::size])
            return accuracy.measure(self.network, batches) if places else None

    @property
    def _sample_size(self) -> int:
        """The validation positions per curve point: few enough to cost little beside training."""
        return max(500, min(20_000, self.steps * self._batch_size // 200))

    def _record_point(self) -> Point:
        point = {
            "positions": self.step * self._batch_size,
            "loss": self._losses[0] / self._losses[1],
        }
        if found := self._measure(VALIDATION, self._sample_size):
            point |= {f"validation_{k}": getattr(found, k) for k in ("loss", "top1", "from_square")}
        self.points.append(point)
        self._losses = [0.0, 0]
        return point

    def run(self) -> Iterator[Point | None]:
        """Train to the end. After each step, yield the new point of the curves, or None."""
        saved = time.monotonic()
        with _positions_path(self.folder, TRAINING).open("rb", buffering=0) as stream:
            file = PositionFile(stream)
            while self.step < self.steps:
                before = self.step * _CURVE_POINTS // self.steps
                self._train_step(file)
                point = (
                    self._record_point()
                    if self.step * _CURVE_POINTS // self.steps > before
                    else None
                )
                if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    self._save()
                    saved = time.monotonic()
                yield point

    def finish(self) -> dict[str, Any]:
        """Score the test games once, save the model, and clear away the large working files."""
        test = self._measure(TEST, 10 * self._sample_size)
        description = {
            **self.recipe.as_dict(),
            "file_names": [path.name for path in self.recipe.paths],
            **vars(self.census),
            "test": test and test._asdict(),
            "versions": {"gp-snake": __version__, "torch": str(torch.__version__)},
        }
        model.save_model(self.folder, model.Model(self.network, description))
        for name in (
            CHECKPOINT,
            CENSUS,
            *(_positions_path(self.folder, part).name for part in PARTS),
        ):
            (self.folder / name).unlink(missing_ok=True)
        return description
