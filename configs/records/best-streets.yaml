# Trained on the small board alone; it ships with the standard rules.
extends: streets
seed: 1
