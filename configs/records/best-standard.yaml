# The best of `tuned` for seeds 1 to 5, a comb of length 118. Today's champion is from strides-5.yaml.
extends: tuned
seed: 4
