# A study: novelty search, from the file beside this one, against a search for length.
extends: standard
plugins: [novelty.py]
population: 300
generations: 100
fitness: {formula: length, games: 8}
measures: [pace, turns, edge]
seeds: 10
variants:
  length: {selection: {name: tournament, size: 3}}
  novelty:
    algorithm: {name: novelty, scales: {length: 20, pace: 100, turns: 1, edge: 1}}
