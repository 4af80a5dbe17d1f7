# A study: the ant's computational effort, with the algorithm in ant_archive.py.
plugins: [ant.py, ant_archive.py]
problem: ant
algorithm: score-archive
population: 10           # effort is counted in whole generations
generations: 599
fitness: {games: 1}
initialisation: published
crossover: 0.6
mutation: {probability: 0.8, name: [subtree, point]}
max_size: 16
stop: {target: 89}
seeds: 200
target: 89
variants:
  screened: {}
  repeats-only: {algorithm.screens: false}
