# snakemake --profile allocation, inside a SLURM job: the whole fit on all of that job's nodes, with no more queueing.
executor: local
cores: all
resources:
  allocation: 1
default-resources:
  # Starts the ranks; songabc adds `-n RANKS`. Open MPI needs --mpi=pmix.
  launcher: "'srun --mpi=pmi2 --kill-on-bad-exit=1'"
