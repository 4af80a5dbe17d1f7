# A study: what do the two ideas of `strides` each add? They were tuned on seeds from 101.
extends: strides
generations: 200
seeds: 12
sweep:
  stride: [1, 2]
  selection: [lexicase, niches]
target: 200
