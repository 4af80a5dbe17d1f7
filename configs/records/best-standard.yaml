# The best of `tuned` for seeds 1 to 5, a comb of length 118.
# It is not the shipped program `best-standard`, which strides-5.yaml makes.
extends: tuned
seed: 4
