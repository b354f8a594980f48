# yaml-language-server: $schema=config.schema.yaml
# A songabc study. As it stands, it is a quick trial on a simulated table.
# Paths start at this folder. `songabc check study.yaml` validates the study and estimates its cost.

# One row per song type in each bird's repertoire, under the header: population,individual,type
# Columns x and y in metres, or latitude and longitude, add geography to the report.
data: simulated_repertoires.csv
# populations: [North]      # fit only these

model: conformity           # or attrition, or my_model.py:simulate
output: results/trial       # report.html and posterior.h5 go here; a changed study needs a new folder
seed: 1

# These two make the trial quick. FOR A REAL ANALYSIS, DELETE THEM: the default is the paper's
# 5000 years, which takes about ten minutes of one core.
settings: {years: 200}
max_simulations: 3000

# epsilon: 2                # for the paper's kind of fit: a threshold to reach, or a list to follow

# The defaults are the paper's, for swamp sparrows. Check that they suit your species.
# priors:
#   population_size: {log_uniform: [400, 3000]}
#   possible_types: {log_uniform: [180, 500]}
#   demonstrator_sd: {log_uniform: [0.01, 6]}
#   attractive_share: {uniform: [0.01, 1]}
#   mutation_rate: {log_uniform: [0.0001, 0.3]}
#   conformity: {log_uniform: [0.25, 4]}
#   tutors: {log_uniform: [2.5, 50]}    # a single number fixes a parameter

# On a cluster; the partition, account and time limit are in slurm/config.yaml.
# batches: 1                # jobs per generation
# ranks: 4                  # MPI ranks per job
