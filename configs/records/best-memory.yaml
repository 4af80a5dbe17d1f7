# Of seeds 1 to 6, the smallest champion that won all its held-out games, on sides up to 22.
extends: ../../experiments/memory.yaml
seed: 2
