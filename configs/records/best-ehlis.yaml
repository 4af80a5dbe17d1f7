# After: gp-snake run ehlis --seed 101 --out results/ehlis
extends: ehlis
seed: 1
initialisation: {name: seeded, run: results/ehlis}
population: 500
generations: 200
fitness: {games: 4}
max_size: 60
