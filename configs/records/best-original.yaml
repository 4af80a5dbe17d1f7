# The tuned search under the 2014 program's rules.
extends: tuned
seed: 2
rules: original
