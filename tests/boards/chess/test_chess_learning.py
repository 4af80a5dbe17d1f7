import json
import shutil
from itertools import islice
from pathlib import Path

import chess
import pytest
import torch
from support import cli, snapshot

from gp_snake.base.errors import InputError
from gp_snake.problems.boards.chess import dataset, model, networks, training
from gp_snake.problems.boards.chess.positions import position_of
from gp_snake.problems.boards.games import new_game
from gp_snake.problems.boards.matches import play_opening
from gp_snake.problems.boards.players import new_player

pytestmark = pytest.mark.full


@pytest.fixture
def games():
    """Four random moves, then always the first legal one: a habit that can be learned."""
    lines = []
    for key in range(150):
        play_opening(game := new_game("chess"), 4, key)
        while len(game.moves) < 20 and not game.outcome:
            game.play(game.legal_moves()[0])
        lines.append(" ".join(game.moves) + " *\n")
    Path("games.pgn").write_text("".join(lines))
    return Path("games.pgn")


def test_the_published_networks_have_the_published_size_and_multiply():
    network = networks.Published().eval()
    for half in (network.start, network.end):
        assert sum(each.numel() for each in half.parameters()) == 2_836_131
        assert sum(b.numel() for name, b in half.named_buffers() if "running" in name) == 2_882
    batch = networks.Batch.of(position_of(chess.Board()))
    start, end = (half(batch.planes[:, :12])[0].exp() for half in (network.start, network.end))
    product = batch.spread(network(batch).move)[0, chess.E2, chess.E4].exp()
    assert torch.isclose(product, start[chess.E2] * end[chess.E4])


def test_training_learns_is_measured_and_plays(games):
    done = cli("chess", "train", games, "--out", "m", "--epochs", 4, "--jobs", 1)
    assert done.returncode == 0, done.stderr
    names = {path.name for path in Path("m").iterdir()} - {".lock", "recipe.json"}
    assert names == {"model.json", "model.safetensors", "training.csv", "training.png"}
    found = json.loads(
        cli("chess", "accuracy", games, "--model", "m", "--held-out", "--json").stdout
    )
    stored = model.load_model(Path("m")).description
    assert found["positions"] == stored["positions"]["test"]
    assert found["top1"] == stored["test"]["top1"] > 0.4
    assert "add --held-out" in cli("chess", "accuracy", games, "--model", "m").stderr
    assert (
        "White plays"
        in cli("board", "play", "chess", "network:model=m", "--second", input="").stdout
    )
    before, other = snapshot("m"), cli("chess", "train", games, "--out", "m", "--seed", 2)
    assert "other epochs and seed" in other.stderr
    assert snapshot("m") == before


@pytest.mark.parametrize(("network", "epochs"), [("small", 0.5), ("published", 0.03)])
def test_an_interrupted_training_ends_like_an_unbroken_one(games, network, epochs, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    recipe, state = (
        training.Recipe(network, epochs, 3, dataset.Filter(), [games]),
        torch.get_rng_state(),
    )

    def train(folder, steps=None):
        with training.claim_folder(folder, recipe):
            work = training.Training(folder, recipe, training.prepare(folder, recipe, 1, int))
            return len(list(islice(work.run(), steps))), work

    steps, whole = train(Path("whole"))
    train(Path("broken"), 1)
    rest, resumed = train(Path("broken"))
    assert 0 < rest == steps - 1
    assert resumed.points == whole.points
    pairs = zip(*(work.network.parameters() for work in (whole, resumed)), strict=True)
    assert all(torch.equal(*pair) for pair in pairs)
    assert torch.equal(state, torch.get_rng_state())


def test_bad_games_leave_the_folder_free(games):
    done = cli("chess", "train", games, "--out", "m", "--min-rating", 1500)
    assert (done.returncode, "150 for no rating" in done.stderr) == (2, True)
    assert not Path("m").exists()


def test_the_shipped_model_is_small_and_gives_the_odds_that_it_was_released_with():
    """It is also the sample of format 1: if it is ever replaced, move it to the samples."""
    assert (model.SHIPPED / model.WEIGHTS).stat().st_size < 3_000_000
    board = chess.Board()
    for move in ["e4", "e5", "Nf3"]:
        board.push_san(move)
    odds = new_player("network", new_game("chess")).log_odds(board)
    assert odds["b8c6"] == pytest.approx(-0.4586, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("model.json", '{"format": 2}', "newer format"), ("model.safetensors", "cut", "damaged")],
)
def test_a_newer_or_damaged_model_is_named(name, content, message):
    shutil.copytree(model.SHIPPED, "m")
    Path("m", name).write_text(content)
    with pytest.raises(InputError, match=message):
        model.load_model(Path("m"))
