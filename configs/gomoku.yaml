# Evolve an evaluation function for gomoku, by games against the published one at equal depth.
problem: gomoku
population: 200
generations: 60
fitness: {games: 12, depth: 2}   # each random opening is played from both sides
initialisation: {name: ramped, min_depth: 2, max_depth: 4}
selection: {name: tournament, size: 4}
crossover: 0.6
mutation: {probability: 0.5, name: [subtree, point, hoist]}
max_size: 60
