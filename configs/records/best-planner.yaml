# A larger population and more games, to save further moves.
extends: planner
seed: 102
initialisation: {name: seeded, run: results/planner-2}
population: 400
generations: 200
fitness: {formula: published, w_time: -0.3, games: 4}
selection: {name: tournament, size: 3}
max_size: 80
champion: {games: 1000}
