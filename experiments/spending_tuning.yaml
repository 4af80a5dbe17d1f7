# Tunes the methods of `spending.yaml` on other seeds. Each gets three populations, and two values
# of one further setting.
extends: spending_base.yaml
seeds: [101, 102, 103]
sweep:
  population: [100, 300, 1000]
variants:
  1 tournament: {fitness.games: 1, selection: {name: tournament, size: 7}}
  1 lexicase: {fitness.games: 1, selection: lexicase}
  3 tournament: {fitness.games: 3, selection: {name: tournament, size: 7}}
  3 lexicase: {fitness.games: 3, selection: lexicase}
  16 tournament: {fitness.games: 16, selection: {name: tournament, size: 7}}
  16 lexicase: {fitness.games: 16, selection: lexicase}
  100 tournament: {fitness.games: 100, selection: {name: tournament, size: 7}}
  100 lexicase: {fitness.games: 100, selection: lexicase}
  racing 2: {algorithm: {name: racing, halvings: 2}, selection: {name: tournament, size: 7}}
  racing 4: {algorithm: {name: racing, halvings: 4}, selection: {name: tournament, size: 7}}
  informed 3: {algorithm: {name: informed, size: 3}, selection: lexicase}
  informed 8: {algorithm: {name: informed, size: 8}, selection: lexicase}
