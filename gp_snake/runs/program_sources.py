"""Finding a user's PROGRAM, which is text, a file, standard input, a run folder or a name."""

import logging
import os
import re
import sys

from deap import gp

from gp_snake.base.errors import InputError, OtherProblem, quoted, suggestion
from gp_snake.base.files import read_stream, read_text
from gp_snake.base.paths import shell_word, user_path
from gp_snake.config.problems import PROBLEMS, problem_title, stated_problem
from gp_snake.config.values import canonical_name
from gp_snake.gp import sexpr
from gp_snake.gp.language import Tree, origin_of, to_exact_text
from gp_snake.gp.sexpr import ProgramText
from gp_snake.runs.bind import Bound
from gp_snake.store.run import Run

log = logging.getLogger(__name__)


def text_of_run(run: Run, generation: int | None = None) -> ProgramText:
    """Return a run's champion, or a generation's best, as the text of a `.sexp` file."""
    if not run.summary and generation is None:
        log.warning("%s has not finished: this is its latest generation's best.", run.folder)
    found: ProgramText = origin_of(run.program(generation))
    return found


def _text_of_tree(tree: gp.PrimitiveTree) -> ProgramText:
    """Return a tree's text, with the comments of the file or run that the tree came from.

    The text is made from the nodes, since they may have been changed after the tree was read.
    """
    try:
        text = to_exact_text(tree)
    except (AttributeError, TypeError):
        raise InputError(
            f"A program is a tree, a text or a path, not {quoted(repr(tree))}."
        ) from None
    if origin := origin_of(tree):
        comments = "".join(re.findall(r"^[^\S\n]*;.*\n", origin.text + "\n", re.MULTILINE))
        return ProgramText(comments + text, origin.source, origin.folder)
    return ProgramText(text)


def _standard_input() -> str:
    if sys.stdin is None:
        raise InputError("Standard input is closed.")
    if not sys.stdin.isatty():
        return read_stream(sys.stdin.buffer, "Standard input")
    log.info("Type or paste a program, and press Enter.")
    text = ""
    for line in sys.stdin:  # a person should not need Ctrl-D once the brackets are closed
        text += line
        code = re.sub(";.*", "", text)
        if code.strip() and code.count("(") <= code.count(")"):
            break
    return text


def _is_leaf(text: str, bound: Bound) -> bool:
    try:
        return len(bound.problem.parse(text)) == 1
    except InputError:
        return False


def is_run(given: object, bound: Bound) -> bool:
    """Return whether `find_text` would take `given` for a run folder."""
    if not isinstance(given, str | os.PathLike) or "\0" in os.fspath(given):
        return False
    return os.path.isdir(user_path(given)) and not (
        isinstance(given, str) and _is_leaf(given, bound)
    )


def _locate(given: str | os.PathLike[str], bound: Bound) -> ProgramText:
    text = os.fspath(given)
    if given == "-":
        return ProgramText(_standard_input(), "Standard input")
    is_one_word = re.fullmatch(r"[^\s();:\uff08]+", text)
    if is_one_word and isinstance(given, str) and _is_leaf(text, bound):
        if os.path.exists(text):
            log.warning(
                "Warning: %r is read as a program. For the file or run, write ./%s", text, text
            )
        return ProgramText(text)
    if text.strip() and "\0" not in text and os.path.exists(path := user_path(text)):
        if text in bound.wording.shipped_programs():
            log.warning("Warning: %s is read from this folder, and is not the shipped one.", text)
        if path.is_dir():
            return text_of_run(Run(path))
        return ProgramText(read_text(path), text, path.parent)
    name, shipped = canonical_name(text[:200]), bound.wording.shipped_programs()
    if name in shipped:
        return ProgramText(read_text(shipped[name]), name, shipped[name].parent)
    nodes = bound.problem.primitive_set.mapping
    is_path = not isinstance(given, str) or re.search(r"^[^;(]*([/\\]|\.(sexp|txt)$)", text)
    if is_path or (is_one_word and name not in nodes):
        leaves = [word for word, node in nodes.items() if not node.arity]
        hint = suggestion(name, [*shipped, *leaves])
        raise InputError(f"There is no file, run folder or program {quoted(text, 200)}. {hint}")
    return ProgramText(text)


def require_same_problem(program: ProgramText, bound: Bound) -> None:
    """Raise `InputError` if a program has a newer format, or says it is for another problem."""
    sexpr.check_format(program.text, program.source)
    stated = stated_problem(program.text)
    if stated is None or stated == bound.wording.name:
        return
    title = bound.spec.problem_kind.title
    message = f"{program.source} is a program for {problem_title(stated)}, not {title}."
    if stated not in PROBLEMS and os.path.isdir(program.source):
        message += f" To see it: gp-snake report {shell_word(program.source)}"
    raise OtherProblem(message, stated, program.source)


def locate_text(
    given: gp.PrimitiveTree | str | os.PathLike[str], bound: Bound, generation: int | None = None
) -> ProgramText:
    """Return the text of the program that a user means, whichever problem it is for.

    A tree becomes text too, so it is checked in the same way, whoever made it.
    """
    given = os.fsdecode(given) if isinstance(given, bytes) else given
    if generation is not None:
        if not is_run(given, bound):
            raise InputError(f"Only a run has generations, and {quoted(given)} is no run folder.")
        return text_of_run(Run(user_path(given)), generation)
    return _locate(given, bound) if isinstance(given, str | os.PathLike) else _text_of_tree(given)


def find_text(
    given: gp.PrimitiveTree | str | os.PathLike[str], bound: Bound, generation: int | None = None
) -> ProgramText:
    """Return the text of one of this problem's programs, for `read_program`.

    Raises:
        InputError: There is no such program, or it is another problem's.
    """
    program = locate_text(given, bound, generation)
    require_same_problem(program, bound)
    return program


def read_program(program: ProgramText, bound: Bound) -> Tree:
    """Parse a program, after checking that `bound` has the parts that its comments name."""
    bound.wording.check_comments(program, bound.parts)
    return bound.problem.parse(program.text, program.source)
