# A study: do the sensors of `timed-streets` help? Both variants have the same search.
extends: timed-streets
seeds: 5
sweep:
  functions: [streets, timed-streets]
metric: tests.standard.win_rate
