"""A step-by-step log of Monte Carlo tree search, for people who are learning how it works."""

from gp_snake.problems.boards.search.uct import Search


def logged_simulation(search: Search, sides: tuple[str, str]) -> str:
    """Run one more simulation, and return a log entry that describes its four phases.

    The entry names only the nodes on that simulation's path, so it does not grow with the tree.
    """
    wins, size = search.wins, search.size
    search.run(1)
    winner = next(side for side, count in enumerate(search.wins) if count > wins[side])
    path = search.last_path()
    known = [branch.move for branch in path if branch.visits > 1]
    if path[-1].visits == 1:
        children = f", one of {search.size - size} new children" if search.size > size else ""
        expansion = f"first visit to {path[-1].move}{children}"
    else:
        expansion = "nothing, as the game is over there or the tree is full"
    ending = "a draw" if winner == len(sides) else f"{sides[winner]} wins"
    counts = (f"{b.move} {b.win_rate * b.visits:g}/{b.visits}" for b in reversed(path))
    return (
        f"Simulation {search.simulations}\n"
        f"  select:   {' > '.join(['root', *known])}\n"
        f"  expand:   {expansion}\n"
        f"  simulate: {ending}\n"
        f"  back up:  {', '.join(counts)}\n"
    )
