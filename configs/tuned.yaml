# A general search, which assumes nothing about the sensors. With the published nine, `strides` beats it.
extends: standard
population: 3000
generations: 1200

# Few games and many generations. The aim of lexicase is to reward a program for one very good game,
# and that of islands to keep several ways of playing apart. Only `distinct` has won a study.
fitness: {formula: length, games: 3}
selection: lexicase
distinct: true
islands: {count: 6, migrants: 5, interval: 150}

crossover: 0.5
mutation: {probability: 0.6, name: [subtree, subtree, point, hoist]}
node_weights: {l: 0.2, f: 0.2, r: 0.2, if: 0.27, proc: 0.13}
max_size: 120
