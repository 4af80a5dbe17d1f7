# As `streets`, with sensors for when time runs out and for when the food is shut in.
# The time to starve is so short that those cases decide most games. It was tuned on seed 101.
extends: streets
rules: {starvation: 25}
functions: timed-streets
generations: 120
fitness: {games: 10}
crossover: 0.4
# A new test at a leaf is the step that these sensors need, so new subtrees are one test deep.
mutation:
  probability: 0.7
  name: [{name: subtree, max_depth: 1}, {name: subtree, max_depth: 1}, point, hoist]
node_weights: {if: 1.0}
max_size: 31
champion: {games: 2000, held_out: 300}
tests:
  standard: standard
