# On a small board of the same parity, most of a game is its ending, and a game is cheap.
extends: ehlis
seed: 1
rules: {preset: ehlis, width: 10, height: 7, starvation: 95}
initialisation: {name: seeded, run: results/ehlis-1}
population: 2000
generations: 300
fitness: {games: 6}
max_size: 50
stop: {stagnation: 200}
