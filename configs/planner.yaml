# With sensors for a Hamiltonian cycle, which hand over much of the answer.
extends: tuned
functions: [l, f, r, if, and, or, not, cycle-left, cycle-ahead, cycle-right,
            shortcut-left, shortcut-ahead, shortcut-right, cycle-starves, long, hungry]
population: 200
generations: 150
fitness: {games: 2}
islands: 1
max_size: 60
champion: {games: 200, held_out: 1000}
