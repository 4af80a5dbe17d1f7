# Of seeds 1 to 5 and 101 to 104, the smallest champion that won all of 5,000 games on sides up to 24.
extends: general
seed: 101
