"""`Part`: one function or class, with its code. Its errors name the file, line and function."""

import dataclasses
import functools
import inspect
import os
import re
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from gp_snake.base.errors import InputError, quoted, suggestion
from gp_snake.base.files import decode
from gp_snake.base.words import with_article
from gp_snake.config.options import REQUIRED, Options, as_keywords, options_of
from gp_snake.config.spec import COPIES, PartRecord
from gp_snake.config.values import canonical_name
from gp_snake.gp.scores import Goal
from gp_snake.parts.marks import (
    KINDS,
    METHODS,
    METHODS_WITH_ROWS,
    OPTIONAL_METHODS,
    WITHOUT_OPTIONS,
)
from gp_snake.parts.needed_files import NeededFile


@dataclass(frozen=True)
class PluginFile:
    """The content of a plug-in. It is sent to workers, so they need not have the file."""

    path: str  # as the user gave it
    data: bytes = field(repr=False)
    needs: tuple[NeededFile, ...] = ()  # the config's `files`, and the plug-in's modules
    # Each load of a file gets a new token, so that a worker never reuses one run's loaded module
    # for the next run.
    token: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)

    @property
    def has_data(self) -> bool:
        return not all(need.is_module for need in self.needs)

    @property
    def can_find_itself(self) -> bool:
        """Whether the plug-in or one of its modules could find files through `__file__`."""
        modules = (need.data for need in self.needs if need.is_module)
        return any("__file__" in decode(source, self.path) for source in [self.data, *modules])


def unwrap(code: Any) -> Any:
    """Return the function or class behind a decorator, `partial`, numba function or instance."""
    code = inspect.unwrap(getattr(code, "py_func", code))
    if isinstance(code, functools.partial):
        return unwrap(code.func)
    return code if inspect.isroutine(code) or inspect.isclass(code) else type(code)


def function_name(code: Any) -> str:
    return str(unwrap(code).__name__)


def config_name(name: str) -> str:
    """Return a Python name as a config writes it: `SantaFe` and `santa_fe` give `santa-fe`."""
    return canonical_name(re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", name)).strip("-")


def _file_and_line(code: Any) -> tuple[str, int]:
    """Return the file of a function or class, and the line of its `def` or `class` keyword."""
    try:
        lines, first = inspect.getsourcelines(code)
        heads = (n for n, line in enumerate(lines) if re.match(r"\s*(def|class)\b", line))
        return inspect.getfile(code), first + next(heads, 0)
    except (OSError, TypeError):  # typed at a prompt, or not written in Python
        known = getattr(code, "__code__", None)
        return (known.co_filename, known.co_firstlineno) if known else ("Python", 1)


def place_of_error(error: BaseException, file: str) -> str | None:
    """Return the last line of `file` in the error's traceback, as "FILE, line N, in FUNCTION".

    The result is None if the traceback does not pass through `file`.
    """
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    named = [frame.name for frame in frames if not frame.name.startswith("<")]
    inside = f", in {named[-1]}" if named else ""
    return f"{file}, line {frames[-1].lineno}{inside}" if frames else None


def describe_error(error: BaseException) -> str:
    """Return an exception as a sentence. A misspelt attribute also gets a suggestion."""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    words = f"{kind}{str(error)[:500]}".rstrip(".: ")
    if isinstance(error, AttributeError) and error.name and error.obj is not None:
        known = getattr(error.obj, "__all__", [n for n in dir(error.obj) if not n.startswith("_")])
        return f"{words}. {suggestion(error.name, known[:20])}"
    return f"{words}."


def advice_on_missing_file(error: BaseException) -> str | None:
    """Return advice if the error is about a missing module or file, and otherwise None."""
    if isinstance(error, ModuleNotFoundError):
        return "Install it, or put it beside the plug-in."
    if isinstance(error, FileNotFoundError):
        return (
            "List a data file under 'files', and open it as Path(__file__).with_name(NAME), "
            "so that a run's copy of the plug-in finds it too. A listed file from outside the "
            "plug-in's folder is put beside the plug-in."
        )
    return None


def goal_of(code: Any, kind: str) -> Goal | None:
    """Return a problem class's `goal`, or None if it has no valid one.

    Only a class attribute counts, because a run must know the goal without making an instance.
    """
    goal: Any = inspect.getattr_static(code, "goal", None) if kind == "problem" else None
    return cast(Goal, goal) if isinstance(goal, str) and goal in ("min", "max") else None


@dataclass(frozen=True)
class Part:
    """An algorithm, operator, fitness, sensor, measure or problem, as a function or a class."""

    kind: str
    name: str  # its name in a config
    function: str  # its name in Python
    sha256: str  # the hash of its plug-in, or the digest of its code if it was passed
    code: Any
    options: Options = field(default_factory=dict)
    file: PluginFile | None = None  # None unless it comes from a plug-in
    goal: Goal | None = None  # only a problem has one
    # Whether it is built in, or a fitness or selection that was passed without a decorator. The
    # exceptions of such a part reach the user unchanged.
    is_unmarked: bool = False
    # For a passed part: a list of code as it was passed, and this part's place in that list. See
    # `snapshots.py`.
    snapshot: tuple[bytes, int] | None = field(default=None, repr=False, compare=False)

    def has_method(self, method: str) -> bool:
        """Return whether the class defines this method. An instance's attribute does not count."""
        return callable(getattr(self.code, method, None))

    @property
    def has_rows(self) -> bool:
        return (
            self.kind == "problem"
            and self.has_method("score_rows")
            and not self.has_method("score")
        )

    @property
    def tell_takes_tools(self) -> bool:
        """Whether an algorithm's `tell` has a parameter after `trees` and `scores`."""
        takes_self = inspect.isfunction(inspect.getattr_static(self.code, "tell"))
        parameters = inspect.signature(self.code.tell).parameters.values()
        return sum(p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) > 2 + takes_self

    @property
    def record(self) -> PartRecord:
        """The description of this part that a folder keeps."""
        types = {key: str(option.type_name) for key, option in self.options.items()}
        record = PartRecord(
            self.kind,
            self.name,
            self.function,
            self.sha256,
            types,
            goal=self.goal,
            has_rows=self.has_rows,
            chooses_games=self.kind == "algorithm" and self.has_method("games"),
        )
        if not self.file:
            return record
        may_read_unlisted_data = self.file.can_find_itself and not self.file.has_data
        return dataclasses.replace(
            record,
            file=f"{COPIES}/{os.path.basename(self.file.path)}",
            original=os.path.abspath(self.file.path) if may_read_unlisted_data else None,
        )

    @property
    def origin(self) -> str:
        """What the user gave, for messages: the plug-in's path, or the passed function."""
        return self.file.path if self.file else f"the {self.kind} function {self.function}"

    @property
    def summary(self) -> str:
        """The first line of the part's docstring."""
        return inspect.cleandoc(unwrap(self.code).__doc__ or "").partition("\n")[0]

    def place(self, method: str | None = None) -> str:
        """Return where the part or its `method` is defined, as "FILE, line N, in FUNCTION"."""
        code = unwrap(getattr(self.code, method) if method else self.code)
        file, line = _file_and_line(code)
        if self.file and os.path.basename(file) != os.path.basename(self.file.path):
            # The plug-in marks code that it imports, so the plug-in has no line to point at.
            return f"{self.file.path}, in {self.function}"
        file = self.file.path if self.file else file
        return f"{file}, line {line}, in {self.function}{f'.{method}' if method else ''}"

    def fault(self, problem: str, method: str | None = None) -> InputError:
        """Return an error that points at the part's definition, or at one of its methods."""
        return InputError(f"{self.place(method)}: {problem}")

    def crash(self, error: BaseException, occasion: str = "") -> InputError:
        """Return an error that points at the line of the user's file where `error` was raised.

        `occasion` is a sentence, with a space after it, on what the part was doing at the time.
        """
        file = self.file.path if self.file else _file_and_line(unwrap(self.code))[0]
        advice = advice_on_missing_file(error) or f"Correct the {self.kind} {self.function} there."
        place = place_of_error(error, file) or self.place()
        return InputError(f"{place}: {describe_error(error)} {occasion}{advice}")

    def with_errors_explained(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a function that runs this part's code, so that exceptions are reported by `crash`.

        A returned iterator is read into a list, so that its exceptions are caught too. For an
        unmarked part, `function` is returned as it is.
        """

        def call(*arguments: Any) -> Any:
            try:
                result = function(*arguments)
                return list(result) if isinstance(result, Iterator) else result
            except (Exception, SystemExit) as error:
                raise self.crash(error) from error

        return function if self.is_unmarked else call

    def with_options(self, values: Mapping[str, Any]) -> Callable[..., Any]:
        """Return the part's code, with errors explained and a config's options filled in."""
        return self.with_errors_explained(
            functools.partial(self.code, **as_keywords(self.options, values))
        )


def _check_arguments(part: Part, method: str | None, wanted: tuple[str, ...]) -> None:
    """Raise `InputError` unless the part, or its `method`, takes the `wanted` arguments."""
    signature = inspect.signature(getattr(part.code, method) if method else part.code)
    positional = [p.name for p in signature.parameters.values() if p.kind <= p.VAR_POSITIONAL]
    options = {n: None for n, p in signature.parameters.items() if p.kind is p.KEYWORD_ONLY}
    try:
        signature.bind(*wanted, **options)
        is_shuffled = set(positional) == set(wanted) and tuple(positional) != wanted
        # The parameters may have any names, but our own names in another order are a mistake.
        fits = not is_shuffled
    except TypeError:
        fits = False
    if not fits:
        name = method or ("__init__" if part.kind in METHODS else part.function)
        about_options = (
            "" if method or part.kind in WITHOUT_OPTIONS else ", with any options after a *"
        )
        raise part.fault(
            f"it takes ({', '.join(positional)}), which is not how {with_article(part.kind)} is "
            f"called. Write def {name}({', '.join(wanted) or 'self'}){about_options}.",
            method,
        )


def _check_methods(part: Part) -> None:
    """Raise `InputError` if the class lacks a required method, or one has wrong parameters."""
    required = METHODS_WITH_ROWS if part.has_rows else METHODS[part.kind]
    present = {
        method: wanted
        for method, wanted in (required | OPTIONAL_METHODS.get(part.kind, {})).items()
        if inspect.isclass(part.code) and part.has_method(method)
    }
    for method, wanted in required.items():
        if method not in present:
            signature = f"{method}({', '.join(['self', *wanted])})"
            raise part.fault(f"{with_article(part.kind)} is a class with a method {signature}.")
    if "tell" in present and part.tell_takes_tools:
        present["tell"] += ("tools",)
    for method, wanted in present.items():
        takes_self = inspect.isfunction(inspect.getattr_static(part.code, method))
        _check_arguments(part, method, ("self", *wanted) if takes_self else wanted)


def checked_options(part: Part) -> Options:
    """Check that a part's signature suits its kind, and return the options a config can set."""
    wanted = KINDS[part.kind]
    if unwrap(part.code).__module__.startswith("deap."):
        raise part.fault(
            "DEAP's own functions take other arguments. Call it from a function of yours, which "
            f"takes ({', '.join(wanted)})."
        )
    if part.kind in METHODS:
        _check_methods(part)
    _check_arguments(part, None, wanted)
    options: Options = part.with_errors_explained(options_of)(part.code, len(wanted))
    if options and part.kind in WITHOUT_OPTIONS:
        raise part.fault(f"a {part.kind} takes no options. Make the value a constant of the file.")
    for option in options.values():
        if option.default is REQUIRED and not option.type_name:
            raise part.fault(
                f"a config cannot give the option {quoted(option.parameter)}. Give it a default; "
                "or make it a number, a boolean, a text, a path, or a list or mapping of those."
            )
    return {key: option.as_settable() for key, option in options.items() if option.type_name}
