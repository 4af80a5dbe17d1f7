# Every setting of this run, written by gp-snake 0.4.0.
# `gp-snake run` on this file repeats it exactly in that release.
name: b
problem: snake
seed: 1
rules: {preset: standard, width: 8, height: 8, start_length: 3, starvation: 200}
functions: [published]
node_weights: {l: 0.281, f: 0.25, r: 0.234, if: 0.211, proc: 0.024, memory: 0.2, logic: 0.3, sensor: 0.7}
max_size: 200
max_depth: null
population: 10
fitness: {formula: published, games: 2, w_len: 1.0, w_time: -0.22, w_pow: 1.23, con: 0.0}
algorithm: {name: random}
initialisation: {name: published}
selection: {name: roulette}
distinct: false
crossover: 0.5
mutation:
  name: [subtree]
  probability: 0.3
islands: {count: 1, migrants: 1, interval: 10}
elitism: 0
stop: {target: null, stagnation: null, games: null, evaluations: null, seconds: null}
generations: 1
champion: {games: 10, held_out: 10}
lineage: false
stride: 1
