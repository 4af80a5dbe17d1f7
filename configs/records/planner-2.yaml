# The published formula also counts the moves.
extends: planner
seed: 101
initialisation: {name: seeded, run: results/planner-1}
fitness: {formula: published, w_time: -0.3}
selection: {name: tournament, size: 3}
