# Every setting of this run. `gp-snake run` on this file repeats it exactly.
name: gomoku
problem: gomoku
seed: 1
rules: {preset: gomoku, size: 9, k: 5, exact: false}
functions: [patterns]
node_weights: {count: 0.42, constant: 0.15, arithmetic: 0.4, if: 0.03, test: 0.5, logic: 0.5}
max_size: 60
population: 12
generations: 3
fitness: {formula: score, games: 4, depth: 2}
initialisation: {name: ramped, min_depth: 2, max_depth: 4}
selection: {name: tournament, size: 4}
distinct: false
crossover: 0.6
mutation:
  name: [subtree, point, hoist]
  probability: 0.5
islands: {count: 1, migrants: 1, interval: 10}
elitism: 0
stop: {target: null, stagnation: null, games: null}
champion: {games: 20, held_out: 20}
