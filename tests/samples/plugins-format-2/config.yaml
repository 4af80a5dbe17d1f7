# Every setting of this run. `gp-snake run` on this file repeats it exactly.
name: regression
problem: regression
plugins: [plugins/regression.py]
files: [plugins/pendulum.csv]
seed: 1
rules: {data: pendulum.csv, split: train}
max_size: 40
max_depth: 10
population: 20
generations: 2
fitness: {formula: mean, games: 100}
algorithm:
  name: nsga2
  objectives: {score: min, size: min}
  unique: true
resample: false
initialisation: {name: ramped, min_depth: 2, max_depth: 5}
selection: {name: roulette}
distinct: false
crossover: 0.8
mutation:
  name: [subtree, point]
  probability: 0.3
islands: {count: 1, migrants: 1, interval: 10}
elitism: 0
stop: {target: null, stagnation: null, games: null}
champion: {games: 2000, held_out: 10000}
tests:
  unseen: {data: pendulum.csv, split: test}
