# With one-way streets, paths along them and a look ahead, on a small board whose lessons carry over.
extends: tuned
rules: {width: 8, height: 8, starvation: 36}
functions: streets
population: 900
generations: 100
fitness: {games: 5}
islands: {count: 3, migrants: 5, interval: 30}
node_weights: {l: 0.19, f: 0.19, r: 0.19, if: 0.43, proc: 0}
max_size: 50
champion: {games: 1000, held_out: 1000}
