"""The words for gomoku's programs and results."""

from collections.abc import Mapping
from pathlib import Path

from gp_snake.base.words import Rows, as_shares, with_interval
from gp_snake.gp.language import Tree
from gp_snake.problems.boards.gomoku import language
from gp_snake.problems.boards.gomoku.config import MINIMAX
from gp_snake.store.wording import Result, Wording


class GomokuWording(Wording):
    result_names = ("win_rate",)

    def parse(self, text: str, source: str = "The program") -> Tree:
        return language.parse(text, source)

    def comments(self, tree: Tree) -> dict[str, object]:
        return {"rules": self.spec.config.rules.build()}

    def shipped_programs(self) -> Mapping[str, Path]:
        return {"evolved": Path(__file__).with_name("champion.sexp")}

    def result_rows(self, result: Result) -> Rows:
        opponents = result.get("opponents", [])
        score = with_interval(result["mean_score"], result["score_interval"])
        rows = [["score against all" if opponents else "score against minimax", score]]
        for number, each in enumerate(opponents, 1):
            name = MINIMAX if each["program"] == MINIMAX else f"opponent {number}"
            words = f"{each['score']:.2f} in {each['games']:,} games"
            rows.append([f"  {name} at depth {each['depth']}", words])
        rows.append(["mean moves", f"{result['mean_moves']:.1f}"])
        return [*rows, ["endings", as_shares(result["endings"])]]

    def result_columns(self, result: Result) -> dict[str, float]:
        return {"win_rate": result["endings"]["won"] / result["games"]}
