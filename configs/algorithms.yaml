# A study: do archives, fronts or a curriculum get past the length 218 at which `strides` ends?
# All variants breed alike, and each proposes 3,000 programs in each of 201 generations.
extends: strides
generations: 200
seeds: 10
champion: {games: 500, held_out: 2000}
variants:
  generational: {} # as `strides` has it, with niches and islands
  tournament: {selection: tournament, islands: 1} # a plain generational search, as a control
  plus: {algorithm: {name: plus, parents: 500}}
  nsga2: {algorithm: {name: nsga2, objectives: {length: max, pace: min}, unique: true}}
  map-elites: {algorithm: {name: map-elites, grid: {pace: [0, 120, 40], turns: [0, 1, 20]}}}
  curriculum: # the time to starve is first generous, then short, and then the standard one
    train:
      - {rules: {starvation: 400}, until: 66}
      - {rules: {starvation: 140}, from: 67, until: 133}
      - {from: 134}
baseline: generational
