"""The words for the programs and results of a user's problem."""

import json

from gp_snake.base.words import Rows
from gp_snake.config.spec import Spec
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree
from gp_snake.gp.scores import score_in_words
from gp_snake.store.wording import Result, Wording


class UserWording(Wording):
    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.name = f"{spec.config.problem} (a plug-in)"
        self.case_noun = "row" if spec.config.has_rows else "case"

    def parse(self, text: str, source: str = "The program") -> Tree:
        return sexpr.read_shape(text, source)

    def comments(self, tree: Tree) -> dict[str, object]:
        return {"problem": self.name, "rules": json.dumps(self.spec.config.rules)}

    def result_rows(self, result: Result) -> Rows:
        rows = [["mean score", score_in_words(result["mean_score"], is_precise=True)]]
        if result["games"] > 1 and result["mean_score"] is not None:
            rows.append(["range", f"{result['min_score']:.6g} to {result['max_score']:.6g}"])
        measures = self.result_columns(result).items()
        return rows + [
            [name.removeprefix("mean_"), score_in_words(value, is_precise=True)]
            for name, value in measures
        ]

    def result_columns(self, result: Result) -> dict[str, float]:
        names = (name for name in result if name.startswith("mean_") and name != "mean_score")
        return {name: result[name] for name in names}
