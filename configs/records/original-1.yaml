# The tuned search under the 2014 rules: the best of seeds 1 to 4.
extends: tuned
seed: 3
rules: original
