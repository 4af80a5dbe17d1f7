# The best of seeds 1 to 5.
extends: strides
seed: 5
