"""Runs a tree's steps in Python. Leaves take no time, as their values are already in registers."""

from collections.abc import Sequence
from typing import Any

from gp_snake.problems.custom.compiling.steps import INPUT, VALUE, Step


class RegisterProgram:
    """A tree as a list of calls that read and write numbered registers.

    The registers hold the inputs, then the leaves' values, and then the functions' results. Results
    have negative indices, counted from the end. A result's register is chosen by its position on
    the stack of values, so registers are reused and large arrays do not pile up.
    """

    __slots__ = ("_calls", "_result", "_values")

    def __init__(self, steps: Sequence[Step], inputs: int) -> None:
        calls: list[tuple[int, Any, int, Any, int]] = []
        values: list[Any] = []
        stack: list[int] = []
        most_in_use = 0
        for arity, content, _ in steps:
            if arity == INPUT:
                stack.append(content)
            elif arity == VALUE:
                stack.append(inputs + len(values))
                values.append(content)
            else:
                first: Any
                if arity == 2:
                    second, first = stack.pop(), stack.pop()
                elif arity == 1:
                    second, first = 0, stack.pop()
                else:
                    second, first = 0, [stack.pop() for _ in range(arity)][::-1]
                result = -1 - len(stack)
                stack.append(result)
                calls.append((arity, content, result, first, second))
                if -result > most_in_use:
                    most_in_use = -result
        self._calls = calls
        self._values = values + [None] * most_in_use
        self._result = stack[0]

    def run(self, inputs: Sequence[Any]) -> Any:
        registers = [*inputs, *self._values]
        for arity, function, result, first, second in self._calls:
            if arity == 2:
                registers[result] = function(registers[first], registers[second])
            elif arity == 1:
                registers[result] = function(registers[first])
            else:  # for any other arity, `first` lists the registers of all the arguments
                registers[result] = function(*map(registers.__getitem__, first))
        return registers[self._result]
