# The strongest search we know for the published language.
# It breeds programs that make every move twice, and keeps the best of each style of play.
# `strides-factors` tests both ideas.
extends: standard
population: 3000
generations: 400
stride: 2

fitness: {formula: length, games: 3}
selection: niches
distinct: true
islands: {count: 4, migrants: 5, interval: 100}

crossover: 0.3
mutation: {probability: 0.7, name: [subtree, subtree, point, hoist]}
node_weights: {l: 0.2, f: 0.2, r: 0.2, if: 0.27, proc: 0.13}
max_size: 60
