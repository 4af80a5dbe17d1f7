# The search of memory.yaml, for the longest snake under the standard rules.
extends: memory.yaml
rules: standard
train: null
tests: null
islands: {count: 1, migrants: 1, interval: 10}
fitness: {games: 6}
max_size: 80
champion: {games: 2000, held_out: 10000}
