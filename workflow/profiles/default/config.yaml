# Applies to every run, and wins over a --profile. Site settings belong in cluster_profiles/.
# songabc locks the output folder itself, with a lock that cannot outlive its process.
nolock: true
# One failed batch need not keep the others from starting.
keep-going: true
drop-metadata: true
scheduler: greedy
quiet: [host]
