# Back on Ehlis's board, to pick the winners that carry over.
extends: ehlis
seed: 1
initialisation: {name: seeded, run: results/ehlis-2}
population: 500
generations: 60
fitness: {games: 6}
max_size: 50
