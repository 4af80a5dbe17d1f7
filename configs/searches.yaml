# A study: the search of 2014 against ours, on the same seeds and the same budget. `make run` draws it.
# Both play under the rules of 2014, which that search was made for.
extends: tuned
rules: original
seeds: 8
stop: {games: 1806000} # what the 2014 experiment plays
champion: {games: 500, held_out: 2000}
variants:
  search of 2014: # the settings of `published`
    population: 60
    stride: 1
    fitness: {formula: published, games: 100}
    selection: roulette
    distinct: false
    islands: 1
    crossover: 0.5
    mutation: {probability: 0.3, name: subtree}
    node_weights: {l: 0.281, f: 0.25, r: 0.234, if: 0.211, proc: 0.024}
    max_size: 200
  our search: {}
