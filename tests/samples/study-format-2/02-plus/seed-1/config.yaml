# Every setting of this run. `gp-snake run` on this file repeats it exactly.
name: archives
problem: snake
plugins: [plugins/mine.py]
seed: 1
rules: {preset: standard, width: 20, height: 20, start_length: 3, starvation: 200}
functions: [published]
node_weights: {l: 0.281, f: 0.25, r: 0.234, if: 0.211, proc: 0.024, logic: 0.3, sensor: 0.7}
max_size: 15
population: 8
generations: 2
fitness: {formula: published, games: 2, w_len: 1.0, w_time: -0.22, w_pow: 1.23, con: 0.0}
algorithm: {name: plus, parents: 10}
resample: false
initialisation: {name: published}
selection: {name: roulette}
distinct: false
crossover: 0.5
mutation:
  name: [subtree]
  probability: 0.3
islands: {count: 1, migrants: 1, interval: 10}
elitism: 0
stop: {target: null, stagnation: null, games: null}
champion: {games: 10, held_out: 10}
lineage: true
