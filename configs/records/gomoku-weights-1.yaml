# From random weights, at the two cheap depths. An odd depth ends its search on the opponent's turn,
# so a program has to learn what the right to move is worth.
problem: gomoku
plugins: [../../experiments/gomoku_weights.py]
seed: 1
population: 80
generations: 35
fitness:
  games: 60
  opponents: [{depth: 1, weight: 2}, {depth: 2}]
initialisation: random-weights
selection: {name: tournament, size: 3}
crossover: {name: mix-weights, probability: 0.9}
mutation: {name: nudge-weights, probability: 0.7}
champion: {games: 1200, held_out: 1200}
