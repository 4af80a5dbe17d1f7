# A study: what is memory worth? Every variant has the search and the budget of memory.yaml.
extends: memory.yaml
seeds: 6
variants:
  no bits: {initialisation: published, functions: published}
  1 bit: {initialisation: published, functions: [published, if-a, set-a, clear-a]}
  2 bits: {initialisation: published}
  2 bits, mirrored:
    initialisation: mirrored-start
    crossover: {name: mirrored-crossover}
    mutation: {name: mirrored-mutation}
  script, 1 bit: {functions: [published, if-a, set-a, clear-a]}
  script, 2 bits: {}
