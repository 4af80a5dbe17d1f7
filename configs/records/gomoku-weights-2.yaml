# More games for each score, some of them against earlier champions.
extends: gomoku-weights-1.yaml
initialisation: {name: seeded, run: results/gomoku-weights-1}
population: 60
generations: 25
fitness:
  games: 140
  opponents:
    - {depth: 1, weight: 3}
    - {depth: 2, weight: 2}
    - {depth: 1, program: results/gomoku-weights-1}
    - {depth: 2, program: gomoku-depth-2.sexp}
champion: {games: 2800, held_out: 1400}
