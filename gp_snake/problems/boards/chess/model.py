"""Saving and loading a model: weights in `model.safetensors`, a description in `model.json`."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor, nn

from gp_snake.base.errors import InputError
from gp_snake.base.files import read_text, write_atomically
from gp_snake.problems.boards.chess.networks import DESIGNS

FORMAT = 1
WEIGHTS, DESCRIPTION = "model.safetensors", "model.json"
SHIPPED = Path(__file__).with_name("small")


class Model(NamedTuple):
    network: nn.Module
    description: dict[str, Any]


def storable_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}


def save_model(folder: Path, model: Model) -> None:
    """Write the weights and then the description, whose presence marks the model as finished."""
    write_atomically(
        folder / WEIGHTS, safetensors.torch.save(storable_tensors(model.network.state_dict()))
    )
    text = json.dumps({"format": FORMAT, **model.description}, indent=1)
    write_atomically(folder / DESCRIPTION, text + "\n")


def load_model(folder: Path | None = None) -> Model:
    folder = folder or SHIPPED
    folder = folder.parent if folder.name in (WEIGHTS, DESCRIPTION) else folder
    if not (folder / DESCRIPTION).is_file():
        raise InputError(f"{folder} has no {DESCRIPTION}. Is it a model, and has training ended?")
    text = read_text(folder / DESCRIPTION)
    try:
        description = json.loads(text)
        if (version := int(description["format"])) <= FORMAT:
            network = DESIGNS[description["network"]].network()
            network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS))
            return Model(network.eval(), description)
    except (ValueError, LookupError, TypeError, RuntimeError, OSError, SafetensorError):
        problem = f"{DESCRIPTION} or {WEIGHTS} cannot be read, or they do not belong together"
        raise InputError(f"The model {folder} is damaged: {problem}.") from None
    raise InputError(f"The model {folder} has a newer format ({version}). Upgrade gp-snake.")
