# With sensors for room and the way to the tail, on a small board whose lessons carry over.
extends: tuned
rules: {width: 10, height: 10, starvation: 50}
functions: space
population: 1500
generations: 150
fitness: {games: 4}
islands: {count: 3, migrants: 5, interval: 50}
max_size: 80
champion: {games: 400, held_out: 1000}
