# The 2014 experiment, under the rules as its program really played them.
name: published
rules: original        # skewed sensors and all: see docs/rules.md
functions: published   # if-0 to if-8, proc, l, f, r
population: 60
generations: 300       # after generation 0

# fitness = w_pow ** (time / (food + 1) * w_time + length * w_len) + con, on the means of the games
fitness: {formula: published, games: 100, w_len: 1.0, w_time: -0.22, w_pow: 1.23, con: 0.0}

initialisation: published
selection: roulette
distinct: false
crossover: 0.5         # chance for each pair
mutation: {name: subtree, probability: 0.3}   # chance for each individual
elitism: 0

# The chance of each kind of node in a random tree. The nine ifs share theirs.
node_weights: {f: 0.25, l: 0.281, r: 0.234, if: 0.211, proc: 0.024}
max_size: 200          # ours: a larger child is replaced by its parent
