# The search of memory.yaml from nothing, with the mirrored encoding, twice the programs and no `proc`.
extends: memory.yaml
population: 2400
islands: {count: 6, migrants: 2, interval: 100}
initialisation: mirrored-start
crossover: {name: mirrored-crossover}
mutation: {name: mirrored-mutation}
node_weights: {proc: 0}
