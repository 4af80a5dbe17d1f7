plugins: [curve.py]
files: [points.csv]
problem: curve
max_size: 15
stop: {evaluations: 180}
seeds: 1
target: 2
metric: tests.shifted
tests:
  shifted: {shift: 1}
variants:
  plain: {}
  front: {algorithm: {name: nsga2, reference: {score: 10, size: 20}}}
  grid: {algorithm: {name: map-elites, grid: {size: [0, 16, 8]}, floor: 10}}
