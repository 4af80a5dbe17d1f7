# The best that we know with the set `streets` alone. `best-timed-streets.yaml` goes further.
extends: streets
seed: 1
