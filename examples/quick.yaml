# The default fit, cut down to a minute or so. The table is simulated, by this model at the values under `truth`.
# For real data, start from docs/tutorial.md: this horizon and these sizes are far below the paper's.
data: examples/simulated_repertoires.csv
model: conformity
output: results/quick
seed: 1
settings: {years: 200}
max_simulations: 3000
priors:
  population_size: {log_uniform: [400, 1000]}
truth:
  population_size: 600
  possible_types: 300
  demonstrator_sd: 1.15
  attractive_share: 0.607
  mutation_rate: 0.0185
  conformity: 1.316
  tutors: 5
