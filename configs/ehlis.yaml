# Ehlis's board and function set. Few seeds find a circuit of the whole board.
extends: tuned
rules: ehlis
functions: ehlis
population: 1000
generations: 300
fitness: {games: 2}
islands: 1
crossover: 0.3
mutation: {probability: 0.9}
max_size: 30
champion: {games: 200, held_out: 1000}
