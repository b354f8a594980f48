# yaml-language-server: $schema=../workflow/schemas/config.schema.yaml
# A quick trial on a simulated table: see README.md in this folder.
data: config/simulated_repertoires.csv
model: conformity
output: results/trial

# These four make the trial quick. Delete them for a real analysis.
settings: {years: 150}
particles: 200
pilot: 400
max_simulations: 2500
