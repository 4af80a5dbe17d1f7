"""A closed path through every cell of the board."""

from gp_snake.problems.snake.rules import Cell, Rules


def hamiltonian_cycle(rules: Rules) -> list[Cell]:
    """Return the cycle's cells in order, or an empty list if the width and height are both odd.

    The cycle runs straight along one wall, and then zigzags back. It runs in the direction that the
    starting snake faces, so following it is safe from the first move.
    """
    width, height = rules.width, rules.height
    if height % 2 == 0:
        cycle = [(0, y) for y in range(height)]
        for y in reversed(range(height)):  # odd rows run east, even rows west
            cycle += [(x, y) for x in (range(1, width) if y % 2 else range(width - 1, 0, -1))]
        start_row_runs_backwards = not rules.starts_in_corner and height // 2 % 2
        return cycle[::-1] if start_row_runs_backwards else cycle
    if width % 2 == 0:
        cycle = [(x, height - 1) for x in range(width)]
        for x in reversed(range(width)):  # odd columns run north, even columns south
            cycle += [(x, y) for y in (range(height - 2, -1, -1) if x % 2 else range(height - 1))]
        return cycle
    return []
