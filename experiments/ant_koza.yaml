# A study: the ant's computational effort under Koza's settings. He reports 450,000.
plugins: [ant.py, koza.py]
problem: ant
population: 500
generations: 50
fitness: {games: 1}
initialisation: ramped-unique
selection: adjusted
crossover: {name: depth-limited, probability: 0.9}
distinct: false
mutation: {probability: 0, name: subtree}
max_size: 2000           # our largest; he limits only the depth
stop: {target: 89}
seeds: 200
target: 89
