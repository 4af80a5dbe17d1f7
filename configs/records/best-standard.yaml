# The best of seeds 1 to 5.
extends: tuned
seed: 4
