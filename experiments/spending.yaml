# A study: how should a search spend 300,000 games? Each method has the settings that gave its best
# median in `spending_tuning.yaml`.
extends: spending_base.yaml
seeds: 20
variants:
  1 game: {fitness.games: 1, selection: lexicase, population: 1000}
  3 games: {fitness.games: 3, selection: lexicase, population: 100}
  16 games: {fitness.games: 16, selection: {name: tournament, size: 7}, population: 300}
  100 games: {fitness.games: 100, selection: lexicase, population: 300}
  racing:
    algorithm: {name: racing, halvings: 4}
    selection: {name: tournament, size: 7}
    population: 100
  informed: {algorithm: {name: informed, size: 3}, selection: lexicase, population: 1000}
