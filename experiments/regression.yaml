# A front of error against size, for the period of a pendulum.
# pendulum.csv is made up: the exact period in seconds for 200 random pendulums (metres, m/s^2,
# kilograms, radians), each with a normal error of 1%.
plugins: [regression.py]
files: [pendulum.csv]
problem: regression
algorithm: nsga2
population: 500
generations: 100
initialisation: ramped
crossover: 0.8
mutation: {probability: 0.3, name: [subtree, point]}
max_size: 40
max_depth: 10
