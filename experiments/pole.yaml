# Balance a pole on a cart. The test starts further from the upright than training does.
plugins: [pole.py]
problem: pole
population: 500
generations: 20
fitness: {games: 20}
initialisation: ramped
selection: tournament
crossover: 0.8
mutation: 0.2
max_size: 60
champion: {games: 200, held_out: 1000}
tests:
  tilted: {spread: 0.15}
