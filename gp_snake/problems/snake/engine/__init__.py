"""The compiled engine, which turns trees into minimal state machines and plays games with them.

The engine plays move for move as `snake/reference.py` does. Read its modules in this order:

- `flow` turns a tree into a flow chart of tests and moves.
- `percepts` turns the nine published sensors into look-up tables.
- `tabulating` and `questions` turn a flow chart into a table of states.
- `machine` minimises that table, and writes it in the form that is played.
- `memory` lays out the games in play, and `lanes` has the loop that makes their moves.
- `playing` runs that loop from Python, and `evaluator` spreads a population over the workers.

The published sensors are *tabulated*: a machine already holds its response to each combination of
their answers. Every other sensor is *asked*: its code runs during the game, when a program needs
its answer. `built_in_sensors` compiles our asked sensors, and `translation` and `user_sensors`
compile a user's. `sensor_table` hands their code to the move loop, `sensing` calls the built-in
ones from Python, and `watchdog` guards against a user's sensor that never returns.

The kernels import `numpy.uint64` as `at` and write `array[at(index)]`. numba checks every signed
index for being negative, and an unsigned index spares that check.
"""
