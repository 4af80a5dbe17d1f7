# What the variants of `spending.yaml` and `spending_tuning.yaml` share. They breed as `strides` does.
plugins: [racing.py, informed.py]
stride: 2
fitness: {formula: length}
distinct: true
crossover: 0.3
mutation: {probability: 0.7, name: [subtree, subtree, point, hoist]}
node_weights: {l: 0.2, f: 0.2, r: 0.2, if: 0.27, proc: 0.13}
max_size: 60
stop: {games: 300000}
champion: {games: 200, held_out: 500}
