# Evolve an evaluation function for gomoku, by games against the published one at equal depth.
problem: gomoku
# Sums and products have done best. `functions: patterns` adds conditions, min and max.
functions: [my-open-four, my-four, my-open-three, my-three, my-open-two, my-two,
            their-open-four, their-four, their-open-three, their-three, their-open-two, their-two,
            add, sub, mul, 2, 3, 10]
population: 100
generations: 80
fitness: {games: 20, depth: 2}
node_weights: {count: 0.5, constant: 0.08, arithmetic: 0.42}
initialisation: {name: ramped, min_depth: 2, max_depth: 4}
selection: {name: tournament, size: 4}
crossover: 0.6
mutation: {probability: 0.5, name: [subtree, point, hoist]}
max_size: 100
