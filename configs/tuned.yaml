# The strongest search we know for the published language; about three minutes on two cores.
extends: standard
population: 3000
generations: 1200

# Few games and many generations. Lexicase rewards a program for one very good game, so new ways of
# playing survive until they pay; islands keep several of them apart meanwhile.
fitness: {formula: length, games: 3}
selection: lexicase
distinct: true
islands: {count: 6, migrants: 5, interval: 150}

crossover: 0.5
mutation: {probability: 0.6, name: [subtree, subtree, point, hoist]}
node_weights: {l: 0.2, f: 0.2, r: 0.2, if: 0.27, proc: 0.13}
max_size: 120
