# At last at depth 3, where a game costs ten times as much. Depth 4 is never trained on.
extends: gomoku-weights-1.yaml
initialisation: {name: seeded, run: results/gomoku-weights-2}
population: 30
generations: 14
fitness:
  games: 64
  opponents: [2, 3]
champion: {games: 800, held_out: 400}
