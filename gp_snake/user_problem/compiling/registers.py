"""Running a tree's steps in Python. Leaves cost nothing, since they wait in numbered registers."""

from collections.abc import Sequence
from typing import Any

from gp_snake.user_problem.compiling.steps import INPUT, VALUE, Step


class RegisterProgram:
    """The registers hold the inputs, then the leaves' values, and then the functions' results.

    Results are numbered from the end. A result takes the register of its function's first computed
    argument, so that large arrays do not pile up.
    """

    __slots__ = ("_calls", "_result", "_values")

    def __init__(self, steps: Sequence[Step], inputs: int) -> None:
        self._calls: list[tuple[int, Any, int, Any, int]] = []
        self._values: list[Any] = []
        stack: list[int] = []
        in_use = most_in_use = 0
        for arity, content, _ in steps:
            if arity == INPUT:
                stack.append(content)
            elif arity == VALUE:
                stack.append(inputs + len(self._values))
                self._values.append(content)
            else:
                arguments = stack[len(stack) - arity :]
                del stack[len(stack) - arity :]
                for register in arguments:
                    in_use -= register < 0
                in_use += 1
                most_in_use = max(most_in_use, in_use)
                stack.append(-in_use)
                first = arguments[0] if arity in (1, 2) else arguments
                self._calls.append((arity, content, -in_use, first, arity == 2 and arguments[1]))
        self._values += [None] * most_in_use
        (self._result,) = stack

    def run(self, inputs: Sequence[Any]) -> Any:
        registers = [*inputs, *self._values]
        for arity, function, result, first, second in self._calls:
            if arity == 2:
                registers[result] = function(registers[first], registers[second])
            elif arity == 1:
                registers[result] = function(registers[first])
            else:  # `first` lists them all
                registers[result] = function(*map(registers.__getitem__, first))
        return registers[self._result]
