# The search of memory.yaml from nothing, with the mirrored encoding and no `proc`. It has more
# programs and generations. Its champions lose mostly by starving on large boards, so it trains on
# long, narrow boards, where games are cheap. It was tuned on seeds 1 to 5 and from 101.
extends: memory.yaml
population: 2400
generations: 500
islands: {count: 6, migrants: 2, interval: 100}
initialisation: mirrored-start
crossover: {name: mirrored-crossover}
mutation: {name: mirrored-mutation}
node_weights: {proc: 0}
max_size: 72
train:
  - rules: {width: 6, height: 6, starvation: 72}
  - rules: {width: 8, height: 8, starvation: 128}
  - rules: {width: 10, height: 6, starvation: 120}
  - {rules: {width: 6, height: 8, starvation: 96}, from: 150}
  - {rules: {width: 8, height: 10, starvation: 160}, from: 150}
  - {rules: {width: 6, height: 24, starvation: 288}, from: 250}
  - {rules: {width: 22, height: 6, starvation: 264}, from: 250}
  - {rules: {width: 14, height: 12, starvation: 336}, from: 400}
  - {rules: {width: 24, height: 18, starvation: 864}, from: 497}
champion: {games: 2000}
