"""Every public name has a docstring that names its parameters, and the examples in them run."""

import doctest
import inspect
import re

import pytest

import gp_snake
import gp_snake.gym

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (gp_snake, gp_snake.plugin, gp_snake.gym)
    for name in module.__all__
    if name != "__version__"
}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]


def doctests_of(name):
    """Return the doctests of a public name, with those of its methods if it is a class.

    The examples may use `gp_snake` without importing it.
    """
    value = PUBLIC[name]
    finder = doctest.DocTestFinder(recurse=inspect.isclass(value))
    found = finder.find(value, name, extraglobs={"gp_snake": gp_snake})
    return [test for test in found if test.examples]


WITH_EXAMPLES = [name for name in PUBLIC if doctests_of(name)]


def test_examples_are_found():
    for name in ("gp_snake.evolve", "gp_snake.plugin.mutation", "gp_snake.gym.SnakeEnv"):
        assert name in WITH_EXAMPLES


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_run(name):
    runner, report = doctest.DocTestRunner(verbose=False), []
    for test in doctests_of(name):
        runner.run(test, out=report.append)
    assert not runner.failures, "".join(report)


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_docstring(name):
    value = PUBLIC[name]
    assert value.__doc__ and value.__doc__.strip()
    # A dataclass or a named tuple without a docstring is given its signature as one.
    assert not value.__doc__.startswith(f"{value.__name__}(")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_documents_each_parameter(name):
    function = PUBLIC[name]
    arguments = inspect.getdoc(function).partition("\nArgs:\n")[2].partition("\n\n")[0]
    documented = re.findall(r"^    \*{0,2}(\w+):", arguments, re.MULTILINE)
    assert documented == list(inspect.signature(function).parameters)
