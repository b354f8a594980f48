# yaml-language-server: $schema=../workflow/schemas/config.schema.yaml
# A quick trial on a simulated table: see README.md in this folder.
data: config/simulated_repertoires.csv
model: conformity
output: results/trial

# These two make the trial quick. Delete them for a real analysis.
settings: {years: 200}
max_simulations: 3000
