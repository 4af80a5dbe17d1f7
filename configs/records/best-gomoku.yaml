# More games for each score, to tell good programs apart.
extends: gomoku
seed: 101
initialisation: {name: seeded, run: results/gomoku-1}
generations: 40
population: 80
fitness: {games: 40}
max_size: 120
champion: {games: 1000}
