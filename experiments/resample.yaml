# A study: should an algorithm that keeps scores play the same games in every generation?
extends: standard
population: 500
generations: 100
fitness: {formula: length, games: 8}
mutation: {probability: 0.7, name: [subtree, point]}
max_size: 60
seeds: 12
variants:
  plus: {algorithm: plus}
  nsga2: {algorithm: {name: nsga2, unique: false}}
  map-elites: {algorithm: {name: map-elites, grid: {pace: [0, 200, 20], turns: [0, 1, 20]}}}
sweep:
  resample: [false, true]
baseline: resample=true
