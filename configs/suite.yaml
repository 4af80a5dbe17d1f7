# A study to extend: four baselines on thirteen benchmarks, at equal budgets.
# docs/suite.md has the sources, and how the budgets and the baselines were chosen.
seeds: 10

# These are the settings of the variant `tournament`. Another variant has them too, unless it sets
# its own, so it differs from `tournament` only in what it names.
population: 300
initialisation: ramped
selection: {name: tournament, size: 10}
distinct: true
elitism: 1
crossover: 0.9
mutation: {probability: 0.3, name: [{name: subtree, max_depth: 2}, point]}
max_size: 100
champion: {games: 200, held_out: 1000}
stop: {games: 240000} # for Snake, and for any benchmark that is added without a budget

benchmarks:
  snake: {fitness: {formula: published, games: 8}}
  snake-small:
    rules: {width: 10, height: 10, starvation: 100, start: random}
    fitness: {formula: length, games: 8}
  snake-rooms:
    rules: {map: rooms, start: random}
    fitness: {formula: length, games: 8}
  snake-pillars:
    rules: {map: pillars, start: random}
    fitness: {formula: length, games: 8}
  ant: {plugins: [../experiments/ant.py], problem: ant, stop: {games: 10000}}
  pole:
    plugins: [../experiments/pole.py]
    problem: pole
    rules: {spread: 0.1, shove: 15}
    fitness: {games: 10}
    stop: {games: 40000}
  parity-5:
    {plugins: [../experiments/truth_tables.py], problem: parity5, split: none, stop: {games: 256000}}
  majority-7:
    {plugins: [../experiments/truth_tables.py], problem: majority7, split: none, stop: {games: 1024000}}
  multiplier-3:
    {plugins: [../experiments/truth_tables.py], problem: multiplier3, split: none, stop: {games: 512000}}
  keijzer-6: {plugins: [../experiments/formulas.py], problem: keijzer6, stop: {games: 432000}}
  nguyen-7: {plugins: [../experiments/formulas.py], problem: nguyen7, stop: {games: 360000}}
  pagie-1: {plugins: [../experiments/formulas.py], problem: pagie1, stop: {games: 2436000}}
  kotanchek: {plugins: [../experiments/formulas.py], problem: kotanchek, stop: {games: 720000}}

# Each baseline names its method, so that another one in an extending file does not replace it.
variants:
  random: {algorithm: random}
  gp-2014:
    algorithm: generational
    population: 60
    initialisation: published
    selection: roulette
    distinct: false
    elitism: 0
    crossover: 0.5
    mutation: {probability: 0.3, name: subtree}
    max_size: 200
  tournament: {algorithm: generational, selection: {name: tournament, size: 10}}
  lexicase: {algorithm: generational, selection: lexicase, mutation.probability: 0.9}
