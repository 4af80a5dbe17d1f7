# Every setting of this run, written by gp-snake 0.4.0.
# `gp-snake run` on this file repeats it exactly in that release.
name: rows
problem: regression
plugins: [plugins/regression.py, plugins/racing.py]
files: [plugins/pendulum.csv]
seed: 1
rules: {data: pendulum.csv}
max_size: 15
max_depth: null
population: 8
fitness: {formula: mean, games: null}
algorithm: {name: racing, first: 1, halvings: 4}
initialisation: {name: ramped, min_depth: 2, max_depth: 5}
selection: {name: automatic}
distinct: false
crossover: 0.9
mutation:
  name:
  - {name: subtree, max_depth: 2}
  - point
  probability: 0.4
islands: {count: 1, migrants: 1, interval: 10}
elitism: 0
stop: {target: null, stagnation: null, games: null, evaluations: null, seconds: null}
generations: 2
champion: {games: 2000, held_out: 10000}
lineage: false
split: {validation: 0.2, held_out: 0.2}
