# Makes gomoku-depth-2.sexp, an opponent of later runs. Today's champion is from gomoku-weights-3.yaml.
extends: gomoku
seed: 101
initialisation: {name: seeded, run: results/gomoku-1}
generations: 40
population: 80
fitness: {games: 40}
max_size: 120
champion: {games: 1000}
