# One program for many boards, from the nine sensors of 2014, allowed to go hungry.
# Small boards are cheap but can be learnt by heart, so many islands search apart, and larger
# boards come in to pick out the programs that carry over. It was tuned on seeds from 101.
extends: strides
rules: {width: 24, height: 24, starvation: 1152} # twice the cells, as on every board below
population: 9600
generations: 340
islands: {count: 24, migrants: 2, interval: 300}
elitism: 5
fitness: {games: 2}
train:
  - rules: {width: 8, height: 8, starvation: 128}
  - rules: {width: 12, height: 12, starvation: 288}
  - rules: {width: 16, height: 12, starvation: 384}
  - {rules: {width: 20, height: 16, starvation: 640}, from: 240}
  - {rules: {width: 24, height: 24, starvation: 1152}, from: 300}
  - {rules: {width: 12, height: 24, starvation: 576}, from: 300}
  - {rules: {width: 24, height: 8, starvation: 384}, from: 300}
champion: {games: 100, held_out: 100}
tests:
  large: {width: 40, height: 40, starvation: 3200}
