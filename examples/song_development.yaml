# Four simulated birds, in tasks 2b, 3b, 4.1 and 5 of Lipkind et al. 2017, at the paper's values under `truth`.
# The pitches of unshifted syllables and of calls are choices. See docs/song-development.md.
data: examples/simulated_pitches.csv
design: examples/simulated_design.csv
model: song_development
output: results/song_development
seed: 1
max_simulations: 10000
truth:
  learning_rate: 0.02
  pitch_sd: 25
  match_width: 75
