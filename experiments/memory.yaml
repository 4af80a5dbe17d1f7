# One program for every even board, from any start: the search of `best-memory`. It begins from a
# script that keeps to one-way streets with one bit, but fills fewer than half of its boards.
# Lexicase on many small games finds the rare starts that go wrong. It was tuned on seeds from 101.
plugins: [memory.py] # its three mirrored parts work only together, and only with the set `memory`
functions: [published, memory]
rules: {width: 22, height: 22, starvation: 968, start: random} # twice the cells, as on every board below
population: 1200
generations: 300
islands: {count: 4, migrants: 2, interval: 100}
elitism: 2
initialisation:
  name: seeded
  share: 0.2
  programs:
    - >-
      (if-a (if-1 (if-2 (clear-a l) r) (if-2 (clear-a f) (if-6 (clear-a f) r)))
      (if-1 (if-0 (set-a r) l) (if-0 (set-a f) (if-6 (set-a f) l))))
fitness: {formula: length, games: 12}
selection: lexicase
distinct: true
crossover: 0.3
mutation: {probability: 0.7, name: [subtree, wrap, wrap, point, hoist]}
node_weights: {l: 0.2, f: 0.2, r: 0.2, if: 0.27, proc: 0.03, memory: 0.3}
max_size: 56
train:
  - rules: {width: 6, height: 6, starvation: 72}
  - rules: {width: 8, height: 8, starvation: 128}
  - rules: {width: 10, height: 6, starvation: 120}
  - {rules: {width: 6, height: 8, starvation: 96}, from: 150}
  - {rules: {width: 8, height: 6, starvation: 96}, from: 150}
  - {rules: {width: 6, height: 10, starvation: 120}, from: 150}
  - {rules: {width: 8, height: 10, starvation: 160}, from: 150}
  - {rules: {width: 6, height: 24, starvation: 288}, from: 280}
  - {rules: {width: 14, height: 10, starvation: 280}, from: 280}
  - {rules: {width: 24, height: 18, starvation: 864}, from: 297}
champion: {games: 600, held_out: 1000}
tests:
  small: {width: 6, height: 6, starvation: 72}
  middle: {width: 10, height: 14, starvation: 280}
