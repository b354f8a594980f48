# A model that is not about birds: see docs/own-model.md. The data are simulated, at the values under `truth`.
data: examples/epidemic/simulated_cases.csv
model: examples/epidemic/model.py:simulate
output: results/epidemic
max_simulations: 20000
priors:
  contact_rate: {log_uniform: [0.05, 2]}
  days_ill: {integer: [1, 14]}
truth: {contact_rate: 0.4, days_ill: 5}
