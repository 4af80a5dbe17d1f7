# How the suite's tournament and lexicase were tuned: eight settings each, on seeds that the suite
# does not use. Each method got the settings with its best mean rank.
extends: suite
seeds: [101, 102, 103, 104]
variants:
  random: null
  gp-2014: null
  tournament: null
  lexicase: null
  tournament-3: {selection: {name: tournament, size: 3}, distinct: true, elitism: 1}
  tournament-10: {selection: {name: tournament, size: 10}, distinct: true, elitism: 1}
  lexicase-no-elite: {selection: lexicase, distinct: true, elitism: 0}
  lexicase-one-elite: {selection: lexicase, distinct: true, elitism: 1}
sweep:
  population: [60, 300]
  mutation.probability: [0.3, 0.9]
