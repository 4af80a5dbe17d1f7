# The run of `best-streets`. It trains on the small board alone, and ships with the standard rules.
extends: timed-streets
seed: 101
