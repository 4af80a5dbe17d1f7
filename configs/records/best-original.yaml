# More games for each score, to tell small gains from luck.
extends: tuned
seed: 1
rules: original
initialisation: {name: seeded, run: results/original-1}
population: 1000
generations: 300
fitness: {games: 12}
islands: 1
